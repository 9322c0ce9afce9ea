"""The thread that notices changes: to files, to either database, and to whether the lab can be written."""

import os
import time
from collections.abc import Iterable, Mapping

from forven_tui.core.database import Database
from forven_tui.core.status import Progress, Topic
from forven_tui.core.store import Store
from forven_tui.core.watcher import ANYTHING, Watch
from forven_tui.hypotheses.store import SUFFIX, HypothesisFiles, is_hypothesis_id
from forven_tui.lab.live import READING, LiveState
from forven_tui.lab.opening import return_home
from forven_tui.risk import state_file
from forven_tui.skills.files import ARCHIVE, HYPOTHESES, archived_folder, is_skill_folder
from forven_tui.skills.index_store import SkillFiles
from forven_tui.skills.store import indexed_count
from forven_tui.skills.sweep import sweep

_TURN_SECONDS = 0.2
_CHECK_SECONDS = 1
#: The pause between sweeps, as a multiple of the CPU time that one takes.
_PAUSE_WITH_EVENTS, _PAUSE_WITHOUT = 400, 60
_SHORTEST_PAUSE_SECONDS = 1.0
#: How long a change that a sweep found may wait for its event.
_EVENT_PATIENCE_SECONDS = 1.0
_INDEX, _EVENTS, _FOLDER = "the index", "file events", "the skills folder"


def follow_changes(store: Store, environ: Mapping[str, str], state: LiveState) -> None:
    files = _FileFollower(store, state)
    databases = [_Commits(database, state) for database in dict.fromkeys((store.own, store.source))]
    check_at, risk_seen = 0.0, state_file.fingerprint(store.home)
    try:
        while not state.stopped.is_set():
            state.wake.clear()
            files.follow()
            for database in databases:
                database.follow()
            if (risk_now := state_file.fingerprint(store.home)) != risk_seen:
                risk_seen = risk_now
                state.tell(Topic.DATABASE)
            if time.monotonic() >= check_at:
                check_at = time.monotonic() + _CHECK_SECONDS
                with state.noticing("saved files"):
                    files.keep_watch()
                    for database in databases:
                        database.check_file()
                    if return_home(store, environ):
                        files.sweep_soon()
                    state.set_notice("writing", store.writing_trouble())
                    store.finish_files(0)
            state.wake.wait(_TURN_SECONDS)
    finally:
        files.stop()
        store.close()


class _Commits:
    """Notices commits by any other connection, and a file put in the database's place."""

    def __init__(self, database: Database, state: LiveState) -> None:
        self._database, self._state = database, state
        self._version: int | None = None
        self._file = self._identity()

    def follow(self) -> None:
        known, self._version = self._version, None
        with self._state.noticing(self._database.path.name):
            self._version = self._database.data_version
        if self._version != known:
            if self._database.read_only:
                self._database.forget_schema()
            self._state.tell(Topic.DATABASE)

    def check_file(self) -> None:
        if (file := self._identity()) != self._file:
            self._file, self._version = file, -1
            self._database.reconnect()

    def _identity(self) -> tuple[object, ...]:
        path = self._database.path
        try:
            inode = path.stat().st_ino
        except OSError:
            return ()
        writable = os.access(path, os.W_OK), os.access(path.parent, os.W_OK)
        # Where side files cannot be made, the database was opened as a still copy; one appearing ends that.
        return inode, writable, writable[1] or os.path.exists(f"{path}-wal")


class _FileFollower:
    """Keeps the index in step with the files: at once on an event, and by a slow sweep for what sends none."""

    def __init__(self, store: Store, state: LiveState) -> None:
        self._store, self._state = store, state
        self._skills, self._hypotheses = SkillFiles(store), HypothesisFiles(store)
        self._watch = Watch(store.skills_folder, state.wake)
        self._unsettled: set[str] = set()
        self._swept_at = self._cost = self._event_at = self._retry_at = 0.0
        self._sweep_wanted = True
        #: When a sweep found a change that no event had announced.
        self._unannounced_at: float | None = None
        self._size = 0
        self._folder_was_there = False

    def follow(self) -> None:
        if self._is_indexed_elsewhere():
            return
        now, paths = time.monotonic(), self._watch.take()
        if paths - {ANYTHING}:
            self._event_at, self._unannounced_at = now, None
        self._sweep_wanted |= not paths.isdisjoint((ANYTHING, ARCHIVE, HYPOTHESES))
        self._unsettled |= paths
        pause = self._cost * (_PAUSE_WITH_EVENTS if self._state.watching == "live" else _PAUSE_WITHOUT)
        due = now - self._swept_at >= max(_SHORTEST_PAUSE_SECONDS, pause)
        if now < self._retry_at or not (due or self._sweep_wanted or self._unsettled):
            return
        with self._state.noticing(_INDEX):
            if due or self._sweep_wanted:
                self._sweep_all()
            else:
                self._sweep(*_keys(self._unsettled))
        self._state.set_progress(_INDEX, None)
        if self._state.has_notice(_INDEX):
            self._retry_at, self._sweep_wanted = time.monotonic() + max(1, self._cost * 10), True

    def keep_watch(self) -> None:
        if self._state.first_index:
            return
        watch, state, folder = self._watch, self._state, self._store.skills_folder
        watch.keep(self._size)
        is_there = folder.is_dir()
        self._folder_was_there |= is_there
        gone = self._folder_was_there and not is_there
        state.set_notice(
            _FOLDER, f"{folder.name}/ is missing. Its skills show again when it is back." if gone else None
        )
        silent = self._unannounced_at is not None and time.monotonic() - self._unannounced_at > _EVENT_PATIENCE_SECONDS
        cause = watch.failure or ("a change came without one" if silent else None)
        state.set_notice(_EVENTS, f"No file events, so changes show late: {cause}." if cause and is_there else None)
        if cause or not is_there:
            state.set_watching("polling")
        elif watch.in_place:
            state.set_watching("live")

    def sweep_soon(self) -> None:
        self._sweep_wanted = True

    def stop(self) -> None:
        self._watch.stop()

    def _is_indexed_elsewhere(self) -> bool:
        state = self._state
        if state.first_index:
            state.set_progress(_INDEX, progress := state.first_index.progress())
            if progress is None:
                state.tell(Topic.SKILLS)
                state.first_index.stop()
                state.first_index = None
        return state.first_index is not None

    def _sweep_all(self) -> None:
        started, routine = time.thread_time(), not self._sweep_wanted and not self._unsettled
        self._sweep_wanted = False
        changed = self._sweep(None, None)
        self._swept_at = time.monotonic()
        if not changed:
            self._cost = time.thread_time() - started
        elif routine and self._watch.in_place and self._swept_at - self._event_at > _EVENT_PATIENCE_SECONDS:
            self._unannounced_at = self._unannounced_at or self._swept_at
        if changed or not self._size:
            self._size = indexed_count(self._store.own, archived_too=True)

    def _sweep(self, folders: set[str] | None, ids: set[str] | None) -> bool:
        skills = sweep(self._store, self._skills, folders, patient=True, progress=self._show_progress)
        # Evidence files are not indexed, so any event in a skill's folder may have changed its detail.
        if skills.changed or (folders and folders - skills.unsettled):
            self._state.tell(Topic.SKILLS)
        hypotheses = sweep(self._store, self._hypotheses, ids, patient=True)
        if hypotheses.changed:
            self._state.tell(Topic.HYPOTHESES)
        self._unsettled = {*skills.unsettled, *(f"{HYPOTHESES}/{each}{SUFFIX}" for each in hypotheses.unsettled)}
        return skills.changed or hypotheses.changed

    def _show_progress(self, done: int, total: int) -> None:
        self._state.set_progress(_INDEX, Progress(READING, done, total))
        self._state.tell(Topic.SKILLS)


def _keys(paths: Iterable[str]) -> tuple[set[str], set[str]]:
    """The skill folders and the hypothesis ids that paths under the skills folder belong to."""
    folders, ids = set(), set()
    for first, second, *_ in (f"{path}/".split("/") for path in paths):
        if first == HYPOTHESES:
            if second.endswith(SUFFIX) and is_hypothesis_id(stem := second.removesuffix(SUFFIX)):
                ids.add(stem)
        elif first == ARCHIVE and second and is_skill_folder(second):
            folders.add(archived_folder(second))
        elif first and is_skill_folder(first):
            folders.add(first)
    return folders, ids
