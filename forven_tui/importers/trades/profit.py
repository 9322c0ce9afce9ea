"""A trade's profit after costs, from whichever columns a file has."""

import math
import shlex
from collections import defaultdict
from enum import StrEnum
from functools import cached_property
from itertools import islice

from forven_tui.importers.limits import UnreadableError
from forven_tui.importers.reading.asking import before_or_after_costs
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.reading.vocabulary import CURRENCIES, words, words_of
from forven_tui.runs.questions import asking
from forven_tui.trades.rules import LARGEST_PNL

#: In order of preference.
_PLAIN = ("pnl", "pnlusd", "pl", "realizedpnl", "profit")
#: freqtrade keeps rates under these headings, and others keep money.
_MAYBE_RATES = ("feeopen", "feeclose")
_LARGEST_RATE = 0.01
#: What a contract is worth for each point, powers of ten aside.
_MULTIPLIERS = (1, 1.25, 2, 2.5, 4, 5, 10)
_NEUTRAL = words("currency", "neutral") | CURRENCIES


class Amount(StrEnum):
    """Each but the last is a field of the vocabulary."""

    NET = "net_pnl"
    GROSS = "gross_pnl"
    #: A profit that does not say whether it is net.
    PLAIN = "pnl"
    FEE = "fee"
    SWAP = "swap"
    #: A cost that cannot just be taken off: its sign or unit varies, or the prices may include it.
    OTHER_COST = "other_cost"


PROFITS = (Amount.NET, Amount.GROSS, Amount.PLAIN)


def amount_of(heading: str) -> Amount | None:
    """By its English words, in any order."""
    found = frozenset(words_of(heading))
    if found & words("no_amount"):
        return None
    if found & words("profit") or (found & {"net", "gross"} and found - _NEUTRAL <= {"net", "gross"}):
        return None if found & words("no_profit") else _profit(found)
    if found & words("other_cost") or found - _NEUTRAL - {"borrow", "margin", "paid"} == {"interest"}:
        return Amount.OTHER_COST
    if found & words("fee") or ("cost" in found and found & words("cost_of")):
        # As in `balance_after_fees`.
        return None if found & words("after", "before") else Amount.FEE
    if found & words("swap"):
        return Amount.SWAP
    return Amount.OTHER_COST if found - CURRENCIES == {"total", "cost"} else None


def _profit(found: frozenset[str]) -> Amount | None:
    if found & (words("fee", "other_cost") | {"cost"}) and found & words("before"):
        return Amount.GROSS
    if "net" in found or (found & (words("fee") | {"cost"}) and found & words("after")):
        return Amount.NET
    if "gross" in found:
        return Amount.GROSS
    # freqtrade's `profit_abs` and backtrader's `pnlcomm` are after costs.
    if found - {"close"} in ({"profit", "abs"}, {"pnl", "comm"}):
        return Amount.NET
    return Amount.PLAIN if found - _NEUTRAL in ({"pnl"}, {"pl"}, {"profit"}) else None


def amounts_in(sheet: Sheet) -> dict[int, Amount]:
    """By column. A profit that was named is the only one."""
    # `pnl_pct` has the same words as `pnl`, but is not money.
    worded = ((at, amount_of(heading)) for at, heading in enumerate(sheet.headings) if not sheet.percent[at])
    found = {at: amount for at, amount in worded if amount}
    has_profit = any(amount in PROFITS for amount in found.values())
    for each in Amount:
        if not (has_profit and each in sheet.guessed):
            is_cost = each in (Amount.FEE, Amount.SWAP) and each not in sheet.chosen
            found |= dict.fromkeys(sheet.alike[each] if is_cost else sheet.columns(each), each)
    for each in (each for each in Amount if each in sheet.chosen):
        replaced = PROFITS if each in PROFITS and sheet.has(each) else (each,)
        found = {at: amount for at, amount in found.items() if amount not in replaced or at in sheet.columns(each)}
    return found


class Profits:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self._units = [_unit_of(sheet, column) for column in range(len(sheet.headings))]
        self._fee_currencies: list[int] = []
        found: defaultdict[Amount, list[int]] = defaultdict(list)
        for column, kind in sorted(amounts_in(sheet).items()):
            if words("currency").isdisjoint(words_of(sheet.headings[column])) or any(self._figures(column)):
                found[kind].append(column)
            elif kind is Amount.FEE:
                self._fee_currencies.append(column)
        usual = [column for key in _PLAIN for column in found[Amount.PLAIN] if sheet.keys[column] == key]
        self._plain = usual or self._in_one_unit(found[Amount.PLAIN], [])
        self._gross = self._in_one_unit(found[Amount.GROSS], self._plain)
        self._net = self._in_one_unit(found[Amount.NET], self._plain or self._gross)
        self._fees, self._swaps, self._other_costs = found[Amount.FEE], found[Amount.SWAP], found[Amount.OTHER_COST]
        self._costs = [*self._fees, *self._swaps, *self._other_costs]
        # As MetaTrader writes them, where the profit is before both.
        if (sheet.has("commission") or sheet.has(Amount.FEE)) and self._swaps and not self._gross:
            self._gross = [each for each in self._plain if sheet.keys[each] == "profit" or each in sheet.columns("pnl")]
            self._plain = [column for column in self._plain if column not in self._gross]
        elif self._plain and self._fees and not (self._net or self._gross) and (amount := self._by_prices()):
            self._net, self._gross = (self._plain, []) if amount is Amount.NET else ([], self._plain)
            self._plain = []
        self.columns = [*self._net, *self._plain, *self._gross]
        headings = [sheet.headings[column] for column in self.columns]
        if twice := next((each for each in headings if headings.count(each) > 1), None):
            raise UnreadableError(f"Two columns are headed {twice}. Remove or rename one.")
        units = [self._units[column] & CURRENCIES - {"quote"} for column in self.columns]
        if others := [each for each, unit in zip(headings, units, strict=True) if unit and units[0] - unit]:
            raise UnreadableError(f"{headings[0]} and {others[0]} are in different currencies. Remove or rename one.")

    def of(self, record: Record) -> float:
        # A journal may keep losses in a column of their own.
        if (lost := record.number("loss")) and not any(map(record.number, self.columns)):
            return -abs(lost)
        if self._net and (record.raw(*self._net) is not None or self._plain_is_gross):
            return _money(record, *self._net)
        if record.raw(*self._gross) is None:
            pnl = _money(record, *self.columns)
            if cost := next((self.sheet.headings[each] for each in self._costs if record.number(each)), None):
                error = record.fault(
                    f"may be before or after {cost[:40]}; if after, give {self._option(Amount.NET)}, "
                    f"and to take the costs off, {self._option(Amount.GROSS)}",
                    *self.columns,
                )
                raise asking(error, before_or_after_costs(self.sheet, self.columns[0], may_be_before=True))
            return pnl
        if record.raw(*self._plain) is not None and record.number(*self._plain) != record.number(*self._gross):
            return _money(record, *self._plain)
        if not self._costs or any(map(record.number, self._unsettled)) or self._pays_in_another_currency(record):
            advice = f"add a column net_pnl, or if there were none give {self._option(Amount.NET)}"
            error = record.fault(f"is before costs, which the file does not settle; {advice}", *self._gross)
            raise asking(error, before_or_after_costs(self.sheet, self.columns[0], may_be_before=False))
        paid = sum(sign * _money(record, each) for each, sign in self._signs.items() if record.raw(each) is not None)
        swap = sum(_money(record, each) for each in self._swaps if record.raw(each) is not None)
        return round(_money(record, *self._gross) - paid + swap, 10)

    def before_costs(self, record: Record) -> float | None:
        """None if the row has only one profit."""
        columns = [*self._gross, *self._plain] if self._net else self._gross
        return None if record.raw(*columns) is None else record.figure(*columns) or 0.0

    @property
    def read(self) -> dict[int, str]:
        """For the report: what each column that counts was read as."""
        if self._net:
            return dict.fromkeys(self._net, Amount.NET)
        costs = dict.fromkeys(self._fees, Amount.FEE) | dict.fromkeys(self._swaps, Amount.SWAP)
        return dict.fromkeys(self._plain, Amount.PLAIN) or {**dict.fromkeys(self._gross, Amount.GROSS), **costs}

    def _option(self, amount: Amount) -> str:
        return f"--column {shlex.quote(f'{amount}={self.sheet.heading(self.columns[0])}')}"

    def _by_prices(self) -> Amount | None:
        """Whether the profit is the move in price times the quantity, or only becomes that with the fees."""
        # The prices may include a spread.
        fits = {Amount.NET, Amount.GROSS} if not any("spread" in self.sheet.keys[at] for at in self._fees) else set()
        weighed = 0
        for record in islice(self.sheet, 200):
            entry, closing, size = map(record.figure, ("entry_price", "exit_price", "quantity"))
            pnl = record.figure(*self._plain)
            fees = sum(abs(record.figure(column) or 0) for column in self._fees)
            if entry and closing and size and pnl and fees and 1e-9 < (move := abs((closing - entry) * size)) < 1e15:
                weighed += 1
                fits &= {
                    each for each, made in ((Amount.GROSS, pnl), (Amount.NET, pnl + fees)) if _is_worth(made, move)
                }
        return fits.pop() if len(fits) == 1 and weighed > 1 else None

    @cached_property
    def _plain_is_gross(self) -> bool:
        """Then it cannot stand in where the net figure is blank."""
        pairs = ((record.number(*self._net), record.number(*self._plain)) for record in self.sheet)
        return any(None not in pair and pair[0] != pair[1] for pair in pairs)

    @cached_property
    def _signs(self) -> dict[int, float]:
        """The fees to take off. On the whole each is paid, and its other sign is a rebate."""
        sums = {column: sum(self._figures(column)) for column in self._fees}
        for total in self._fees:
            is_bare = len(words_of(self.sheet.headings[total])) == 1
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
            or (self.sheet.keys[column] in _MAYBE_RATES and max(map(abs, self._figures(column))) <= _LARGEST_RATE)
        ]

    def _pays_in_another_currency(self, record: Record) -> bool:
        units = (frozenset(words_of(record.raw(column))) for column in self._fee_currencies)
        return not all(_is_in(unit, self._units[self._gross[0]]) for unit in units)

    def _in_one_unit(self, columns: list[int], beside: list[int]) -> list[int]:
        """Of several profits, those in the unit of `beside`, else in the most usual one. Running sums are none."""
        columns = [each for each in columns if not self._is_running(each, beside)]
        wanted = self._units[beside[0]] if beside else None
        units = (self._units[column] for column in columns)
        unit = min(units, key=lambda each: (each != wanted, len(each - words("cash")), len(each)), default=None)
        return [column for column in columns if self._units[column] == unit]

    def _is_running(self, column: int, beside: list[int]) -> bool:
        if not beside or not (self._is_total(column) or len(self.sheet) > 2):
            return self._is_total(column)
        totals, profits = self._figures(column), self._figures(beside[0])
        # The file may list the oldest first or the newest.
        steps = (
            sum(abs(total - other - profit) for total, other, profit in zip(totals, others, profits, strict=False))
            for others in ([0, *totals], [*totals[1:], 0])
        )
        apart = sum(abs(total - profit) for total, profit in zip(totals, profits, strict=True))
        return min(steps) < apart * (1 if self._is_total(column) else 0.01)

    def _is_total(self, column: int) -> bool:
        return "total" in words_of(self.sheet.headings[column])

    def _namesakes(self, total: int) -> list[int]:
        """The other fees that share a word with this one, as `open_fee` does with `fees_total`."""
        stems = {each: {word.rstrip("s") for word in words_of(self.sheet.headings[each])} for each in self._fees}
        return [each for each in self._fees if each != total and stems[each] & stems[total] - CURRENCIES - {"total"}]

    def _figures(self, column: int) -> list[float]:
        return [record.figure(column) or 0.0 for record in self.sheet]


def _is_worth(made: float, move: float) -> bool:
    if not 0.01 < abs(made) < LARGEST_PNL:
        return False
    power = 10 ** math.floor(math.log10(abs(made) / move))
    return any(math.isclose(abs(made), move * power * each, abs_tol=0.011) for each in _MULTIPLIERS)


def _unit_of(sheet: Sheet, column: int) -> frozenset[str]:
    """The words of a heading that say nothing of the amount itself. Mostly they name its currency."""
    found = frozenset(words_of(sheet.headings[column]))
    if column in (*sheet.columns(*Amount), *sheet.alike[Amount.FEE], *sheet.alike[Amount.SWAP]):
        return found & CURRENCIES
    return found - words("profit", "fee", "swap", "cost_of", "after", "before", "currency", "neutral", "qualifier")


def _is_in(unit: frozenset[str], profit_unit: frozenset[str]) -> bool:
    return unit <= profit_unit or (unit | profit_unit) <= words("cash") or unit == {"quote"}


def _money(record: Record, *columns: int) -> float:
    amount = record.number(*columns)
    if amount is None or record.is_percent(*columns) or abs(amount) > LARGEST_PNL:
        raise record.fault("is not an amount of money", *columns)
    return amount
