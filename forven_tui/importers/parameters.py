"""Which of a table's columns hold a run's parameters."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.reading.vocabulary import plain_words, words
from forven_tui.runs.parameters import MOST_PARAMETERS, parameter_value
from forven_tui.runs.records import LONGEST_LABEL, ParamValue

_MOMENT_OR_OBJECT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:|\{")
_UNROUNDED = re.compile(r"[.,]\d{5}")


def setting_columns(
    sheet: Sheet, taken: Collection[int], labels: Sequence[str], figures: Sequence[str], *, is_grid: bool
) -> list[int]:
    """The unread columns that tell rows apart.

    A statistic must not pass for a setting, since luck is judged by how many settings vary. So the less a column
    looks like one, the more alike the rows must be without it.
    """
    first_figure = min(sheet.columns(*figures), default=len(sheet.headings))
    spare = {column for field in (*labels, *figures) for column in sheet.alike[field]}
    tiers: defaultdict[str, list[int]] = defaultdict(list)
    for column, heading in enumerate(sheet.headings):
        if column not in taken and not heading.startswith("_"):
            tiers[_likeness(sheet, column, column < first_figure, column in spare, is_grid)].append(column)
    named, leading = tiers["named"], tiers["leading"]
    # Beside a cell of parameters, even these must be needed.
    found, first = ([], [*named, *leading]) if sheet.has("params") else (named, leading)
    for more, told_by in (
        (first, sheet.columns(*labels)),
        (tiers["trailing"], [*sheet.columns(*labels), *leading, *(at for at in named if at < first_figure)]),
        (tiers["unlikely"], [*sheet.columns(*labels, *figures), *named, *leading, *tiers["trailing"]]),
    ):
        if more and (_distinct(sheet, [*told_by, *more]) > _distinct(sheet, told_by) or (is_grid and more is first)):
            found = [*found, *more]
    return sorted(found)[:MOST_PARAMETERS]


def _likeness(sheet: Sheet, column: int, is_leading: bool, is_spare: bool, is_grid: bool) -> str:
    """How much a column looks like a setting: named as one, leading or trailing the figures, unlikely, or none."""
    heading, cells = sheet.headings[column], [row[column] for row in sheet.rows]
    spelled, values = [word for word in plain_words(heading) if not word.isdigit()], {*map(str, cells)}
    found = {*spelled}
    is_too_much = any(isinstance(cell, dict | list) for cell in cells) or any(
        len(each) > LONGEST_LABEL for each in values
    )
    if not cells or found <= words("bookkeeping") or is_too_much or _MOMENT_OR_OBJECT.match(str(cells[0])):
        return "none"
    if found & words("file") and not is_leading:
        return "none"
    is_aside = (
        is_spare or found <= words("aside", "bookkeeping") or (found == {"period"} and not str(cells[0]).isdigit())
    )
    is_observed = spelled[0] in ("average", "mean") or found & {"realized", "avg", "underwater"}
    is_named = spelled[-1] in words("setting") and not (is_aside or is_observed)
    is_statistic = found & words("statistic") and not (is_named or (is_leading and 2 * len(values) <= len(cells)))
    # A tool heads its own statistics with capitals.
    if (is_grid or is_named) and heading.isidentifier() and heading.islower() and not (is_statistic or is_aside):
        return "named"
    if len(values) < 2:
        return "none"
    if is_aside or is_statistic or is_observed or ((is_grid or not is_leading) and any(map(_UNROUNDED.search, values))):
        return "unlikely"
    if found & words("setting"):
        return "named"
    if found & words("measure") and (is_grid or not is_leading or _are_amounts(values, len(cells))):
        return "unlikely"
    return "leading" if is_leading else "trailing"


def _are_amounts(values: set[str], rows: int) -> bool:
    """Mostly unlike, and to the cent, as nobody would choose them."""
    numbers = filter(None, map(number_or_none, values))
    return 2 * len(values) > rows and any(abs(each) >= 10 and round(each, 1) != each for each in numbers)


def _distinct(sheet: Sheet, columns: list[int]) -> int:
    titles = [title if title[:1].isalpha() else "" for title in sheet.titles] or [""] * len(sheet)
    return len({(title, *(str(row[at]) for at in columns)) for title, row in zip(titles, sheet.rows, strict=True)})


def settings_in(record: Record, columns: list[int]) -> dict[str, ParamValue]:
    values = {}
    for column in columns:
        value = record.figure(column) or record.raw(column)
        values["_".join(record.sheet.heading(column).lower().split())] = parameter_value(value)
    return values
