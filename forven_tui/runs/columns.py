"""What the user says about how to read a file, and the account of how its columns were read."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, TypeGuard

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import listed
from forven_tui.runs.questions import Question

#: `--unit dates=day-first` settles 01/02/2024.
DATES, DAY_FIRST = "dates", "day-first"


class Unit(StrEnum):
    FRACTION = "fraction"
    PERCENT = "percent"
    MONEY = "money"


@dataclass(frozen=True, slots=True)
class Choices:
    """`--column`, `--unit` and `--encoding`, and what the lab remembers of earlier ones."""

    #: By field, its heading. An empty one says that no column holds the field.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: An empty one takes back what was given before.
    units: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    #: By `Columns.shape`, the `columns` and `units` that were last given for it.
    remembered: Mapping[str, Mapping[str, Mapping[str, str]]] = field(default_factory=dict)
    #: The topics answered so far, where someone can be asked. None lets a reader guess, and warn that it has.
    answered: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for name, unit in self.units.items():
            if unit and unit not in (known := (DAY_FIRST, "month-first") if name == DATES else [*Unit]):
                raise InvalidInputError(f"{unit[:40]!r} is not a unit of {name[:40]}; use {' or '.join(known)}.")
        try:
            codecs.decode(b"", self.encoding or "utf-8").isprintable()
        except (LookupError, ValueError, AttributeError, TypeError):
            raise InvalidInputError(f"{str(self.encoding)[:40]!r} is not an encoding, as cp1251 and gbk are.") from None

    @property
    def are_given(self) -> bool:
        return bool(self.columns or self.units or self.encoding)

    def would_ask(self, question: Question | None) -> TypeGuard[Question]:
        return question is not None and self.answered is not None and question.topic not in self.answered


NO_CHOICES = Choices()


class Columns(NamedTuple):
    """How one table was read."""

    #: By field, its heading.
    read: Mapping[str, str]
    units: Mapping[str, str]
    settings: Sequence[str]
    unread: Sequence[str]
    #: The same for every table with these headings.
    shape: str = ""
    #: The choices that were given for it this time, with those remembered.
    chosen: Mapping[str, Mapping[str, str]] | None = None

    def lines(self, most: int) -> Iterable[str]:
        def worded(name: str, heading: str) -> str:
            is_plain = [*filter(str.isalpha, name)] == [*filter(str.isalpha, heading.lower())]
            unit = f" ({self.units[name]})" if name in self.units else ""
            return f"{heading}{unit}" if is_plain else f"{heading} as {name}{unit}"

        yield f"Read: {', '.join(worded(*each) for each in self.read.items())}."
        if self.settings:
            yield f"Settings: {listed(self.settings, most)}."
        if self.unread:
            yield f"Not read: {listed(self.unread, most)}."

    def as_json(self) -> dict[str, Any]:
        return {"read": self.read, "units": self.units, "settings": self.settings, "unread": self.unread}
