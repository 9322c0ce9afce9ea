"""Lists as CSV that a spreadsheet shows and never runs."""

import csv
import json
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from forven_tui.core.errors import ConflictError, InvalidInputError, StoreError
from forven_tui.core.places import is_inside, short_path
from forven_tui.core.text import printable
from forven_tui.core.values import jsonable

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(records: Iterable[object], out: TextIO) -> int:
    """Write records under the headings of their JSON form, and return how many there were."""
    writer = csv.writer(out, lineterminator="\n")
    headings: list[str] = []
    count = 0
    for record in map(jsonable, records):
        if not count:
            headings = list(record)
            writer.writerow(map(_cell, headings))
        writer.writerow(_cell(record.get(heading)) for heading in headings)
        count += 1
    return count


def save_csv(records: Iterable[object], typed: str, forven_home: Path | None) -> tuple[int, Path]:
    """Return how many were written, and where. No file is replaced, and none is left half written."""
    if "\0" in typed:
        raise InvalidInputError("That is not a file name.")
    path = Path(os.path.abspath(os.path.expanduser(typed.strip())))
    if forven_home and is_inside(path, forven_home):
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


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t") else text
