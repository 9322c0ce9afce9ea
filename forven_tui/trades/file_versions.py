"""Comparing a file with the version of it that was read before, to tell corrected rows from new trades.

Ids cannot settle this: many files have none, and others number their rows afresh. A file that shares nothing with
its earlier version is a rotated log or another export, unless `lookalikes` finds otherwise.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from forven_tui.trades.matching import LARGEST_SHIFT, Matches, money_of, result_of, same_market, second_of
from forven_tui.trades.rules import TradeEntry

_Clue = Callable[[TradeEntry], object]
#: Keeps a long file of equal profits from taking quadratic time.
_MOST_TRIED = 50


@dataclass(frozen=True, slots=True)
class Revision:
    """What became of the stored trades that a file no longer holds as they were."""

    #: By the stored trade's id, the position of the row that now stands for it.
    corrected: dict[int, int] = field(default_factory=dict)
    #: Gone from between rows that are still there.
    dropped: list[int] = field(default_factory=list)
    #: Gone from either end, as from a log that keeps only its latest trades.
    beyond: list[int] = field(default_factory=list)


def revision_of(
    earlier: Mapping[int, TradeEntry], matches: Matches, left_out_at: Collection[datetime], *, on_disk: bool
) -> Revision:
    """`earlier` is what the same file held when it was last read. `left_out_at` dates its rows that are no trades."""
    kept = {key: at for at, key in matches.keys.items() if key in earlier}
    if not (gone := {key: trade for key, trade in earlier.items() if key not in kept}):
        return Revision()
    rows = matches.rows
    ids = {trade.external_id for trade in earlier.values()} - {None}
    renumbered = _paired(gone, matches, [result_of], lambda _, at: rows[at].external_id in ids)
    kept |= renumbered
    corrected = _corrected(earlier, gone, kept, matches)
    if not kept and not _is_rewritten(gone, rows, corrected, on_disk=on_disk):
        return Revision()
    (first, last), (began, ended) = _span(rows), _span(earlier.values())
    alike = len(kept | corrected)
    there_before = sum(first <= trade.closed_at <= last for trade in earlier.values())
    if 2 * alike < min(there_before, sum(began <= second_of(row) <= ended for row in rows)):
        return Revision()

    # An export of some markets, or of a few trades, says nothing of the others.
    markets = {(row.domain, row.asset): row for row in rows}.values() if 2 * alike >= there_before else ()
    start, end = (first, min(kept, default=0)), (last, max(kept, default=0))
    missing = [key for key in gone if key not in corrected]
    dropped = [
        key
        for key in missing
        if (gone[key].closed_at in left_out_at and gone[key].closed_at != first)
        or (start < (gone[key].closed_at, key) < end and any(same_market(gone[key], row) for row in markets))
    ]
    return Revision(corrected, dropped, sorted({*missing} - {*dropped}))


def revision_of_copy(earlier: Mapping[int, TradeEntry], matches: Matches) -> Revision:
    """Where no name ties the two together, the file must repeat `earlier`, but for a few profits."""
    rows, known = matches.rows, set(matches.keys.values())
    first, last = _span(rows)
    # A list of the latest trades may begin among several that closed at one moment.
    cut_at = first if any(second_of(rows[at]) == first for at in matches.keys) else None
    gone = {
        key: trade
        for key, trade in earlier.items()
        if key not in known and first <= trade.closed_at <= last and trade.closed_at != cut_at
    }

    def may_be(key: int, at: int) -> bool:
        return same_market(gone[key], rows[at]) and not (gone[key].external_id and rows[at].external_id)

    corrected = _paired(gone, matches, [second_of], may_be)
    return Revision(corrected) if len(gone) == len(corrected) <= len(known & earlier.keys()) else Revision()


def _corrected(
    earlier: Mapping[int, TradeEntry], gone: Mapping[int, TradeEntry], kept: Mapping[int, int], matches: Matches
) -> dict[int, int]:
    rows = matches.rows
    oldest_kept = min(((earlier[key].closed_at, key) for key in kept), default=None)
    newest_kept = max(((second_of(rows[at]), at) for at in kept.values()), default=None)
    taken = set(kept.values())

    def may_be(key: int, at: int) -> bool:
        if key in kept or at in taken:
            return kept.get(key) == at
        # Trades that scrolled off the start of a log are not the new ones at its end, however alike.
        scrolled_off = oldest_kept and (gone[key].closed_at, key) < oldest_kept
        if scrolled_off and newest_kept and (second_of(rows[at]), at) > newest_kept:
            return False
        return result_of(gone[key]) == result_of(rows[at]) or same_market(gone[key], rows[at])

    return _paired(gone, matches, (result_of, _id_and_money, second_of, money_of, _id), may_be)


def _is_rewritten(
    gone: Mapping[int, TradeEntry], rows: Sequence[TradeEntry], corrected: Mapping[int, int], *, on_disk: bool
) -> bool:
    """With no row left as it was. One shared moment is too little: a log may be rotated between two such trades."""
    pairs = [(gone[key], rows[at]) for key, at in corrected.items()]
    shifts = {second_of(now) - was.closed_at for was, now in pairs}
    if len(gone) == 1:
        return on_disk and shifts == {timedelta()}
    alike = [was for was, now in pairs if was.closed_at == second_of(now) or money_of(was) == money_of(now)]
    (first, last), (began, ended) = _span(rows), _span(gone.values())
    if first < ended and began < last:
        return len({trade.closed_at for trade in alike}) > 1
    # The same profits all moved by a few hours are the same trades in another time zone.
    profits = [money_of(was) for was, now in pairs if money_of(was) == money_of(now)]
    return len(profits) == len(gone) and len({*profits}) > 1 and len(shifts) == 1 and abs(min(shifts)) <= LARGEST_SHIFT


def _span(trades: Iterable[TradeEntry]) -> tuple[datetime, datetime]:
    times = [*map(second_of, trades)]
    return min(times), max(times)


def _paired(
    gone: Mapping[int, TradeEntry],
    matches: Matches,
    clues: Sequence[_Clue],
    may_be: Callable[[int, int], bool],
) -> dict[int, int]:
    """Give each stored trade the first unmatched row that shares a clue with it, the surest clues first."""
    pairs: dict[int, int] = {}
    for clue in clues:
        taken = set(pairs.values())
        alike: defaultdict[object, deque[int]] = defaultdict(deque)
        for at in matches.unmatched:
            if at not in taken and (value := clue(matches.rows[at])) is not None:
                alike[value].append(at)
        for key, trade in gone.items():
            candidates = deque() if key in pairs else alike[clue(trade)]
            if (row := next((at for at in islice(candidates, _MOST_TRIED) if may_be(key, at)), None)) is not None:
                pairs[key] = row
                candidates.remove(row)
    return pairs


def _id(trade: TradeEntry) -> object:
    return trade.external_id


def _id_and_money(trade: TradeEntry) -> object:
    return trade.external_id and (trade.external_id, money_of(trade))
