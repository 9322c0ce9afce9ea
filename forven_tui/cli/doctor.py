"""`forven-tui doctor`."""

import sys

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, lab_command
from forven_tui.core.places import find_home
from forven_tui.core.text import counted
from forven_tui.lab.doctor import examine
from forven_tui.lab.opening import mode_of


@click.command()
@lab_command
def doctor(invocation: Invocation) -> None:
    """Check the lab's databases, settings, files and kill switch. Exit 1 if there are problems."""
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
