"""Judges a figure against a limit, in words that never contradict the verdict."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

from forven_tui.strategies.gate_records import Gate, Result, Unit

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
