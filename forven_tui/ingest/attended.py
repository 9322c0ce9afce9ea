"""Imports that an operator asks for and can be asked about. They run in a child process, which leaves keys quick."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial

from forven_tui.core.child import Child, Tell
from forven_tui.core.errors import UnavailableError
from forven_tui.core.permissions import Action, Permissions
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.ingest import store
from forven_tui.ingest.outcome import CUT_SHORT, Occasion, Outcome, Waiting
from forven_tui.ingest.store import SHAPE, SIGNATURE
from forven_tui.runs.questions import HOLDS, NOTHING, Answers
from forven_tui.runs.store import forget_choices

#: It must survive pickling.
ImportJob = Callable[[Occasion, Sequence[str], Tell], Outcome]


class Imports:
    """`begin` or `answer` records what is wanted, so that quitting loses none of it, and `run` then does it."""

    def __init__(
        self,
        lab_store: Store,
        permissions: Permissions,
        job: ImportJob,
        show: Callable[[Progress | None], None],
        is_watch_busy: Callable[[], bool],
    ) -> None:
        self._is_watch_busy = is_watch_busy
        self._store, self._permissions, self._job, self._show = lab_store, permissions, job, show
        self._child: Child[Outcome] | None = None
        #: The paths that are being imported, or are about to be.
        self._under_way: set[str] = set()
        self.reading: Sequence[str] = ()
        self._was_stopped = False
        self.progress: Progress | None = None
        #: Of the latest import, with what answers have added to it.
        self.last: Outcome | None = None

    @property
    def running(self) -> bool:
        return self.progress is not None

    def waiting(self) -> list[Waiting]:
        """The files that failed or wait for an answer, by hand or watched, and imports that were cut short."""
        if self._store.attached:
            return []
        found = (each for each in store.waiting(self._store.own) if not (each.is_partial and self._is_watch_busy()))
        return [each for each in found if each.path not in self._under_way and each.matters]

    def begin(self, path: str) -> None:
        self._permissions.require(Action.CHANGE)
        with self._store.write() as transaction:
            if not any(each.path == path and each.is_partial for each in store.waiting(transaction.db)):
                store.set_waiting(transaction, [Waiting(path, CUT_SHORT)])
            store.set_answers(transaction, {path: store.answers(transaction.db).get(path, {})})
            self._under_way.add(path)

    def answer(self, paths: Sequence[str], answers: Answers | None, shape: str = "") -> None:
        """None takes back all that was said of these files, and of their headings."""
        self._permissions.require(Action.CHANGE)
        with self._store.write() as transaction:
            known = store.answers(transaction.db)
            for path in paths:
                earlier = known.get(path, {})
                if answers is None:
                    forget_choices(transaction, path, earlier.get(SHAPE, ""))
                known[path] = {} if answers is None else {**earlier, **answers, SHAPE: shape or earlier.get(SHAPE, "")}
            store.set_answers(transaction, {path: known[path] for path in paths})
            store.set_waiting(transaction, (Waiting(path, CUT_SHORT) for path in paths))
            self._under_way.update(paths)

    def leave_out(self, paths: Sequence[str]) -> None:
        """Until they change, or are imported by their own names."""
        from forven_tui.importers.folders import find_files

        self._permissions.require(Action.CHANGE)
        files = find_files(filter(os.path.isfile, paths), avoiding=self._store.skills_folder)
        with self._store.write() as transaction:
            store.set_answers(transaction, {each.path: {HOLDS: NOTHING, SIGNATURE: each.signature} for each in files})
            store.set_waiting(transaction, (), instead_of=paths)

    def run(self, paths: Sequence[str], occasion: Occasion) -> Outcome | None:
        """None if it is given up. It waits for the child, so call it from one thread that has nothing else to do."""
        try:
            self.reading, self._was_stopped = paths, False
            self._under_way.update(paths)
            self._tell(Progress("Importing", 0, 0))
            self._child = Child(partial(self._job, occasion, paths), self._tell, niceness=10)
            outcome = self._child.result()
        except UnavailableError:
            if self._was_stopped:
                return None
            raise
        finally:
            self._under_way.difference_update(paths)
            self.reading = ()
            self._tell(None)
        if occasion is Occasion.ANSWERED and self.last:
            self.last.include(outcome, paths)
        else:
            self.last = outcome
        return self.last

    def give_up(self) -> None:
        """Stop. It is offered again only if a part of it is stored, which stays."""
        paths, self._was_stopped = self.reading, True
        self.stop()
        with self._store.write() as transaction:
            waiting = store.waiting(transaction.db)
            untouched = {each.path for each in waiting if each.why == CUT_SHORT and not each.is_partial}
            store.set_waiting(transaction, (), instead_of=untouched.intersection(paths))

    def accept_as_whole(self, paths: Sequence[str]) -> None:
        """What is stored of these partial imports is all that there will be."""
        self._permissions.require(Action.CHANGE)
        with self._store.write() as transaction:
            store.set_waiting(transaction, (), instead_of=paths)

    def stop(self) -> None:
        if child := self._child:
            child.stop()

    def _tell(self, progress: Progress | None) -> None:
        self.progress = progress
        self._show(progress)
