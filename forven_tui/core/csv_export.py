"""Lists as CSV that a spreadsheet shows and never runs."""

import csv
import json
from collections.abc import Iterable
from typing import Any, TextIO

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


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t") else text
