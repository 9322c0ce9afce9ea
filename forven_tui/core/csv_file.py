"""Saving records to a CSV file that the user names."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core.csv_export import write_csv
from forven_tui.core.errors import ConflictError, InvalidInputError, StoreError
from forven_tui.core.places import is_inside, short_path

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


def save_csv(lab: Lab, records: Iterable[object], typed: str) -> tuple[int, Path]:
    """Return how many were written, and where. No file is replaced, and none is left half written."""
    if "\0" in typed:
        raise InvalidInputError("That is not a file name.")
    path = Path(os.path.abspath(os.path.expanduser(typed.strip())))
    if lab.attached and is_inside(path, lab.home):
        raise InvalidInputError("That is inside Forven's home, where nothing is written. Choose another folder.")
    try:
        with open(path, "x", encoding="utf-8", newline="", opener=partial(os.open, mode=0o600)) as out:
            try:
                count = write_csv(records, out)
                out.flush()
            except BaseException:
                path.unlink()
                raise
    except FileExistsError as error:
        raise ConflictError(f"{short_path(path)} exists already. Choose another name.") from error
    except OSError as error:
        raise StoreError(f"{short_path(path)} could not be written: {error.strerror}.") from error
    return count, path
