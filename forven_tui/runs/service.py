"""Reads stored runs, and lets the operator annotate, relabel and exclude them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store
from forven_tui.core.text import storable
from forven_tui.hypotheses.rules import SupportingBacktest, market_of
from forven_tui.hypotheses.store import open_hypothesis_id
from forven_tui.runs.records import LONGEST_NOTE, Run, RunDetail, RunLabels
from forven_tui.runs.rules import check_dates
from forven_tui.runs.store import run_detail, run_listing, runs_by_id
from forven_tui.runs.writer import RunWriter


class Runs:
    """After excluding or labelling runs, as after an import, `Lab.judge_runs` scores again what they bear on."""

    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        reassess_strategies: Callable[[Sequence[int]], None],
        complete: Callable[[Run], str] | None = None,
    ) -> None:
        """`complete` has the series of a run of Forven's fetched, and says why there are none yet."""
        self._complete = complete
        self._store = store
        self._database = store.own
        self._permissions = permissions
        self._reassess_strategies = reassess_strategies
        self.listing: Listing[Run] = run_listing(self._database, store.clock)

    def get(self, run_id: int) -> Run:
        return self._all_of([run_id])[0]

    def by_id(self, ids: Iterable[int]) -> dict[int, Run]:
        """Those that exist."""
        return runs_by_id(self._database, ids)

    def as_support(self, ids: Sequence[str]) -> dict[str, SupportingBacktest]:
        """Those that exist, under the ids that a hypothesis's file gives."""
        runs = self.by_id(int(each) for each in ids if each.isascii() and each.isdigit() and len(each) < 19)
        return {
            str(run.id): SupportingBacktest(
                str(run.id),
                run.name,
                market_of(run.asset, run.timeframe),
                run.effective_sharpe,
                run.trades,
                run.max_drawdown,
                run.recorded_at,
            )
            for run in runs.values()
        }

    def detail(self, run_id: int) -> RunDetail:
        lack = self._complete(self.get(run_id)) if self._complete else ""
        detail = run_detail(self._database, run_id)
        if detail is None:
            raise _missing(run_id)
        return detail if detail.series.equity else replace(detail, lack=lack)

    def hypothesis_of(self, pattern: str) -> str | None:
        """The id of a pattern's open hypothesis. None once it is a skill."""
        return open_hypothesis_id(self._database, pattern)

    def set_note(self, run_id: int, note: str, actor: Actor, *, seen: str | None = None) -> Run:
        """`seen` is the note that the operator started from. An empty note removes it."""
        self._permissions.require_operator(actor, "change a stored run", Action.ANNOTATE)
        note = storable(note).strip()
        if len(note) > LONGEST_NOTE:
            raise InvalidInputError(f"A note takes at most {LONGEST_NOTE:,} characters; this has {len(note):,}.")
        with self._store.write() as transaction:
            current = self.get(run_id).note
            if seen is not None and current not in (seen, note):
                raise ConflictError(
                    f"The note on run {run_id} was changed meanwhile, to {current[:200]!r}. Save again to replace it."
                )
            RunWriter(transaction).set_note(run_id, note)
            return self.get(run_id)

    def set_excluded(self, ids: Sequence[int], excluded: bool, actor: Actor) -> None:
        """Take runs out of all evidence, or put them back."""
        self._permissions.require_operator(actor, "change a stored run", Action.ANNOTATE)
        self._change(ids, lambda writer, run_id: writer.set_excluded(run_id, excluded))

    def label(self, ids: Sequence[int], labels: RunLabels, actor: Actor) -> None:
        """Unlike on import, these stand over what the files say. An empty one gives the files' back."""
        self._permissions.require_operator(actor, "change a stored run")
        given = labels.given()
        check_dates(given, self._store.clock())
        self._change(ids, lambda writer, run_id: writer.set_labels(run_id, given))

    def _change(self, ids: Sequence[int], change: Callable[[RunWriter, int], object]) -> None:
        with self._store.write() as transaction:
            writer = RunWriter(transaction)
            for run in self._all_of(ids):
                change(writer, run.id)
            self._reassess_strategies(ids)

    def _all_of(self, ids: Sequence[int]) -> list[Run]:
        runs = self.by_id(ids)
        for run_id in ids:
            if run_id not in runs:
                raise _missing(run_id)
        return [*runs.values()]


def _missing(run_id: int) -> NotFoundError:
    return NotFoundError(f"No run {run_id}. See: forven-tui runs list")
