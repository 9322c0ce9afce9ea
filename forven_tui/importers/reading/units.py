"""Settles whether each column of proportions is in fractions, in percent or in money, or refuses it."""

import math
import shlex
from collections.abc import Iterable
from functools import cached_property
from statistics import median

from forven_tui.importers.limits import UnreadableError
from forven_tui.importers.reading.asking import which_unit
from forven_tui.importers.reading.numbers import has_percent_sign
from forven_tui.importers.reading.sheet import Sheet
from forven_tui.importers.reading.vocabulary import words, words_of
from forven_tui.runs.columns import Unit
from forven_tui.runs.questions import asking

#: In the order in which each can help to settle the next.
SETTLED = ("win_rate", "max_drawdown", "total_return", "market_return")
#: A run can do without these, so they are read only where their unit is plain.
OPTIONAL = ("exposure", "annual_return", "best_trade", "worst_trade")

#: Up to this, a return without a sign is more likely a fraction.
_USUAL_FRACTION = 2
#: Growth over the deepest fall, for a Sharpe ratio of 1. Ten good years give about 5.
_MOST_GROWTH = 12
#: Where no trade moves the account by this much, the percent sign is likely over fractions.
_TINY_PERCENT = 0.1
_ROWS_WEIGHED = 2000


def settle_units(sheet: Sheet) -> None:
    """Fills `sheet.units`. A column of money is dropped, since it is no proportion."""
    evidence = _Evidence(sheet)
    for field in (*SETTLED, *OPTIONAL):
        if sheet.has(field):
            unit = evidence.certain(field) or evidence.likely(field)
            if unit is None and field in SETTLED:
                raise _unsettled(sheet, field)
            sheet.units[field] = unit or Unit.MONEY
    sheet.choose({field: "" for field, unit in sheet.units.items() if unit is Unit.MONEY})


def settle_trade_units(sheet: Sheet, fields: Iterable[str] = ("return", "return_on_stake")) -> None:
    """A trade's returns are fractions unless they are marked. A running balance checks them later."""
    for field in filter(sheet.has, fields):
        if sheet.shows_in_percent(field):
            sheet.units.setdefault(field, Unit.FRACTION)
        elif field not in sheet.units and sheet.percent[sheet.columns(field)[0]] and not sheet.has("balance"):
            gains = [*filter(None, (each.figure(field) for each in sheet if not has_percent_sign(each.raw(field))))]
            if (
                len(gains) > 2
                and max(map(abs, gains)) < _TINY_PERCENT
                and any(round(each, 2) != each for each in gains)
            ):
                raise _unsettled(sheet, field)
    sheet.choose({field: "" for field, unit in sheet.units.items() if unit is Unit.MONEY})


def _unsettled(sheet: Sheet, field: str) -> UnreadableError:
    example = str(sheet.first(sheet.columns(field)[0]))[:12]
    error = UnreadableError(
        f"Nothing settles the unit of the column {shlex.quote(sheet.heading(field))}, which holds {example}. "
        f"Give it with --unit {field}=percent, --unit {field}=fraction or --unit {field}=money."
    )
    return asking(error, which_unit(sheet, field))


class _Evidence:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        #: By field and row, the numbers other than 0 that have no percent sign of their own.
        self._bare = {field: self._bare_numbers(field) for field in (*SETTLED, *OPTIONAL)}

    def certain(self, field: str) -> Unit | None:
        sheet, values = self._sheet, self._bare[field].values()
        marked = sheet.unit_of(sheet.columns(field)[0])
        if field in sheet.units or not values:
            return sheet.units.get(field) or marked or Unit.FRACTION
        if sheet.shows_in_percent(field):
            return Unit.FRACTION
        return marked if marked is Unit.FRACTION else self._by_balances if field == "total_return" else None

    def likely(self, field: str) -> Unit | None:
        if field == "win_rate":
            return self._win_rate()
        if self._is_headed(field) and not self._headings_mislead:
            return None if self._heading_is_in_doubt(field) else Unit.PERCENT
        if field == "max_drawdown":
            return self._drawdown()
        if field == "total_return":
            return self._return()
        if field == "exposure":
            # With leverage, a fraction can pass 1.
            return Unit.FRACTION if self._top(field) <= 1 else Unit.PERCENT if self._top(field) > 5 else None
        if field in ("best_trade", "worst_trade"):
            return None
        if self._is_bare("total_return") and self._unit("total_return") is not Unit.MONEY:
            return self._unit("total_return")
        return Unit.FRACTION if self._could_be_fractions(field) and not self._has_bare_percent else None

    def _win_rate(self) -> Unit | None:
        """No table has only win rates under 1%, whatever its heading says. Less than one win means a mixed column."""
        if self._top("win_rate") <= 1:
            return Unit.FRACTION
        counts = self._numbers("trades")
        wins = (value / 100 * counts.get(row, 0) for row, value in self._bare["win_rate"].items() if 0 < value <= 1)
        return Unit.PERCENT if min(wins, default=1) >= 0.5 else None

    def _drawdown(self) -> Unit | None:
        top, beside = self._top("max_drawdown"), self.certain("total_return") if self._bare["total_return"] else None
        if top > 100:
            return Unit.MONEY
        if top > 1:
            return Unit.PERCENT if self._drawdown_is_no_money and not self._drawdown_may_be_summed else None
        if self._loses_more_than_it_falls:
            return Unit.FRACTION if beside is not Unit.FRACTION else None
        if self._is_bare("total_return") and beside is Unit.FRACTION:
            return Unit.FRACTION
        in_doubt = self._has_bare_percent or (self._is_bare("total_return") and beside is Unit.PERCENT)
        return None if in_doubt and not self._is_rounded_finer("max_drawdown") else Unit.FRACTION

    def _return(self) -> Unit | None:
        gains, fall = self._bare["total_return"].values(), self._unit("max_drawdown")
        typical = median(map(abs, gains))
        if min(gains) < -100 or median(gains) > 2000:
            return Unit.MONEY
        if self._is_bare("max_drawdown") and fall is Unit.PERCENT:
            is_alike = min(gains) < -1 or (max(gains) > 1 and self._ratio("total_return", "max_drawdown") > 0.05)
            return Unit.PERCENT if is_alike and typical < 500 and self._growth(100) < _MOST_GROWTH else None
        has_grown = typical <= 5 and self._growth(1) < _MOST_GROWTH and not self._is_headed("total_return")
        if min(gains) >= -1 and (typical <= 1 or has_grown or self._is_our_json):
            is_sure = not self._has_bare_percent or self._is_rounded_finer("total_return")
            return Unit.FRACTION if is_sure else None
        is_percent = typical > 1 and max(map(abs, gains)) <= 100 and (self._has_bare_percent or min(gains) < -1)
        return Unit.PERCENT if is_percent and fall is not Unit.MONEY else None

    @property
    def _is_our_json(self) -> bool:
        """A program that sends numbers under our own keys sends fractions, as the format says."""
        is_ours = {"trades", "sharpe", "total_return"} <= {*self._sheet.headings}
        return is_ours and not isinstance(self._sheet.first(self._sheet.columns("total_return")[0]), str)

    @cached_property
    def _by_balances(self) -> Unit | None:
        """The one unit in which the return leads from the start, or from a round sum, to the final balance."""
        starts, finals, profits = map(self._numbers, ("starting_balance", "final_balance", "net_profit"))
        fits = {*Unit}
        rows = [(row, gain) for row, gain in self._bare["total_return"].items() if row in finals or row in starts]
        for row, gain in rows[:_ROWS_WEIGHED]:
            start = starts.get(row) or (finals[row] - profits[row] if row in profits else None)
            final = finals.get(row) or (starts[row] + profits[row] if row in profits else None)
            for unit, scale in ((Unit.FRACTION, 1), (Unit.PERCENT, 0.01), (Unit.MONEY, 0)):
                if final is None or gain * scale <= -1:
                    fits.discard(unit)
                    continue
                implied = final / (1 + gain * scale) if scale else final - gain
                began = start or float(f"{implied:.2g}")
                made = gain * scale * began if scale else gain
                if began <= 0 or not math.isclose(made, final - began, rel_tol=0.3 if start else 0.002):
                    fits.discard(unit)
        # On an account of 100 or of 1, money is the same as one of the others.
        return min(fits, key=[*Unit].index) if rows and (len(fits) == 1 or len(fits - {Unit.MONEY}) == 1) else None

    @cached_property
    def _drawdown_is_no_money(self) -> bool:
        """Beside a profit in money it must be of the size of the return, or far too small for that profit."""
        falls, profits = self._bare["max_drawdown"], self._numbers("net_profit")
        beside = self.certain("total_return") if self._bare["total_return"] else None
        if beside and self._is_bare("total_return") and beside is not Unit.FRACTION:
            return beside is Unit.PERCENT
        # A return in money may have been passed over for one in percent.
        spare = [column for column in self._sheet.alike["total_return"] if not self._sheet.percent[column]]
        money = self._sheet.columns("net_profit") or (spare if self._is_headed("total_return") else [])
        # `test_pnl` is unread, but lies beside `test_max_dd`.
        prefix = words_of(self._sheet.heading("max_drawdown"))[:1]
        money = money or [
            at
            for at, found in enumerate(map(words_of, self._sheet.headings))
            if found[:1] == prefix != ("max",) and words("profit") & {*found[1:][-1:]} and not self._sheet.percent[at]
        ]
        of_money = self._ratio(money[0], "max_drawdown") if money else 0
        if not money and self._is_headed("total_return"):
            balance = median(
                self._numbers("starting_balance").values() or self._numbers("final_balance").values() or [0]
            )
            of_money = abs(balance) * self._ratio("total_return", "max_drawdown") / 100
        if not 0 < of_money <= 50 or any(-each > abs(falls.get(row, math.inf)) for row, each in profits.items()):
            return True
        of_return = self._ratio("total_return", "max_drawdown") * (100 if beside is Unit.FRACTION else 1)
        return bool(of_return) and abs(math.log(of_return)) <= abs(math.log(of_money)) + 0.1

    @property
    def _drawdown_may_be_summed(self) -> bool:
        """Fractions that are added up, or logarithms, can fall by more than 1."""
        if self._top("max_drawdown") > 5 or self._has_bare_percent or self._numbers("total_return"):
            return False
        if self._numbers("annual_return"):
            return self._is_bare("annual_return") and self._could_be_fractions("annual_return")
        return min(map(abs, self._bare["max_drawdown"].values())) < 1 and self._decimals("max_drawdown") > 4

    @property
    def _headings_mislead(self) -> bool:
        """A win rate in fractions under a percent sign voids the signs of the other headings."""
        is_fraction = self._is_headed("win_rate") and self._unit("win_rate") is Unit.FRACTION
        return is_fraction and not self._sheet.shows_in_percent("win_rate")

    def _heading_is_in_doubt(self, field: str) -> bool:
        """Scripts head fractions `_pct` too. Those are small, and either unrounded or tiny beside the return."""
        if self._top(field) > 1:
            return False
        is_beside_return = field == "max_drawdown" and self._is_headed("total_return")
        is_tiny = self._ratio("total_return", field) > 50 * max(1.0, self._sharpe) ** 2
        if is_beside_return and (is_tiny or self._loses_more_than_it_falls):
            return True
        is_proven = self.certain("total_return") is Unit.PERCENT if self._bare["total_return"] else False
        is_proven |= any(
            self._is_headed(each) and self._top(each) > (5 if "return" in each else 1) for each in self._bare
        )
        return not is_proven and self._decimals(field) > 2

    @property
    def _loses_more_than_it_falls(self) -> bool:
        """As no account does, so the two are not in one unit."""
        falls = self._bare["max_drawdown"]
        return any(-gain > 5 * abs(falls.get(row, math.inf)) for row, gain in self._bare["total_return"].items())

    @property
    def _has_bare_percent(self) -> bool:
        return any(self._is_bare(field) and self._unit(field) is Unit.PERCENT for field in SETTLED)

    def _is_rounded_finer(self, field: str) -> bool:
        """Whoever rounds a win rate to 54.05 rounds a fraction to 0.1098, and a percentage to 0.11."""
        return bool(self._bare["win_rate"]) and self._decimals("win_rate") <= 2 < self._decimals(field)

    def _could_be_fractions(self, field: str) -> bool:
        values = self._bare[field].values()
        return min(values) >= -1 and median(map(abs, values)) <= _USUAL_FRACTION

    def _growth(self, whole: float) -> float:
        """How far the return outgrows the deepest fall if `whole` stands for 100%. Infinite without a fall."""
        falls = {row: abs(fall) for row in self._bare["total_return"] if (fall := self._fall(row))}
        gains = self._bare["total_return"]
        ratios = [math.log1p(abs(gains[row]) / whole) / -math.log1p(-min(fall, 0.99)) for row, fall in falls.items()]
        return median(ratios) / max(1.0, self._sharpe) ** 2 if ratios else math.inf

    def _fall(self, row: int) -> float | None:
        is_known = self._unit("max_drawdown") in (Unit.FRACTION, Unit.PERCENT)
        return self._sheet[row].fraction("max_drawdown") if is_known else None

    @cached_property
    def _sharpe(self) -> float:
        return min(100.0, median(map(abs, self._numbers("sharpe").values() or [1.0])))

    def _ratio(self, field: str | int, other: str) -> float:
        """Typical, of the numbers as written. 0 if no row has both."""
        above, below = self._numbers(field), self._numbers(other)
        return median([abs(above[row] / below[row]) for row in above.keys() & below.keys()] or [0.0])

    def _unit(self, field: str) -> Unit | None:
        return self._sheet.units.get(field)

    def _top(self, field: str) -> float:
        return max(map(abs, self._bare[field].values()), default=0.0)

    def _decimals(self, field: str) -> int:
        return max(len(f"{value:.8f}".rstrip("0").partition(".")[2]) for value in self._bare[field].values())

    def _is_headed(self, field: str) -> bool:
        return bool(self._bare[field]) and self._sheet.percent[self._sheet.columns(field)[0]]

    def _is_bare(self, field: str) -> bool:
        return bool(self._bare[field]) and (not self._is_headed(field) or self._headings_mislead)

    def _bare_numbers(self, field: str) -> dict[int, float]:
        numbers = self._numbers(field)
        return {row: number for row, number in numbers.items() if not has_percent_sign(self._sheet[row].raw(field))}

    def _numbers(self, field: str | int) -> dict[int, float]:
        records = self._sheet if self._sheet.columns(field) else ()
        return {record.index: number for record in records if (number := record.figure(field))}
