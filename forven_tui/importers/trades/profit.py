"""A trade's profit after costs, from whichever columns a file has."""

import math
from collections import defaultdict
from functools import cached_property

from forven_tui.importers.limits import UnreadableError
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.trades.words import CASH, CURRENCIES, CURRENCY_WORDS, Amount, amount_of, unit_of, words_of
from forven_tui.trades.rules import LARGEST_PNL

#: In order of preference.
_PLAIN = ("pnl", "pnlusd", "pl", "realizedpnl", "profit")
#: freqtrade keeps rates under these headings, and others keep money.
_MAYBE_RATES = ("feeopen", "feeclose")
_LARGEST_RATE = 0.01


def is_profit_heading(key: str) -> bool:
    return amount_of(key) in (Amount.NET, Amount.GROSS, Amount.PLAIN)


def figure(record: Record, *names: str | int) -> float:
    """0 unless readable, for columns that may hold anything."""
    try:
        return record.number(*names) or 0.0
    except UnreadableError:
        return 0.0


class Profits:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._units = [*map(unit_of, sheet.headings)]
        self._fee_currencies: list[int] = []
        found: defaultdict[Amount | None, list[int]] = defaultdict(list)
        for column, heading in enumerate(sheet.headings):
            # `pnl_pct` has the same key as `pnl`, but is not money.
            amount = None if sheet.percent[column] else amount_of(heading)
            if not (amount and CURRENCY_WORDS.intersection(words_of(heading))) or any(self._figures(column)):
                found[amount].append(column)
            elif amount is Amount.FEE:
                self._fee_currencies.append(column)
        usual = [column for column in sheet.columns(*_PLAIN) if not sheet.percent[column]]
        self._plain = usual or self._in_one_unit(found[Amount.PLAIN], [])
        self._gross = self._in_one_unit(found[Amount.GROSS], self._plain)
        self._net = self._in_one_unit(found[Amount.NET], self._plain or self._gross)
        self._fees, self._swaps, self._other_costs = found[Amount.FEE], found[Amount.SWAP], found[Amount.OTHER_COST]
        self._costs = [*self._fees, *self._swaps, *self._other_costs]
        # As MetaTrader writes them, where the profit is before both.
        if sheet.has("commission") and self._swaps and not self._gross:
            self._gross = [column for column in self._plain if sheet.keys[column] == "profit"]
            self._plain = [column for column in self._plain if column not in self._gross]
        self.columns = [*self._net, *self._plain, *self._gross]
        headings = [sheet.headings[column] for column in self.columns]
        if twice := next((each for each in headings if headings.count(each) > 1), None):
            raise UnreadableError(f"Two columns are headed {twice}. Remove or rename one.")
        units = [self._units[column] & CURRENCIES - {"quote"} for column in self.columns]
        if others := [each for each, unit in zip(headings, units, strict=True) if unit and units[0] - unit]:
            raise UnreadableError(f"{headings[0]} and {others[0]} are in different currencies. Remove or rename one.")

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
        if not self._costs or any(map(record.number, self._unsettled)) or self._pays_in_another_currency(record):
            raise record.fault("is before costs, which the file does not settle; add a column net_pnl", *self._gross)
        paid = sum(sign * _money(record, each) for each, sign in self._signs.items() if record.raw(each) is not None)
        swap = sum(_money(record, each) for each in self._swaps if record.raw(each) is not None)
        return round(_money(record, *self._gross) - paid + swap, 10)

    def before_costs(self, record: Record) -> float | None:
        """None if the row has only one profit."""
        columns = [*self._gross, *self._plain] if self._net else self._gross
        return None if record.raw(*columns) is None else figure(record, *columns)

    @cached_property
    def _plain_is_gross(self) -> bool:
        """Then it cannot stand in where the net figure is blank."""
        pairs = ((record.number(*self._net), record.number(*self._plain)) for record in self._sheet)
        return any(None not in pair and pair[0] != pair[1] for pair in pairs)

    @cached_property
    def _signs(self) -> dict[int, float]:
        """The fees to take off. On the whole each is paid, and its other sign is a rebate."""
        sums = {column: sum(self._figures(column)) for column in self._fees}
        for total in self._fees:
            is_bare = len(words_of(self._sheet.headings[total])) == 1
            for parts in ({*sums} - {total}, {*self._namesakes(total)}):
                amounts = [abs(sums[each]) for each in parts if sums.get(each)]
                may_be_total = self._is_total(total) or (is_bare and len(amounts) > 1)
                # A total stands for its parts.
                if may_be_total and math.isclose(abs(sums.get(total, 0)), sum(amounts), rel_tol=0.01):
                    sums = {column: amount for column, amount in sums.items() if column not in parts}
        return {column: math.copysign(1, amount) for column, amount in sums.items()}

    @cached_property
    def _unsettled(self) -> list[int]:
        """Costs that cannot be taken off the gross profit."""
        own = self._units[self._gross[0]]
        return self._other_costs + [
            column
            for column in (*self._signs, *self._swaps)
            if not _is_in(self._units[column], own)
            or (self._is_total(column) and self._signs.keys() & self._namesakes(column))
            or (self._sheet.keys[column] in _MAYBE_RATES and max(map(abs, self._figures(column))) <= _LARGEST_RATE)
        ]

    def _pays_in_another_currency(self, record: Record) -> bool:
        units = (frozenset(words_of(record.raw(column))) for column in self._fee_currencies)
        return not all(_is_in(unit, self._units[self._gross[0]]) for unit in units)

    def _in_one_unit(self, columns: list[int], beside: list[int]) -> list[int]:
        """Of several profits, those in the unit of `beside`, else in the most usual one. Running sums are none."""
        columns = [each for each in columns if not (self._is_total(each) and self._may_be_running(each, beside))]
        wanted = self._units[beside[0]] if beside else None
        units = (self._units[column] for column in columns)
        unit = min(units, key=lambda each: (each != wanted, len(each - CASH), len(each)), default=None)
        return [column for column in columns if self._units[column] == unit]

    def _may_be_running(self, column: int, beside: list[int]) -> bool:
        if not beside:
            return True
        totals, profits = self._figures(column), self._figures(beside[0])
        # The file may list the oldest first or the newest.
        steps = (
            sum(abs(total - other - profit) for total, other, profit in zip(totals, others, profits, strict=False))
            for others in ([0, *totals], [*totals[1:], 0])
        )
        return min(steps) < sum(abs(total - profit) for total, profit in zip(totals, profits, strict=True))

    def _is_total(self, column: int) -> bool:
        return "total" in words_of(self._sheet.headings[column])

    def _namesakes(self, total: int) -> list[int]:
        """The other fees that share a word with this one, as `open_fee` does with `fees_total`."""
        stems = {each: {word.rstrip("s") for word in words_of(self._sheet.headings[each])} for each in self._fees}
        return [each for each in self._fees if each != total and stems[each] & stems[total] - CURRENCIES - {"total"}]

    def _figures(self, column: int) -> list[float]:
        return [figure(record, column) for record in self._sheet]


def _is_in(unit: frozenset[str], profit_unit: frozenset[str]) -> bool:
    return unit <= profit_unit or (unit | profit_unit) <= CASH or unit == {"quote"}


def _money(record: Record, *columns: int) -> float:
    amount = record.number(*columns)
    if amount is None or record.is_percent(*columns) or abs(amount) > LARGEST_PNL:
        raise record.fault("is not an amount of money", *columns)
    return amount
