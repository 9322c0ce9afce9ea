"""The backtest runs that the lab has stored."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Actor
from forven_tui.core.text import name_key, storable
from forven_tui.evidence.store import declare_trials
from forven_tui.hypotheses.store import open_hypothesis_id
from forven_tui.runs.dates import check_dates
from forven_tui.runs.records import LONGEST_NOTE, Run, RunDetail, RunLabels
from forven_tui.runs.series import RunSeries
from forven_tui.runs.store import run_detail, run_listing, runs_by_id, series_of_run
from forven_tui.runs.writer import RunWriter

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.learning.report import LearningReport

MOST_DECLARED = 10**9


class Runs:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._database = lab.store.own
        self.listing: Listing[Run] = run_listing(self._database, lab.clock)

    def get(self, run_id: int) -> Run:
        return self._all_of([run_id])[0]

    def by_id(self, ids: Iterable[int]) -> dict[int, Run]:
        """Those that exist."""
        return runs_by_id(self._database, ids)

    def series(self, run_id: int) -> RunSeries:
        return series_of_run(self._database, run_id)

    def detail(self, run_id: int) -> RunDetail:
        detail = run_detail(self._database, run_id)
        if detail is None:
            raise _missing(run_id)
        return detail

    def hypothesis_of(self, pattern: str) -> str | None:
        """The id of a pattern's open hypothesis. None once it is a skill."""
        return open_hypothesis_id(self._database, pattern)

    def set_note(self, run_id: int, note: str, actor: Actor, *, seen: str | None = None) -> Run:
        """`seen` is the note that the operator started from. An empty note removes it."""
        self._lab.require_operator(actor, "change a stored run")
        note = storable(note).strip()
        if len(note) > LONGEST_NOTE:
            raise InvalidInputError(f"A note takes at most {LONGEST_NOTE:,} characters; this has {len(note):,}.")
        with self._lab.store.write() as transaction:
            current = self.get(run_id).note
            if seen is not None and current not in (seen, note):
                raise ConflictError(
                    f"The note on run {run_id} was changed meanwhile, to {current[:200]!r}. Save again to replace it."
                )
            RunWriter(transaction).set_note(run_id, note)
            return self.get(run_id)

    def set_excluded(self, ids: Sequence[int], excluded: bool, actor: Actor) -> LearningReport:
        """Take runs out of all evidence, or put them back, and score again what they bear on."""
        return self._change(ids, actor, lambda writer, run_id: writer.set_excluded(run_id, excluded))

    def label(self, ids: Sequence[int], labels: RunLabels, actor: Actor) -> LearningReport:
        """Unlike on import, these stand over what the files say. An empty one gives the files' back."""
        given = labels.given()
        check_dates(given, self._lab.clock())
        return self._change(ids, actor, lambda writer, run_id: writer.set_labels(run_id, given))

    def declare_trials(self, strategy: str, count: int, actor: Actor) -> LearningReport:
        """Say how many trials of a strategy were run and never imported, in place of any earlier number."""
        self._lab.require_operator(actor, "declare trials")
        if not 0 <= count <= MOST_DECLARED:
            raise InvalidInputError(f"The number of trials must be from 0 to {MOST_DECLARED:,}.")
        self._lab.review.refresh()
        name = name_key(self._lab.review.get(strategy).strategy)
        with self._lab.store.write() as transaction:
            declare_trials(transaction.db, name, count)
        return self._lab.judge_runs()

    def _change(self, ids: Sequence[int], actor: Actor, change: Callable[[RunWriter, int], object]) -> LearningReport:
        self._lab.require_operator(actor, "change a stored run")
        with self._lab.store.write() as transaction:
            writer = RunWriter(transaction)
            for run in self._all_of(ids):
                change(writer, run.id)
            self._lab.strategies.reassess_runs(ids)
        return self._lab.judge_runs()

    def _all_of(self, ids: Sequence[int]) -> list[Run]:
        runs = self.by_id(ids)
        for run_id in ids:
            if run_id not in runs:
                raise _missing(run_id)
        return [*runs.values()]


def _missing(run_id: int) -> NotFoundError:
    return NotFoundError(f"No run {run_id}. See: forven-tui runs list")
