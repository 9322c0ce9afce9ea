"""The result of one gate, and judging a figure against a limit in words that never contradict the verdict."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum


class Result(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    #: No evidence, or too little to judge by. It holds a strategy but never ends one.
    MISSING = "missing"
    #: Only in a Forven home: a figure for which Forven recorded no verdict.
    UNJUDGED = "unjudged"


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


_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "at least": operator.ge,
    "at most": operator.le,
    "above": operator.gt,
    "under": operator.lt,
}
#: Figures are rounded to this many places first, or 0.45 / 0.3 would be more than 1.5.
PLACES = 9
_CLOSE = 0.1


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


@dataclass(frozen=True, slots=True)
class Limit:
    """One gate's rule, such as "Max drawdown", "at most", 0.3."""

    name: str
    label: str
    comparison: str
    bound: float
    unit: Unit

    def holds(self, value: float) -> bool:
        return _COMPARISONS[self.comparison](round(value, PLACES), round(self.bound, PLACES))

    def judge(self, value: float, *, text: str = "", note: str = "") -> Gate:
        passed = self.holds(value)
        return Gate(
            name=self.name,
            label=self.label,
            result=Result.PASS if passed else Result.FAIL,
            value=round(value, PLACES),
            limit=self.bound,
            value_text=text or self._value_text(value),
            limit_text=self._limit_text(value),
            note=note,
            close=passed and abs(value - self.bound) < _CLOSE * abs(self.bound),
        )

    def missing(self, note: str, needs: str | None, *, value: float | None = None, text: str = "") -> Gate:
        """`note` completes the sentence "It needs ..."."""
        return Gate(
            name=self.name,
            label=self.label,
            result=Result.MISSING,
            value=None if value is None else round(value, PLACES),
            limit=self.bound,
            value_text=text or ("unknown" if value is None else self._value_text(value)),
            limit_text=self._limit_text(value),
            note=note,
            needs=needs,
        )

    def _limit_text(self, value: float | None) -> str:
        return f"{self.comparison} {self.unit.text(self.bound, self._limit_places(value))}"

    def _limit_places(self, value: float | None) -> int:
        """Those that state it exactly. One such as a third gets as many as it takes to give the figure's verdict."""
        shown = [round(self.bound * self.unit.scale, self.unit.places + more) / self.unit.scale for more in range(7)]
        exact = [more for more in range(3) if round(shown[more], PLACES) == round(self.bound, PLACES)]
        if exact or value is None:
            return min(exact, default=0)
        verdicts = (replace(self, bound=bound).holds(value) for bound in shown)
        return next((more for more, verdict in enumerate(verdicts) if verdict == self.holds(value)), 0)

    def _value_text(self, value: float) -> str:
        """Add places until a figure beside the limit no longer reads as the limit itself."""
        if round(value, PLACES) == round(self.bound, PLACES):
            return self.unit.text(self.bound, self._limit_places(value))
        for more in range(7):
            if self.unit.text(value, more) != self.unit.text(self.bound, more):
                return self.unit.text(value, more)
        return self.unit.text(value)
