"""Applies a profile and the user's choices to a table, and words the choices that would help."""

import shlex
from collections.abc import Collection
from dataclasses import replace

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import listed
from forven_tui.importers.profiles import Profile
from forven_tui.importers.reading.sheet import Sheet
from forven_tui.importers.reading.vocabulary import FIELDS, Sureness, meanings_of, unit_in, words_of
from forven_tui.runs.columns import DATES, DAY_FIRST, Choices, Columns, Unit

_HEADINGS_SHOWN = 30


def apply(sheet: Sheet, profile: Profile, choices: Choices) -> None:
    """What the user gives stands over what the lab remembers, and that over the profile."""
    chosen = _chosen(sheet, choices)
    sheet.choose(profile.columns)
    sheet.choose(chosen["columns"])
    units = {name: unit for name, unit in profile.units.items() if name not in chosen["columns"]}
    if DATES in chosen["units"]:
        units.pop(DATES, None)
    # A unit that the tool fixes stands, since the user may have meant another table of the same command.
    for name, unit in (chosen["units"] | units).items():
        if name == DATES:
            sheet.dates.day_first = unit == DAY_FIRST
        else:
            sheet.units[name] = Unit(unit)


def to_remember(sheet: Sheet, columns: Columns, choices: Choices) -> Columns:
    if not (choices.columns or choices.units):
        return columns
    return columns._replace(shape=sheet.shape, chosen=_chosen(sheet, choices))


def _chosen(sheet: Sheet, choices: Choices) -> dict[str, dict[str, str]]:
    earlier = choices.remembered.get(sheet.shape, {})
    columns = {
        name: each for name, each in choices.columns.items() if not each or sheet.column_headed(each) is not None
    }
    # A heading holds one field, and a unit was given for the column that a field had then.
    kept = {name: each for name, each in earlier.get("columns", {}).items() if each not in columns.values()}
    moved = {name for name, heading in columns.items() if earlier.get("columns", {}).get(name) != heading}
    units = {name: unit for name, unit in earlier.get("units", {}).items() if name not in moved}
    return {
        "columns": kept | columns,
        "units": {name: unit for name, unit in (units | dict(choices.units)).items() if unit},
    }


def checked(choices: Choices, fields: Collection[str]) -> Choices:
    """With each field under its own name, so that `drawdown` is `max_drawdown`."""

    def name_of(given: str) -> str:
        sure = (each.field for each in meanings_of(given) if each.sureness is Sureness.SURE)
        if name := next((each for each in (given, *sure) if each in (*fields, DATES)), None):
            return name
        raise InvalidInputError(f"{given[:40]!r} is not a field. The fields are {listed(fields, len(fields))}.")

    columns, units = (
        {name_of(name): value for name, value in each.items()} for each in (choices.columns, choices.units)
    )
    if DATES in columns:
        raise InvalidInputError("Name the field that the dates are of: start, end or closed_at.")
    if wrong := next((name for name in units if name != DATES and FIELDS[name].get("holds") != "proportion"), None):
        raise InvalidInputError(f"--unit is for a proportion, such as a return, and {wrong} is none.")
    return replace(choices, columns=columns, units=units)


def absent_heading(sheets: Collection[Sheet], choices: Choices) -> str | None:
    """Why a `--column` cannot be followed, if so."""
    for heading in filter(None, choices.columns.values()):
        if sheets and all(sheet.column_headed(heading) is None for sheet in sheets):
            return f"There is no column {shlex.quote(heading[:80])}. {headings_found(next(iter(sheets)))}"
    return None


def headings_found(sheet: Sheet) -> str:
    headings = [heading for at in range(min(len(sheet.headings), 1000)) if (heading := sheet.heading(at))]
    return f"Its headings are {listed(headings, _HEADINGS_SHOWN)}."


def how_to_name(sheet: Sheet, fields: Collection[str], unread: Collection[str]) -> str:
    """The option to type, with the heading filled in where one holds the field's last word."""

    def option(name: str) -> str:
        word = name.removesuffix("_at").rpartition("_")[2][:5]
        alike = [heading for heading in unread if word in heading.lower() and unit_in(heading) is not Unit.PERCENT]
        alike = [heading for heading in alike if name == "closed_at" or not {"date", "time"} & {*words_of(heading)}]
        return f"--column {shlex.quote(f'{name}={alike[-1]}') if alike else f'{name}=HEADING'}"

    return " ".join(option(name) for name in fields if not sheet.has(name))
