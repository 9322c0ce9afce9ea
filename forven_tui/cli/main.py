"""The `forven-tui` command."""

import gc
from importlib import import_module
from typing import Any

import click

from forven_tui import __version__
from forven_tui.cli.dashboard import dashboard_options, open_dashboard
from forven_tui.cli.kit import Invocation, home_option, json_option
from forven_tui.cli.streams import prepare_streams
from forven_tui.core.errors import LabError
from forven_tui.core.text import printable

#: Each is the Click object of that name in the module of that name, imported when it is used.
COMMANDS = (
    "demo",
    "init",
    "doctor",
    "backup",
    "skills",
    "hypotheses",
    "outcomes",
    "consolidate",
    "ingest",
    "review",
    "runs",
    "memory",
    "lessons",
    "context",
    "approvals",
    "strategies",
    "brain",
    "tasks",
    "trades",
    "risk",
    "diversity",
    "effectiveness",
    "serve",
    "mcp",
    "models",
    "completion",
)


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"forven_tui.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LabError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(
    "forven-tui", cls=_Program, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="forven-tui")
@home_option
@json_option
@dashboard_options
@click.pass_context
def program(context: click.Context) -> None:
    """A terminal dashboard for a quant research lab that learns.

    With no command, it opens the dashboard on the lab at the home. New here? Try: forven-tui demo
    """
    if context.invoked_subcommand is None:
        invocation = context.ensure_object(Invocation)
        open_dashboard(invocation, invocation.open_lab)


def main() -> None:
    # Commands make many objects and little garbage: at the usual pace, collecting takes a sixth of their time.
    gc.set_threshold(50_000)
    prepare_streams()
    try:
        program(prog_name="forven-tui")
    finally:
        gc.freeze()  # The interpreter's last collection takes as long as a quick command.
