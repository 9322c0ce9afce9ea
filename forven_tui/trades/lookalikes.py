"""Recognising stored trades in rows that no longer equal them, by a likeness of the whole that chance would not give.

One row proves little: a grid bot repeats its profit, bots share their candles, and ids start again. So rows are
first paired with stored trades in each way that a correction can leave them, and then the pairs are judged together.
"""

from bisect import bisect
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum
from itertools import islice, pairwise
from typing import NamedTuple

from forven_tui.trades.matching import LARGEST_SHIFT, Matches, asset_key, is_bots, money_of
from forven_tui.trades.rules import TradeEntry

#: Fewer trades than this make no pattern.
FEWEST = 3

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
#: Time zones differ by multiples of this.
_ZONE_STEP = 15 * _MINUTE
#: How a time loses its detail: the unit that is left, and what was added to round it.
_ROUNDINGS = ((_MINUTE, 0), (_MINUTE, 30), (_DAY, 0))
#: Summer time and leap days each move a part of a file by another amount.
_MOST_PARTS = 4
_MOST_TRIED = 10


class Likeness(IntEnum):
    NONE = 0
    #: A correction, or a second account that took the same signals.
    DOUBTFUL = 1
    #: The same trades, by their times or their costs.
    CORRECTED = 2
    #: The same trades, by profits that not even a paper and a live account would share.
    REPEATED = 3


@dataclass(slots=True)
class Mirror:
    """By a stored trade's id, the position of the row that is like it."""

    sure: dict[int, int] = field(default_factory=dict)
    doubtful: dict[int, int] = field(default_factory=dict)


class _Point(NamedTuple):
    time: int
    key: int
    pnl: float
    asset: str
    domain: str
    id: str


_Pairs = list[tuple[_Point, _Point]]
_Marks = list[tuple[Hashable, _Point]]
_Clue = Callable[[_Point], Hashable]


def mirror_of(stored: Mapping[int, TradeEntry], matches: Matches, least: Likeness = Likeness.DOUBTFUL) -> Mirror:
    """Compare the rows and the stored trades that `matches` has left over."""
    mirror, taken, rows = Mirror(), set(matches.keys.values()), matches.rows
    # A bot's database tells its trades from every other bot's.
    of_a_bot = any(map(is_bots, rows[:1]))
    old = _points((key, each) for key, each in stored.items() if key not in taken and not (of_a_bot and is_bots(each)))
    if not old or _are_kept_apart(old, _points((at, rows[at]) for at in matches.keys)):
        return mirror
    new = _points((at, rows[at]) for at in matches.unmatched)
    domains = {(trade.domain or "").casefold() for trade in stored.values()}
    for _ in range(_MOST_PARTS if new else 0):
        likeness, pairs = _Comparison(old, new, domains).best(least)
        found = {was.key: now.key for was, now in pairs}
        (mirror.doubtful if likeness is Likeness.DOUBTFUL else mirror.sure).update(found)
        used = set(found.values())
        old, new = [each for each in old if each.key not in found], [each for each in new if each.key not in used]
        if not (found and old and new):
            break
    return mirror


def _points(trades: Iterable[tuple[int, TradeEntry]]) -> list[_Point]:
    return sorted(
        _Point(
            int(trade.closed_at.timestamp()),
            key,
            money_of(trade),
            asset_key(trade.asset),
            (trade.domain or "").casefold(),
            "" if is_bots(trade) else trade.external_id or "",
        )
        for key, trade in trades
    )


def _are_kept_apart(old: list[_Point], known: list[_Point]) -> bool:
    """The file's known trades are stored beside their lookalikes, so it has been accepted as another account's."""
    moments = {(each.time, each.asset) for each in old}
    return len(known) >= FEWEST - 1 and _is_most(sum((each.time, each.asset) in moments for each in known), len(known))


@dataclass(frozen=True)
class _Comparison:
    old: list[_Point]
    new: list[_Point]
    #: Those in use. A row that names one of them is of no other.
    domains: set[str]

    def best(self, least: Likeness) -> tuple[Likeness, _Pairs]:
        found: list[tuple[Likeness, _Pairs]] = []
        for likeness, pairs in self._readings():
            if likeness >= least:
                found.append((likeness, pairs))
                if likeness > Likeness.DOUBTFUL and len(pairs) == min(len(self.old), len(self.new)):
                    break
        nothing: tuple[Likeness, _Pairs] = (Likeness.NONE, [])
        return max(found, key=lambda each: (each[0] > Likeness.DOUBTFUL, len(each[1])), default=nothing)

    def _readings(self) -> Iterator[tuple[Likeness, _Pairs]]:
        for shift in self._shifts():
            for unit, found in self._by_time(shift):
                # Under another asset's name, only telling profits show the same trades.
                is_telling = _is_repeated(found) and _variety(found) >= FEWEST
                pairs = [(was, now) for was, now in found if is_telling or _agree(was.asset, now.asset)]
                if pairs and _covers(self.new, [now for _, now in pairs]):
                    yield (self._moved(pairs, shift) if shift else self._unmoved(pairs, unit)), pairs
        yield self._by_profit()

    def _shifts(self) -> Iterator[int]:
        """None, then what most trades have moved by, going by each thing that may identify them."""
        yield 0
        old, new, tried = self.old, self.new, {0}
        if min(len(old), len(new)) < FEWEST:
            return
        times = [each.time for each in old]
        nearby = [(was, now) for now in new for at in [bisect(times, now.time)] for was in old[max(0, at - 1) : at + 1]]
        nearby, in_turn = (
            [(was, now) for was, now in pairs if abs(now.time - was.time) <= LARGEST_SHIFT.total_seconds()]
            for pairs in (nearby, zip(old, new, strict=False))
        )
        for pairs in (*(_shared(clue(old), clue(new)) for clue in (_profits, _ids, _gaps)), in_turn, nearby):
            votes = Counter(round((now.time - was.time) / _ZONE_STEP) * _ZONE_STEP for was, now in pairs)
            for shift, count in votes.most_common(2):
                if shift not in tried and count >= max(2, len(pairs) / 10):
                    tried.add(shift)
                    yield shift

    def _by_time(self, shift: int) -> Iterator[tuple[int, _Pairs]]:
        first, last = self.new[0].time - shift - _DAY, self.new[-1].time - shift + _DAY
        old = [each for each in self.old if first <= each.time <= last]
        yield 1, self._paired(old, self.new, shift, 1, 0)
        for unit, added in _ROUNDINGS:
            round_old, round_new = ([each for each in side if not each.time % unit] for side in (old, self.new))
            if len(round_old) < len(old):
                yield unit, self._paired(old, round_new, shift, unit, added)
            if len(round_new) < len(self.new):
                yield unit, self._paired(round_old, self.new, shift, unit, added)

    def _paired(self, old: list[_Point], new: list[_Point], shift: int, unit: int, added: int) -> _Pairs:
        before = {each.key: (each.time + shift + added) // unit for each in old}
        after = {each.key: (each.time + added) // unit for each in new}
        common = {*before.values()} & {*after.values()}
        old = [each for each in old if before[each.key] in common]
        new = [each for each in new if after[each.key] in common]
        pairs: _Pairs = []
        # Of the trades at one moment, the most alike go together first.
        clues: tuple[_Clue, ...] = (lambda p: (p.pnl, p.asset), lambda p: p.pnl, lambda p: p.asset, lambda _: None)
        for clue in clues:
            waiting: defaultdict[Hashable, deque[_Point]] = defaultdict(deque)
            for was in old:
                waiting[before[was.key], clue(was)].append(was)
            for now in new:
                queue = waiting.get((after[now.key], clue(now)), deque())
                if twin := next((was for was in islice(queue, _MOST_TRIED) if self._may_be(was, now)), None):
                    queue.remove(twin)
                    pairs.append((twin, now))
            old_used, new_used = ({pair[side].key for pair in pairs} for side in (0, 1))
            old, new = [p for p in old if p.key not in old_used], [p for p in new if p.key not in new_used]
        return sorted(pairs)

    def _may_be(self, was: _Point, now: _Point) -> bool:
        fits = was.domain == now.domain or (now.domain not in self.domains and _agree(was.domain, now.domain))
        return fits and (_agree(was.asset, now.asset) or was.pnl == now.pnl)

    def _unmoved(self, pairs: _Pairs, unit: int) -> Likeness:
        renumbered = _is_most(sum(not _agree(was.id, now.id) for was, now in pairs), len(pairs))
        if len(pairs) == 1:
            ((was, now),) = pairs
            is_rare = was.pnl == now.pnl and _digits(was.pnl) > 1 and sum(each.pnl == was.pnl for each in self.old) == 1
            return Likeness.CORRECTED if unit == _MINUTE and is_rare and not renumbered else Likeness.NONE
        moments = {was.time for was, _ in pairs}
        # Bots that trade on candles share their minutes, but not their seconds.
        to_the_second = unit == 1 and sum(bool(each % _MINUTE) for each in moments) > 1
        if _is_repeated(pairs):
            if _variety(pairs) >= FEWEST or (to_the_second and not renumbered):
                return Likeness.REPEATED
            if not renumbered and (unit < _DAY or _variety(pairs) > 1):
                return Likeness.CORRECTED
        elif _is_less_costs(pairs) and (len(moments) >= FEWEST or to_the_second):
            return Likeness.DOUBTFUL if renumbered else Likeness.CORRECTED
        in_step = len(moments) >= FEWEST and _is_most(sum(was.pnl * now.pnl > 0 for was, now in pairs), len(pairs))
        return self._doubt(pairs, to_the_second or (in_step and not renumbered))

    def _moved(self, pairs: _Pairs, shift: int) -> Likeness:
        if len(pairs) < FEWEST:
            return Likeness.NONE
        times = [was.time for was, _ in pairs]
        # A rotated log begins after the last one ended. A file in another zone lies among its own trades.
        is_zone = abs(shift) <= min(LARGEST_SHIFT.total_seconds(), times[-1] - times[0])
        gaps = {later - earlier for earlier, later in pairwise(times)}
        is_uneven = len({gap // _MINUTE for gap in gaps if gap > _HOUR and gap % _HOUR >= _MINUTE}) >= FEWEST
        is_uneven = is_uneven and _covers(self.old, [was for was, _ in pairs]) and 2 * len(gaps) >= min(len(pairs), 99)
        if _is_repeated(pairs):
            if is_zone and _variety(pairs) >= FEWEST:
                return Likeness.REPEATED
            if by_profits := _by_profits_alone(pairs):
                return Likeness.CORRECTED if is_uneven else by_profits
        if is_uneven and (_is_repeated(pairs) or _is_less_costs(pairs)):
            return Likeness.CORRECTED
        if is_zone and _is_less_costs(pairs):
            same_ids = all(was.id and was.id == now.id for was, now in pairs)
            return Likeness.CORRECTED if same_ids or len(pairs) > FEWEST + 1 else self._doubt(pairs, True)
        return self._doubt(pairs, is_uneven)

    def _by_profit(self) -> tuple[Likeness, _Pairs]:
        """The same profits in the same order, whatever became of their times, as when day and month were swapped."""
        pairs = [pair for pair in _shared(_profits(self.old), _profits(self.new)) if self._may_be(*pair)]
        pairs.sort(key=lambda pair: pair[0].key)
        olds, news = [was for was, _ in pairs], [now for _, now in pairs]
        in_order = all(one.key < following.key for one, following in pairwise(news))
        if not (pairs and in_order and _covers(self.old, olds) and _covers(self.new, news)):
            return Likeness.NONE, []
        # Profits that occur twice identify nothing, but lie beside those that do. The list grows as it is walked.
        old_by_key, new_by_key = ({each.key: each for each in side} for side in (self.old, self.new))
        for was, now in pairs:
            del old_by_key[was.key], new_by_key[now.key]
        for was, now in pairs:
            for step in (-1, 1):
                one, other = old_by_key.get(was.key + step), new_by_key.get(now.key + step)
                if one and other and one.pnl == other.pnl:
                    pairs.append((old_by_key.pop(one.key), new_by_key.pop(other.key)))
        return _by_profits_alone(pairs), pairs

    def _doubt(self, pairs: _Pairs, alike: bool) -> Likeness:
        """A domain of its own says that an account is another."""
        assets = {now.asset for _, now in pairs}
        old = [each for each in self.old if "" in assets or not each.asset or each.asset in assets]
        alike = alike and all(was.domain == now.domain for was, now in pairs)
        return Likeness.DOUBTFUL if alike and _covers(old, [was for was, _ in pairs]) else Likeness.NONE


def _profits(points: Sequence[_Point]) -> _Marks:
    return [(each.pnl, each) for each in points]


def _ids(points: Sequence[_Point]) -> _Marks:
    return [(each.id, each) for each in points if each.id]


def _gaps(points: Sequence[_Point]) -> _Marks:
    return [(following.time // _MINUTE - each.time // _MINUTE, each) for each, following in pairwise(points)]


def _shared(old: _Marks, new: _Marks) -> _Pairs:
    """The trades with a mark that each side has just once."""
    counts, after = Counter(mark for mark, _ in (*old, *new)), dict(new)
    return [(was, after[mark]) for mark, was in old if counts[mark] == 2 and mark in after]


def _covers(points: Sequence[_Point], paired: Sequence[_Point]) -> bool:
    """Whether the paired trades are most of those in their time."""
    first, last = min(paired).time, max(paired).time
    return _is_most(len(paired), sum(first <= each.time <= last for each in points))


def _is_repeated(pairs: _Pairs) -> bool:
    """Equal, or all rounded alike. Each combination counts once, so that a grid bot's usual profit outvotes nothing."""
    profits = {(was.pnl, now.pnl) for was, now in pairs}
    near = [each for each in profits if _is_near(*each)]
    return _is_most(len(near), len(profits)) and any(
        _is_most(sum(round(each[side], digits) == each[1 - side] for each in near), len(profits))
        for digits in (8, 2, 0, 1, 3, 4, 5, 6)
        for side in (0, 1)
    )


def _variety(pairs: _Pairs) -> int:
    return min(len({pair[side].pnl for pair in pairs}) for side in (0, 1))


def _by_profits_alone(pairs: _Pairs) -> Likeness:
    """A few profits can come again by chance, the more so if they are short or all much the same."""
    profits = {now.pnl for _, now in pairs}
    if _variety(pairs) < FEWEST or sum(map(_digits, profits)) < 2 * FEWEST:
        return Likeness.NONE
    # A bot with a few fixed targets repeats round profits for ever, so those need dates that look mistyped.
    is_fine = _is_most(sum(len(f"{abs(pnl):g}".replace(".", "").strip("0")) > 2 for pnl in profits), len(profits))
    if not (is_fine or _is_most(sum(_share_a_day(was, now) for was, now in pairs), len(pairs))):
        return Likeness.NONE
    if _variety(pairs) > FEWEST + 1:
        return Likeness.REPEATED
    return Likeness.DOUBTFUL if len({f"{pnl:.2g}" for pnl in profits}) >= FEWEST else Likeness.NONE


def _share_a_day(was: _Point, now: _Point) -> bool:
    """In any year, and with day and month in either order."""
    one, other = (datetime.fromtimestamp(each.time, UTC) for each in (was, now))
    return {one.day, one.month} == {other.day, other.month}


def _digits(pnl: float) -> int:
    return len(f"{abs(pnl):g}".replace(".", "").lstrip("0"))


def _is_less_costs(pairs: _Pairs) -> bool:
    """Costs lower wins and losses alike. A smaller account lowers only the wins, each by its share."""
    profits, costs = [was.pnl for was, _ in pairs], [was.pnl - now.pnl for was, now in pairs]
    leeway = 0.25 if min(profits) < 0 else 0.01
    return min(costs) >= 0 and max(costs) - min(costs) < leeway * (max(profits) - min(profits))


def _is_near(one: float, other: float) -> bool:
    """Whether rounding could make one of the other."""
    return one == other or (abs(one - other) <= 0.5 and one * other > 0)


def _agree(one: str, other: str) -> bool:
    return not one or not other or one == other


def _is_most(part: int, whole: int) -> bool:
    return 4 * part >= 3 * whole
