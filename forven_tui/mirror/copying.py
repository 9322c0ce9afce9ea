"""Copies the figures of Forven's backtests into our runs, and notes which it has trashed or erased."""

from array import array
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from forven_tui.core.status import Progress
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import parse_time
from forven_tui.evidence.family_store import mark_waiting, sort_runs
from forven_tui.mirror import store as rows
from forven_tui.mirror.records import Result
from forven_tui.mirror.rules import Reading, filed_as, read_result
from forven_tui.runs.writer import RunWriter

#: At 8 kB each, few enough to hold at once, and for other writers to wait on.
_BATCH = 200
_COMPARED_AT_ONCE = 25_000


def copy_figures(store: Store, progress: Callable[[Progress], None]) -> dict[str, int]:
    """Returns `Basis.unfinished`."""
    trashed = rows.trashed_places(store.source)
    changed, gone = _differences(store, trashed)
    unfinished: dict[str, int] = {}
    for at in range(0, len(changed), _BATCH):
        progress(Progress("Reading runs", at, len(changed)))
        results = rows.results_at(store.source, changed[at : at + _BATCH])
        readings = {each.place: read_result(each) for each in results}
        unfinished |= {str(each.place): each.length for each in results if readings[each.place].is_unfinished}
        with store.write() as transaction:
            new = rows.move_known(store.own, [each for each in results if str(each.place) not in unfinished], trashed)
            _add(transaction, [(each, readings[each.place]) for each in new], trashed)
    if gone:
        with store.write():
            rows.mark_erased(store.own, gone)
    return unfinished


def _differences(store: Store, trashed: Collection[int]) -> tuple[Sequence[int], list[str]]:
    """The places of the rows that are new or stand otherwise than we saw them, and the stamps of those that went."""
    changed, gone = array("q"), list[str]()
    shares = rows.known_count(store.own) // _COMPARED_AT_ONCE + 1
    for share in range(shares):
        known = {f"{place} {at}": was for place, at, was in rows.known_places(store.own, share, shares)}
        there = rows.places(store.source, share, shares)
        changed.extend(place for place, at in there if known.pop(f"{place} {at}", None) != (place in trashed))
        gone += known
    return array("q", sorted(changed)), gone


def _add(transaction: Transaction, new: Sequence[tuple[Result, Reading]], trashed: Collection[int]) -> None:
    own = transaction.db
    telling = {result.strategy_id: result for result, reading in new if reading.figures or reading.optimised}
    names = rows.filed(own, telling)
    settings = rows.settings_of(transaction.store.source, unfiled := telling.keys() - names.keys())
    names |= {each: filed_as(telling[each], settings.get(each)) for each in unfiled}
    rows.file_strategies(own, names)
    runs = {}
    for result, reading in new:
        if reading.figures:
            name, family = names[result.strategy_id]
            figures = replace(reading.figures, strategy=name, family=family)
            runs[result.place] = f"forven:{result.result_id}", parse_time(result.created_at), figures
        elif reading.optimised:
            rows.note_optimised(own, result.strategy_id, reading.optimised)
            mark_waiting(own, [names[result.strategy_id][1]])
    run_ids = dict(zip(runs, RunWriter(transaction).add_each(runs.values()), strict=True))
    rows.add_results(
        own,
        (
            {name: getattr(result, name) for name in ("result_id", "created_at", "place", "strategy_id")}
            | {name: getattr(reading, name) for name in ("whole_start", "in_sample_sharpe", "in_sample_trades")}
            | {"leverage": reading.leverage, "trashed": result.place in trashed, "run_id": run_ids.get(result.place)}
            for result, reading in new
        ),
    )
    sort_runs(transaction)
