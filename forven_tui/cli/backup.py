"""`forven-tui backup`."""

from pathlib import Path

import click

from forven_tui.cli.kit import Invocation, lab_command
from forven_tui.core.places import short_path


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
