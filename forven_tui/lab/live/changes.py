"""The thread that notices changes: to files, to either database, and to whether the lab can be written."""

import os
import time

from forven_tui.core.database import Database
from forven_tui.core.health import writing_trouble
from forven_tui.core.status import Topic
from forven_tui.lab.lab import Lab
from forven_tui.lab.live.files import FileFollower
from forven_tui.lab.live.state import LiveState
from forven_tui.lab.opening import return_home
from forven_tui.risk import store as risk

_TURN_SECONDS = 0.2
_CHECK_SECONDS = 1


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


def follow_changes(lab: Lab, state: LiveState) -> None:
    store = lab.store
    files = FileFollower(store, state)
    databases = [_Commits(database, state) for database in dict.fromkeys((store.own, store.source))]
    check_at, risk_seen = 0.0, risk.fingerprint(lab.home)
    try:
        while not state.stopped.is_set():
            state.wake.clear()
            files.follow()
            for database in databases:
                database.follow()
            if (risk_now := risk.fingerprint(lab.home)) != risk_seen:
                risk_seen = risk_now
                state.tell(Topic.DATABASE)
            if time.monotonic() >= check_at:
                check_at = time.monotonic() + _CHECK_SECONDS
                with state.noticing("saved files"):
                    files.keep_watch()
                    for database in databases:
                        database.check_file()
                    if return_home(lab):
                        files.sweep_soon()
                    state.set_notice("writing", writing_trouble(store))
                    store.finish_files(0)
            state.wake.wait(_TURN_SECONDS)
    finally:
        files.stop()
        store.close()
