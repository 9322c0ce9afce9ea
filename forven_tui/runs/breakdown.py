"""Where a run's money was made and lost, and which of those places stand out from chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from forven_tui.core.times import parse_time
from forven_tui.runs.series import TradeList, TradeTags, day_of

#: An exit reason is a result and not a cause, so it is never tested. Nor is a month.
_TESTED = ("market", "side", "entry_tag")
_FEWEST_TRADES, _FEWEST_WEEKS = 20, 8
_CHANCE = 0.05
#: As freqtrade prints a trade without a tag.
_UNTAGGED = "OTHER"

TITLES = {"market": "Market", "side": "Side", "entry_tag": "Entry tag", "exit_reason": "Exit reason", "month": "Month"}


class Group(NamedTuple):
    key: str
    trades: int
    pnl: float
    win_rate: float
    stands_out: bool = False
    #: Whether its average trade did better than the run's.
    is_better: bool = False

    @property
    def remark(self) -> str:
        return f"stands out: {'better' if self.is_better else 'worse'}" if self.stands_out else ""

    def as_json(self) -> dict[str, Any]:
        return dict(zip(self._fields[:-1], self, strict=False))


class TradeRecord(NamedTuple):
    opened: datetime | None
    closed: datetime | None
    market: str | None
    side: str | None
    entry_tag: str | None
    exit_reason: str | None
    pnl: float
    #: As a fraction of its stake.
    gain: float | None


def trade_records(trades: TradeList, *, last: int = 0) -> Iterator[TradeRecord]:
    for at in range(len(trades.profits))[-last:]:
        opened, closed = (parse_time(times[at]) if times else None for times in (trades.opened, trades.closed))
        gain = round(trades.gains[at], 6) if trades.gains else None
        yield TradeRecord(opened, closed, *TradeTags(*trades.tags[at]), trades.profits[at], gain)


def breakdown(trades: TradeList) -> dict[str, list[Group]]:
    """Under each of `TITLES`: months in order, and the others by profit."""
    days = [*map(day_of, trades.closed)]
    keys = dict(zip(TradeTags._fields, zip(*trades.tags, strict=True), strict=False))
    keys["month"] = tuple(f"{date.fromordinal(day):%Y-%m}" for day in days)
    members = {name: _members(keys.get(name, ()), name) for name in TITLES}
    returns = trades.gains or trades.profits
    test = _GroupTest(returns, days)
    chances = {
        (name, key): chance
        for name in _TESTED
        for key, places in members[name].items()
        if (chance := test.chance(places)) is not None
    }

    def group(name: str, key: str, places: list[int]) -> Group:
        profits = [trades.profits[at] for at in places]
        stands_out = (name, key) in chances and chances[name, key] * len(chances) <= _CHANCE
        is_better = sum(returns[at] for at in places) > test.mean * len(places)
        won = sum(profit > 0 for profit in profits) / len(places)
        return Group(key, len(places), round(sum(profits), 10), won, stands_out, is_better)

    groups = {name: [group(name, *each) for each in members[name].items()] for name in TITLES}
    return {
        name: sorted(found, key=lambda each: (0 if name == "month" else -each.pnl, each.key))
        for name, found in groups.items()
    }


def standing_out(groups: Mapping[str, Sequence[Group]], *, is_better: bool) -> list[tuple[str, Group]]:
    """Each with what it is a group of, such as "entry tag"."""
    return [
        (TITLES[name].lower(), each)
        for name, found in groups.items()
        for each in found
        if each.stands_out and each.is_better is is_better
    ]


def _members(keys: Sequence[str | None], name: str) -> dict[str, list[int]]:
    members = defaultdict(list)
    for at, key in enumerate(keys if any(keys) or name == "entry_tag" else ()):
        members[key or _UNTAGGED].append(at)
    return members


class _GroupTest:
    """Whether a group's returns differ from the rest. One week's trades move together, so they count together."""

    def __init__(self, returns: Sequence[float], days: Sequence[int]) -> None:
        self.mean = sum(returns) / (len(returns) or 1)
        self._gaps = [each - self.mean for each in returns]
        self._variance = sum(gap * gap for gap in self._gaps) / (len(returns) or 1)
        self._weeks = [(day - 1) // 7 for day in days]
        self._counts = Counter(self._weeks)
        self._sums: defaultdict[int, float] = defaultdict(float)
        for week, gap in zip(self._weeks, self._gaps, strict=False):
            self._sums[week] += gap

    def chance(self, places: Sequence[int]) -> float | None:
        """Two-sided. None without enough trades and weeks, both in the group and outside it."""
        total = len(self._weeks)
        if min(len(places), total - len(places)) < _FEWEST_TRADES:
            return None
        inside = Counter(self._weeks[at] for at in places)
        if min(len(inside), sum(count > inside[week] for week, count in self._counts.items())) < _FEWEST_WEEKS:
            return None
        share = len(places) / total
        by_week = {week: -share * gaps for week, gaps in self._sums.items()}
        for at in places:
            by_week[self._weeks[at]] += self._gaps[at]
        variance = max(self._variance * total * share * (1 - share), sum(each * each for each in by_week.values()))
        return math.erfc(abs(sum(by_week.values())) / math.sqrt(2 * variance)) if 0 < variance < math.inf else None
