"""`forven-tui doctor`."""

import sys

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, lab_command
from forven_tui.domain.errors import LabError
from forven_tui.domain.status import Problem
from forven_tui.domain.text import counted
from forven_tui.lab.doctor import api_remark
from forven_tui.lab.opening import mode_of
from forven_tui.lab.places import find_home


@click.command()
@lab_command
def doctor(invocation: Invocation) -> None:
    """Check the lab's databases, settings and files. Exit 1 if there are problems."""
    home, api = find_home(invocation.home, invocation.environ), None
    try:
        problems = invocation.lab.status.problems()
        api = api_remark(invocation.lab)
    except LabError as error:
        problems = [Problem(str(home), str(error))]
    mode = mode_of(home)

    def for_people() -> None:
        output.facts([("Home", home), ("Mode", mode), *([("API", api)] if api else [])])
        for problem in problems:
            output.heading(f"\n{problem.path}")
            output.say(f"  {problem.message}")
        output.say(f"\n{counted(len(problems), 'problem')}." if problems else "\nNo problems found.")

    invocation.show({"mode": mode, "home": home, "api": api, "problems": problems}, for_people)
    sys.exit(1 if problems else 0)
