"""Brings our copy up to date: the figures, then the curves that matter most, then the verdicts."""

from collections.abc import Callable, Sequence
from pathlib import Path

from forven_tui.core import kv
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.evidence.family_store import mark_waiting
from forven_tui.forven.api import ForvenApi
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.mirror import store as rows
from forven_tui.mirror.copying import copy_figures
from forven_tui.mirror.fetching import Fetcher
from forven_tui.mirror.records import BASIS_KEY, MARKS_KEY, Basis
from forven_tui.mirror.reviews import review_all


def catch_up(
    store: Store,
    rules: LearningSettings,
    folders: Sequence[Path],
    api: ForvenApi,
    signature: str,
    progress: Callable[[Progress], None],
) -> Basis:
    """`signature` was taken beforehand, so that what changes meanwhile is seen next time. It can resume at any step."""
    awaited, traded = rows.awaiting_approval(store.source), rows.traders(store)
    marks, earlier = (
        rows.marks_of(store, traded.union(awaited, rows.holding(store.own))),
        kv.read_object(store.own, MARKS_KEY),
    )
    unfinished = copy_figures(store, progress)
    if changed := [each for each in {*marks, *earlier} if marks.get(each) != earlier.get(each)]:
        with store.write():
            mark_waiting(store.own, {family for _, family in rows.filed(store.own, changed).values()})
    fetcher, tried = Fetcher(store, folders, api), set[int]()

    def fetch_wanted() -> bool:
        wanted = [each for each in rows.bare_runs(store.own, awaited, traded) if each not in tried]
        tried.update(wanted)
        return fetcher.fetch(wanted, progress)

    fetch_wanted()
    review_all(store, rules, progress)
    # A strategy that holds on its stated figures may not once the market's share is taken out.
    while fetch_wanted():
        review_all(store, rules, progress)
    basis = Basis("" if fetcher.is_early else signature, unfinished, fetcher.has_questions)
    if (basis._asdict(), marks) != (kv.read_value(store.own, BASIS_KEY), earlier):
        with store.write() as transaction:
            kv.write_value(transaction, BASIS_KEY, basis)
            kv.write_value(transaction, MARKS_KEY, marks)
    return basis
