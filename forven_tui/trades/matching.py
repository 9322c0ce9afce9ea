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
from functools import lru_cache

from forven_tui.trades.rules import BOT_ID_PREFIX, TradeEntry

#: How far a time zone or rounding can have moved a closing time.
LARGEST_SHIFT = timedelta(hours=15)


@dataclass(slots=True)
class Matches:
    """A file's trades, and the stored ones that they are."""

    rows: list[TradeEntry]
    #: Rows that a later one of the same file replaced with another profit.
    overruled: int = 0
    #: By a row's position, the id of its stored trade.
    keys: dict[int, int] = field(default_factory=dict)
    #: What stored trades, by their id, should now say.
    changed: dict[int, TradeEntry] = field(default_factory=dict)

    @property
    def unmatched(self) -> list[int]:
        return [at for at in range(len(self.rows)) if at not in self.keys]

    @property
    def new(self) -> list[TradeEntry]:
        return [self.rows[at] for at in self.unmatched]

    def found(self, at: int, key: int, stored: TradeEntry) -> None:
        """The newer word wins, but silence erases nothing."""
        arrived, self.keys[at] = self.rows[at], key
        merged = replace(
            stored,
            closed_at=second_of(arrived),
            pnl=stored.pnl if money_of(stored) == money_of(arrived) else arrived.pnl,
            external_id=stored.external_id if is_bots(stored) else arrived.external_id or stored.external_id,
            equity_return=_equity_return(stored, arrived),
            domain=arrived.domain or stored.domain,
            asset=arrived.asset or stored.asset,
            gain=stored.gain if arrived.gain is None else arrived.gain,
        )
        if merged != stored:
            self.changed[key] = merged


def match_trades(
    arrived: Sequence[TradeEntry], stored: dict[int, TradeEntry], *, ids_are_global: bool = False
) -> Matches:
    """Compare one strategy's trades in a file with its stored ones of the same kind."""
    matches = Matches(*_without_repeated_ids(arrived))
    taken: set[int] = set()
    by_id: defaultdict[str | None, list[int]] = defaultdict(list)
    for key, trade in stored.items():
        by_id[trade.external_id].append(key)

    for at, entry in enumerate(matches.rows):
        namesakes = by_id.get(entry.external_id, ()) if entry.external_id else ()
        same = next((k for k in namesakes if k not in taken and (ids_are_global or _same(stored[k], entry))), None)
        if same is not None:
            taken.add(same)
            matches.found(at, same, stored[same])

    by_result: defaultdict[tuple[datetime, float], list[int]] = defaultdict(list)
    for key in reversed(stored):
        if key not in taken:
            by_result[result_of(stored[key])].append(key)
    for at in matches.unmatched:
        entry = matches.rows[at]
        equals = by_result.get(result_of(entry), [])
        fitting = next((i for i in reversed(range(len(equals))) if _fits(stored[equals[i]], entry)), None)
        if fitting is not None:
            key = equals.pop(fitting)
            matches.found(at, key, stored[key])
    return matches


def _equity_return(stored: TradeEntry, arrived: TradeEntry) -> float | None:
    """Drawdown is read from the return, so a profit that is corrected alone must move it too."""
    if arrived.equity_return is not None:
        return arrived.equity_return
    # What passed for a return on the account has turned out to be one on the stake.
    if arrived.gain is not None and arrived.gain == stored.equity_return:
        return None
    if money_of(stored) == money_of(arrived):
        return stored.equity_return
    if not (stored.equity_return and money_of(stored)):
        return None
    return stored.equity_return * arrived.pnl / stored.pnl


def _without_repeated_ids(entries: Iterable[TradeEntry]) -> tuple[list[TradeEntry], int]:
    """A row that repeats an earlier one's id and closing time replaces it. Also how often that changed a profit."""
    kept: dict[object, TradeEntry] = {}
    overruled = 0
    for position, entry in enumerate(entries):
        identity = (entry.external_id, second_of(entry), entry.domain, entry.asset)
        overruled += identity in kept and money_of(kept[identity]) != money_of(entry)
        kept[identity if entry.external_id else position] = entry
    return list(kept.values()), overruled


def _same(stored: TradeEntry, arrived: TradeEntry) -> bool:
    """Of two trades with the same id."""
    apart = abs(second_of(stored) - second_of(arrived))
    alike = not apart or (apart <= LARGEST_SHIFT and money_of(stored) == money_of(arrived))
    return alike and same_market(stored, arrived)


def _fits(stored: TradeEntry, arrived: TradeEntry) -> bool:
    """Of two trades with the same time and profit. A bot's database and its export spell their ids differently."""
    told_apart = stored.external_id and arrived.external_id and is_bots(stored) == is_bots(arrived)
    return not told_apart and same_market(stored, arrived)


def is_bots(trade: TradeEntry) -> bool:
    return (trade.external_id or "").startswith(BOT_ID_PREFIX)


def same_market(one: TradeEntry, other: TradeEntry) -> bool:
    pairs = ((one.domain, other.domain), (asset_key(one.asset), asset_key(other.asset)))
    return all(not a or not b or a.casefold() == b.casefold() for a, b in pairs)


@lru_cache(maxsize=4096)
def asset_key(asset: str | None) -> str:
    """`BTC/USDT` and `btcusdt` are one market."""
    return "".join(filter(str.isalnum, asset or "")).casefold()


def result_of(trade: TradeEntry) -> tuple[datetime, float]:
    return second_of(trade), money_of(trade)


def second_of(trade: TradeEntry) -> datetime:
    moment = trade.closed_at
    return moment.replace(microsecond=0) if moment.microsecond else moment


def money_of(trade: TradeEntry) -> float:
    return round(trade.pnl, 8)
