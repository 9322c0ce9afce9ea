"""The result of one gate, and the units that its figures are written in."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Result(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    #: No evidence, or too little to judge by. It holds a strategy but never ends one.
    MISSING = "missing"
    #: Only in a Forven home: a figure for which Forven recorded no verdict, while it gives no explanation.
    UNJUDGED = "unjudged"


class NextStep(NamedTuple):
    """What would bring a gate's missing evidence. The commands are for the user to paste, and are never run."""

    text: str
    #: For the tool that made its runs, one on each line.
    command: str | None = None
    #: Ours, which gives it the result.
    then: str | None = None
    #: The same in the dashboard, with the names of its keys in braces.
    by_keys: str = ""

    def as_json(self) -> dict[str, str | None]:
        return {"text": self.text, "command": self.command, "then": self.then}

    @property
    def commands(self) -> list[str]:
        return [*(self.command or "").splitlines(), *filter(None, [self.then])]


@dataclass(frozen=True, slots=True, kw_only=True)
class Gate:
    name: str
    label: str
    result: Result
    value: float | None = None
    limit: float | None = None
    #: The value and the limit for people: "14%" and "at most 30%".
    value_text: str = ""
    limit_text: str = ""
    #: What would supply missing evidence, or more about a failure.
    note: str = ""
    #: Passed within a tenth of its limit.
    close: bool = False
    #: The type of task that would bring its missing evidence.
    needs: str | None = None
    #: Only in a strategy's detail, and never stored.
    next: NextStep | None = None

    @property
    def passed(self) -> bool:
        return self.result is Result.PASS

    @property
    def line(self) -> str:
        """The whole row of the gate table, as one line of a record."""
        return f"{self.label}: {self.value_text} ({self.limit_text}): {self.result}"

    @property
    def summary(self) -> str:
        if self.result is Result.MISSING and self.note:
            return f"needs {self.note}"
        limit = f", must be {self.limit_text}" if self.limit_text and self.limit is not None else ""
        return f"{self.label}: {self.value_text}{limit}"


def gates_from(stored: object) -> tuple[Gate, ...]:
    """Read back gates that were stored as JSON."""
    listed = stored if isinstance(stored, list) else []
    return tuple(Gate(**each | {"result": Result(each["result"])}) for each in listed)


def blocking(gates: Iterable[Gate]) -> Gate | None:
    """The first gate that failed, else the first that lacks evidence, else None."""
    held = [gate for gate in gates if not gate.passed]
    return next((gate for gate in held if gate.result is Result.FAIL), held[0] if held else None)


@dataclass(frozen=True, slots=True)
class Unit:
    places: int
    scale: float = 1.0
    suffix: str = ""

    def text(self, value: float, more_places: int = 0) -> str:
        if math.isinf(value):
            return "infinite"
        return f"{value * self.scale:z,.{self.places + more_places}f}{self.suffix}"


COUNT = Unit(0)
RATIO = Unit(2)
MULTIPLE = Unit(2, suffix="x")
PERCENT = Unit(0, 100, "%")
FINE_PERCENT = Unit(1, 100, "%")
DAYS = Unit(0, suffix=" days")
MONEY = Unit(2)
