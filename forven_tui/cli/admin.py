"""`forven-tui demo`, `init`, `doctor`, `backup` and `completion`."""

import shlex
import sys
from pathlib import Path

import click

from forven_tui.cli.dashboard import dashboard_options, open_dashboard
from forven_tui.cli.invocation import Invocation, home_option, lab_command, pass_invocation
from forven_tui.core.places import find_home, short_path
from forven_tui.core.text import counted


@click.command()
@home_option
@dashboard_options
@pass_invocation
def demo(invocation: Invocation) -> None:
    """Open the dashboard on a scratch lab built from the sample data.

    The lab is removed when you quit, and no home is touched. To keep one, use: forven-tui init --sample
    """
    from forven_tui.lab.demo import BUILDING, open_demo_lab
    from forven_tui.lab.lab import Lab

    def build() -> Lab:
        click.echo(BUILDING, err=True)
        return open_demo_lab(clock=invocation.clock, environ=invocation.environ)

    open_dashboard(invocation, build)


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, readable=False))
@lab_command
def sample(invocation: Invocation, folder: Path) -> None:
    """Write a few results, strategies and paper trades to a new or empty folder, to practise on."""
    from forven_tui.lab.sample_folder import write_sample_folder

    files = write_sample_folder(folder)
    step = shlex.join(["forven-tui", "ingest", str(folder / "results")])
    done = f"Wrote {counted(len(files), 'file')} to {short_path(folder)}.\nImport its results with: {step}"
    invocation.show({"folder": folder.absolute(), "files": files}, done)


@click.command()
@click.option("--sample", is_flag=True, help="Fill it with the demo's data.")
@lab_command
def init(invocation: Invocation, sample: bool) -> None:
    """Create a standalone lab, never over an existing one."""
    from forven_tui.lab.demo import create_sample_lab
    from forven_tui.lab.lab import create_lab

    create = create_sample_lab if sample else create_lab
    lab = invocation.closing(create(invocation.home, clock=invocation.clock, environ=invocation.environ))
    program = "forven-tui" + (f" --home {short_path(lab.home)}" if invocation.home else "")
    step = f"Open it with: {program}" if sample else f"Give it backtests with: {program} ingest FOLDER"
    invocation.show({"mode": lab.mode, "home": lab.home}, f"Created a lab at {short_path(lab.home)}.\n{step}")


@click.command()
@lab_command
def doctor(invocation: Invocation) -> None:
    """Check the lab's databases, settings, files and kill switch. Exit 1 if there are problems."""
    from forven_tui.cli import output
    from forven_tui.lab.doctor import examine
    from forven_tui.lab.opening import mode_of

    home = find_home(invocation.home, invocation.environ)
    problems, api = examine(home, invocation.clock, invocation.environ)
    mode = mode_of(home)

    def for_people() -> None:
        output.facts([("Home", home), ("Mode", mode), *([("API", api)] if api else [])])
        for problem in problems:
            output.heading(f"\n{problem.path}")
            output.say(f"  {problem.message}")
        output.say(f"\n{counted(len(problems), 'problem')}." if problems else "\nNo problems found.")

    invocation.show({"mode": mode, "home": home, "api": api, "problems": problems}, for_people)
    sys.exit(1 if problems else 0)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, readable=False))
@lab_command
def backup(invocation: Invocation, folder: Path) -> None:
    """Copy the lab to a new or empty folder, even while it is in use.

    Attached, it copies only our own data about the Forven home: lessons, whole memory versions and drafts.
    """
    lab = invocation.lab
    target = lab.back_up(folder)
    way_back = (
        f"To restore it, copy its files to {short_path(lab.data_folder)}"
        if lab.attached
        else f"Open it with: forven-tui --home {short_path(target)}"
    )
    result = {"mode": lab.mode, "source": lab.data_folder, "backup": target}
    invocation.show(result, f"Copied {short_path(lab.data_folder)} to {short_path(target)}.\n{way_back}")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@lab_command
def completion(invocation: Invocation, shell: str) -> None:
    """Print the script that completes commands and options.

    \b
    bash, zsh:  eval "$(forven-tui completion bash)"
    fish:       forven-tui completion fish | source
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    program = click.get_current_context().find_root().command
    script = completer(program, {}, "forven-tui", "_FORVEN_TUI_COMPLETE").source()
    invocation.show({"shell": shell, "script": script}, script)
