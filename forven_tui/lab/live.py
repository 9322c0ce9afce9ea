"""The threads of a long-running process, and the status that they report.

One follows changes (`lab.changes`), one ticks the services once a second, and one probes Forven's API.
Another asks Forven about its strategies, since that can be slow.
"""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

from forven_tui.core.errors import LabError, StoreError, unless_unreadable
from forven_tui.core.places import short_path
from forven_tui.core.status import LabStatus, Mode, Progress, Topic
from forven_tui.core.store import Store
from forven_tui.risk.store import risk_state
from forven_tui.skills.files import is_skill_folder, names_in
from forven_tui.skills.store import indexed_count, is_empty

if TYPE_CHECKING:
    from forven_tui.approvals.service import Approvals
    from forven_tui.ingest.service import Ingest
    from forven_tui.lab.actions import Actions

READING = "Reading skills"

_PARTLY_IMPORTED = (
    "An import is unfinished, so verdicts lack trials and nothing can go live. "
    "Finish it from the Overview, or import the same path again."
)
_WORTH_A_PROCESS = 1000
_TICK_SECONDS = 1
_PROBE_SECONDS = 15
_EXPLAIN_SECONDS = 0.25
_STOP_PATIENCE_SECONDS = 2


class Live:
    def __init__(
        self,
        store: Store,
        *,
        follow_changes: Callable[[LiveState], None],
        ticks: Callable[[], Mapping[str, Callable[[], object]]],
        ingest: Callable[[], Ingest],
        actions: Actions,
        keep_explained: Callable[[], bool],
        on_close: Callable[[Callable[[], None]], None],
    ) -> None:
        self._store = store
        self._follow_changes = follow_changes
        self._ticks = ticks
        self._ingest = ingest
        self._actions = actions
        self._keep_explained = keep_explained
        self._on_close = on_close
        self._state = LiveState(lambda _: None)
        self._threads: list[threading.Thread] = []

    @property
    def watching(self) -> str:
        return self._state.watching

    @property
    def progress(self) -> Progress | None:
        # The first index runs before the threads that would report it.
        first_index = self._state.first_index
        return self._state.progress or (first_index.progress() if first_index else None)

    @property
    def notices(self) -> tuple[str, ...]:
        return self._state.notices

    def show_progress(self, source: str, progress: Progress | None) -> None:
        """Of work that is no tick's."""
        self._state.set_progress(source, progress)

    def prepare(self) -> None:
        """Begin what can run while the front end is still loading."""
        if first_index := FirstIndex.start_if_worthwhile(self._store):
            self._state.first_index = first_index
            self._on_close(first_index.stop)

    def start(self, on_change: Callable[[frozenset[Topic]], object], *, only_watch: bool = False) -> None:
        """`on_change` is called on a background thread, and must return quickly."""
        self.stop()
        first_index, self._state = self._state.first_index, LiveState(on_change)
        self._state.first_index = first_index
        self._on_close(self.stop)
        loops = {"changes": self._follow_changes}
        if not only_watch:
            loops["ticks"] = self._tick
            if self._actions.last_api_state is not None:
                loops |= {"probe": self._probe_api, "explain": self._explain}
        self._threads = [
            threading.Thread(target=loop, args=(self._state,), name=name, daemon=True) for name, loop in loops.items()
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """A tick under way gets a moment to finish. Each is a transaction, so cutting one short loses nothing."""
        self._state.stop()
        for thread in self._threads[:2]:
            if thread is not threading.current_thread():
                thread.join(_STOP_PATIENCE_SECONDS)
        self._threads = []

    def _tick(self, state: LiveState) -> None:
        """A tick that fails is tried again and stops no other. One may return its `Progress`."""
        while not state.stopped.wait(_TICK_SECONDS):
            for subject, tick in self._ticks().items():
                if state.stopped.is_set() or state.first_index:
                    break
                told = None
                with state.noticing(subject):
                    told = tick()
                    if subject == "settings" and told:
                        state.tell(Topic.DATABASE)
                    if subject == "ingest":
                        told = self._ingest().progress
                        state.set_notice("watched folders", " ".join(self._ingest().notices) or None)
                state.set_progress(subject, told if isinstance(told, Progress) else None)
        self._store.close()

    def _probe_api(self, state: LiveState) -> None:
        while not state.stopped.is_set():
            with state.noticing("Forven's API"):
                before = self._actions.last_api_state
                if self._actions.api_state() != before:
                    state.tell(Topic.STATUS)
            state.stopped.wait(_PROBE_SECONDS)
        self._store.close()

    def _explain(self, state: LiveState) -> None:
        while not state.stopped.wait(_EXPLAIN_SECONDS):
            with state.noticing("Forven's explanations"):
                if self._keep_explained():
                    state.tell(Topic.DATABASE)
        self._store.close()


class LiveState:
    """What the threads share, and how they tell the front end."""

    def __init__(self, on_change: Callable[[frozenset[Topic]], object]) -> None:
        self.stopped = threading.Event()
        #: Set when there is something to look at before the next turn is due.
        self.wake = threading.Event()
        self.watching = "starting"
        self.first_index: FirstIndex | None = None
        self._on_change = on_change
        self._notices: dict[str, str] = {}
        self._progress: dict[str, Progress] = {}

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._notices.copy().values()))

    @property
    def progress(self) -> Progress | None:
        return next(iter(self._progress.copy().values()), None)

    def stop(self) -> None:
        self.stopped.set()
        self.wake.set()

    def tell(self, *topics: Topic) -> None:
        if topics and not self.stopped.is_set():
            self._on_change(frozenset(topics))

    def set_watching(self, word: str) -> None:
        if word != self.watching:
            self.watching = word
            self.tell(Topic.STATUS)

    def set_notice(self, source: str, text: str | None) -> None:
        if self._notices.get(source) != text:
            if text is None:
                del self._notices[source]
            else:
                self._notices[source] = text
            self.tell(Topic.STATUS)

    def set_progress(self, source: str, progress: Progress | None) -> None:
        if self._progress.get(source) != progress:
            if progress is None:
                del self._progress[source]
            else:
                self._progress[source] = progress
            self.tell(Topic.STATUS)

    def has_notice(self, source: str) -> bool:
        return source in self._notices

    @contextmanager
    def noticing(self, source: str) -> Iterator[None]:
        """A failure becomes a notice, which the next success takes away. No failure ends the thread."""
        try:
            yield
        except LabError as error:
            self.set_notice(source, str(error))
        except Exception as error:
            self.set_notice(source, f"Background work on {source} failed: {type(error).__name__}: {error}")
        else:
            self.set_notice(source, None)


@dataclass(frozen=True)
class Status:
    _store: Store
    _mode: Mode
    _live: Live
    _actions: Actions
    _approvals: Approvals

    def read(self) -> LabStatus:
        """What cannot be read is None, with a notice that says why."""
        from forven_tui.runs.store import is_partly_imported  # Not before the first paint.

        notices = list(self._live.notices)
        risk = unless_unreadable(lambda: risk_state(self._store), notices.append)
        notices[:0] = risk.alarms if risk else []
        if not self._live.progress and unless_unreadable(lambda: is_partly_imported(self._store.own)):
            notices.append(_PARTLY_IMPORTED)
        is_known = risk and not risk.doubt and risk.kill_switch_enabled is not None
        return LabStatus(
            mode=self._mode,
            home=short_path(self._store.home),
            api=self._actions.last_api_state,
            kill_switch=risk.kill_switch_active or (False if is_known else None) if risk else None,
            paused=bool(risk and risk.paused),
            pending_approvals=unless_unreadable(self._approvals.pending_count, notices.append),
            regime=risk.regime if risk else None,
            watching=self._live.watching,
            progress=self._live.progress,
            notices=tuple(dict.fromkeys(notices)),
            disarmed=bool(risk and risk.kill_switch_enabled is False),
            daily_halt=bool(risk and risk.daily_loss_halt),
        )


class FirstIndex:
    """Indexes a large lab for the first time in a child process, beside the dashboard's own start.

    Whatever the child leaves undone, for any reason, the next sweep does.
    """

    def __init__(self, store: Store, skills: int) -> None:
        from forven_tui.core.child import Child

        self._database, self._skills = store.own, skills
        self._child = Child(partial(_index, store.opener()))

    @classmethod
    def start_if_worthwhile(cls, store: Store) -> Self | None:
        with suppress(StoreError, OSError):
            if is_empty(store.own):
                skills = sum(map(is_skill_folder, names_in(store.skills_folder)))
                return cls(store, skills) if skills >= _WORTH_A_PROCESS else None
        return None

    def progress(self) -> Progress | None:
        """None once every skill is in, or the child has ended."""
        with suppress(StoreError):
            done = indexed_count(self._database, archived_too=False)
            if self._child.running and done < self._skills:
                return Progress(READING, done, self._skills)
        return None

    def stop(self) -> None:
        self._child.stop()


def _index(open_store: Callable[[], Store], _tell: object) -> None:
    from forven_tui.skills.index_store import SkillFiles
    from forven_tui.skills.sweep import sweep

    gc.disable()
    with closing(open_store()) as store:
        sweep(store, SkillFiles(store))
