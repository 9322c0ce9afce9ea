"""Recognising a trade that is already stored, however often and in whatever file it arrives.

Trades are compared within one strategy and kind. Two with the same id are the same trade if they
also share their closing time (the profit was corrected) or their profit (the time was rounded or
shifted): an id alone is not enough, since many exports count from 1 again. Where one has no id,
time and profit decide, and each stored trade answers for only one row of a file, so that two
equal rows in a file are two trades.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from forven_tui.domain.trades import TradeEntry

#: How far a time zone or rounding can have moved a closing time.
LARGEST_SHIFT = timedelta(hours=15)


@dataclass(slots=True)
class Matches:
    """A file's trades, sorted into those to store and those already there."""

    new: list[TradeEntry] = field(default_factory=list)
    #: What stored trades, by their id, should now say.
    changed: dict[int, TradeEntry] = field(default_factory=dict)
    known: int = 0
    #: New trades whose id a different trade already has.
    reused_ids: int = 0
    #: Rows that a later one of the same file replaced with another profit.
    overruled: int = 0

    def found(self, key: int, stored: TradeEntry, arrived: TradeEntry) -> None:
        """The newer word wins, but silence erases nothing."""
        merged = replace(
            stored,
            closed_at=_second(arrived),
            pnl=stored.pnl if _money(stored) == _money(arrived) else arrived.pnl,
            external_id=arrived.external_id or stored.external_id,
            equity_return=_equity_return(stored, arrived),
            domain=arrived.domain or stored.domain,
            asset=arrived.asset or stored.asset,
            gain=stored.gain if arrived.gain is None else arrived.gain,
        )
        if merged == stored:
            self.known += 1
        else:
            self.changed[key] = merged


def match_trades(arrived: Sequence[TradeEntry], stored: dict[int, TradeEntry]) -> Matches:
    """Compare one strategy's trades in a file with its stored ones of the same kind."""
    matches = Matches()
    distinct, matches.overruled = _without_repeated_ids(arrived)
    matches.known = len(arrived) - len(distinct)
    taken: set[int] = set()
    by_id: defaultdict[str | None, list[int]] = defaultdict(list)
    for key, trade in stored.items():
        by_id[trade.external_id].append(key)

    unmatched = []
    for entry in distinct:
        namesakes = by_id.get(entry.external_id, ()) if entry.external_id else ()
        same = next((k for k in namesakes if k not in taken and _same(stored[k], entry)), None)
        if same is None:
            unmatched.append(entry)
        else:
            taken.add(same)
            matches.found(same, stored[same], entry)

    by_result: defaultdict[tuple[datetime, float], list[int]] = defaultdict(list)
    for key in reversed(stored):
        if key not in taken:
            by_result[_second(stored[key]), _money(stored[key])].append(key)
    for entry in unmatched:
        equals = by_result.get((_second(entry), _money(entry)), [])
        at = next((i for i in reversed(range(len(equals))) if _fits(stored[equals[i]], entry)), None)
        if at is None:
            matches.new.append(entry)
            matches.reused_ids += bool(entry.external_id and entry.external_id in by_id)
        else:
            key = equals.pop(at)
            matches.found(key, stored[key], entry)
    return matches


def _equity_return(stored: TradeEntry, arrived: TradeEntry) -> float | None:
    """Drawdown is read from the return, so a profit that is corrected alone must move it too."""
    if arrived.equity_return is not None:
        return arrived.equity_return
    if _money(stored) == _money(arrived):
        return stored.equity_return
    if not (stored.equity_return and _money(stored)):
        return None
    return stored.equity_return * arrived.pnl / stored.pnl


def _without_repeated_ids(entries: Iterable[TradeEntry]) -> tuple[list[TradeEntry], int]:
    """A row that repeats an earlier one's id and closing time replaces it. Also how often that changed a profit."""
    kept: dict[object, TradeEntry] = {}
    overruled = 0
    for position, entry in enumerate(entries):
        identity = (entry.external_id, _second(entry), entry.domain, entry.asset)
        overruled += identity in kept and _money(kept[identity]) != _money(entry)
        kept[identity if entry.external_id else position] = entry
    return list(kept.values()), overruled


def _same(stored: TradeEntry, arrived: TradeEntry) -> bool:
    """Of two trades with the same id."""
    apart = abs(_second(stored) - _second(arrived))
    alike = not apart or (apart <= LARGEST_SHIFT and _money(stored) == _money(arrived))
    return alike and _same_market(stored, arrived)


def _fits(stored: TradeEntry, arrived: TradeEntry) -> bool:
    """Of two trades with the same time and profit."""
    return not (stored.external_id and arrived.external_id) and _same_market(stored, arrived)


def _same_market(one: TradeEntry, other: TradeEntry) -> bool:
    pairs = ((one.domain, other.domain), (one.asset, other.asset))
    return all(not a or not b or a.casefold() == b.casefold() for a, b in pairs)


def _second(trade: TradeEntry) -> datetime:
    moment = trade.closed_at
    return moment.replace(microsecond=0) if moment.microsecond else moment


def _money(trade: TradeEntry) -> float:
    return round(trade.pnl, 8)
