"""A trade's profit after costs, from whichever columns a file has."""

import math
import re
from functools import cached_property

from forven_tui.domain.trades import LARGEST_PNL
from forven_tui.importers.errors import UnreadableError
from forven_tui.importers.reading.sheet import Record, Sheet

_IN = r"(?:usd[tc]?|eur|gbp|abs|amount)?"
_PROFIT = r"(?:reali[sz]ed)?(?:pnl|pl|profit|profitloss)"
#: freqtrade's `profit_abs` and backtrader's `pnlcomm` are after costs.
_NET = re.compile(
    rf"(?:(?:reali[sz]ed)?net{_PROFIT}|{_PROFIT}(?:net|after(?:fees|costs)))"
    rf"{_IN}|(?:close)?profitabs|pnlcomm|net(?:result)?"
)
_GROSS = re.compile(rf"(?:gross{_PROFIT}|{_PROFIT}(?:gross|before(?:fees|costs))){_IN}|gross")
#: In order of preference.
_PLAIN = ("pnl", "pnlusd", "pl", "realizedpnl", "profit")
_FEE = re.compile(
    rf"(?:total|trading|entry|exit|broker|exchange)?(?:fees?|commissions?|comm|tax|taxes|costs)(?:paid)?{_IN}"
)
_FUNDING = re.compile(rf"funding(?:fees?|paid)?{_IN}")


def is_profit_heading(key: str) -> bool:
    return key in _PLAIN or bool(_NET.fullmatch(key) or _GROSS.fullmatch(key))


class Profits:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._net, self._gross = self._matching(_NET), self._matching(_GROSS)
        # `pnl_pct` has the same key as `pnl`, but is not money.
        self._plain = [column for column in sheet.columns(*_PLAIN) if not sheet.percent[column]]
        self._fees, self._swaps = self._matching(_FEE), sheet.columns("swap", "swaps")
        self._funding = self._matching(_FUNDING)
        self._costs = [*self._fees, *self._swaps, *self._funding]
        self._signs: dict[int, float] = {}
        # As MetaTrader writes them, where the profit is before both.
        if sheet.has("commission") and self._swaps and not self._gross:
            self._gross = [column for column in self._plain if sheet.keys[column] == "profit"]
            self._plain = [column for column in self._plain if column not in self._gross]
        self.columns = [*self._net, *self._plain, *self._gross]
        headings = [sheet.headings[column] for column in self.columns]
        if twice := next((each for each in headings if headings.count(each) > 1), None):
            raise UnreadableError(f"Two columns are headed {twice}. Remove or rename one.")

    def of(self, record: Record) -> float:
        if self._net and (record.raw(*self._net) is not None or self._plain_is_gross):
            return _money(record, *self._net)
        if record.raw(*self._gross) is None:
            pnl = _money(record, *self.columns)
            if cost := next((self._sheet.headings[each] for each in self._costs if record.number(each)), None):
                raise record.fault(
                    f"may be before or after {cost[:40]}; head its column net_pnl, or gross_pnl to take the costs off",
                    *self.columns,
                )
            return pnl
        if record.raw(*self._plain) is not None and record.number(*self._plain) != record.number(*self._gross):
            return _money(record, *self._plain)
        if not self._costs or any(record.number(column) for column in self._funding):
            raise record.fault("is before costs, which the file does not settle; add a column net_pnl", *self._gross)
        paid = sum(self._sign(each) * _money(record, each) for each in self._fees if record.raw(each) is not None)
        swap = sum(_money(record, each) for each in self._swaps if record.raw(each) is not None)
        return round(_money(record, *self._gross) - paid + swap, 10)

    @cached_property
    def _plain_is_gross(self) -> bool:
        """Then it cannot stand in where the net figure is blank."""
        pairs = ((record.number(*self._net), record.number(*self._plain)) for record in self._sheet)
        return any(None not in pair and pair[0] != pair[1] for pair in pairs)

    def _matching(self, pattern: re.Pattern[str]) -> list[int]:
        return [at for at, key in enumerate(self._sheet.keys) if pattern.fullmatch(key) and not self._sheet.percent[at]]

    def _sign(self, column: int) -> float:
        """Fees are written with either sign. On the whole they are paid, and the other sign is a rebate."""
        if column not in self._signs:
            self._signs[column] = math.copysign(1, sum(record.number(column) or 0 for record in self._sheet))
        return self._signs[column]


def _money(record: Record, *columns: int) -> float:
    amount = record.number(*columns)
    if amount is None or record.is_percent(*columns) or abs(amount) > LARGEST_PNL:
        raise record.fault("is not an amount of money", *columns)
    return amount
