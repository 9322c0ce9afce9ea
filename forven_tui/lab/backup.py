"""A consistent copy of a lab that is in use."""

import os
from pathlib import Path

from forven_tui.core.backup import copy_store
from forven_tui.core.errors import ConflictError, InvalidInputError
from forven_tui.core.files import explained
from forven_tui.core.places import is_inside
from forven_tui.lab.lab import Lab


def back_up(lab: Lab, folder: Path) -> Path:
    target = Path(os.path.realpath(os.path.expanduser(folder)))
    if is_inside(target, lab.home) or is_inside(target, lab.data_folder):
        raise InvalidInputError(f"{target} is inside the lab. Choose a folder outside it.")
    with explained(target, "read"):
        if target.exists() and not (target.is_dir() and not any(target.iterdir())):
            raise ConflictError(f"{target} already holds something. Choose a new or empty folder; nothing was changed.")
    copy_store(lab.store, target)
    return target
