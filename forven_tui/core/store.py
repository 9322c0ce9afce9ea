"""A lab's two databases, and the write transaction: a fair lock between processes, SQLite's, and the file journal."""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from forven_tui.core import journal
from forven_tui.core.database import WRITE_PATIENCE_SECONDS, Database
from forven_tui.core.errors import StoreError
from forven_tui.core.files import writing_trouble
from forven_tui.core.journal import FileChanges
from forven_tui.core.places import SKILLS_FOLDER
from forven_tui.core.schema import READ_PATIENCE_SECONDS
from forven_tui.core.times import Clock, utc_now

_POLL_SECONDS = 0.002
#: The holder may have been suspended, so nobody waits on it for long.
_LONGEST_WAIT_SECONDS = 5


class Transaction:
    """Rows and files that change together or not at all."""

    def __init__(self, store: "Store") -> None:
        self.store = store
        self.db = store.own
        self.files = FileChanges(store.home)
        self.now = store.clock()
        self.callbacks: list[Callable[[], None]] = []

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Run something once all is committed and the lock is free; never, if it is rolled back."""
        self.callbacks.append(callback)


class Store:
    def __init__(self, home: Path, own: Database, forven: Database | None, clock: Clock) -> None:
        self.home = home
        self.skills_folder = home / SKILLS_FOLDER
        #: Ours, in both modes.
        self.own = own
        #: Where the lab's records are: Forven's database, read-only, or ours.
        self.source = forven or own
        self.attached = forven is not None
        self.clock = clock
        #: Why nothing but the index may be written, while `own` only stands in for a home that is read-only.
        self.refusal: str | None = None
        self._local = threading.local()
        # Threads queue here, since SQLite's own waiting is a sleep loop that starves some of them.
        self._turn = threading.Lock()

    def opener(self) -> Callable[[], "Store"]:
        """Opens the same databases again. It can be pickled, for a child process."""
        return partial(_reopen, self.home, self.own.path, self.source.path if self.attached else None, self.refusal)

    @contextmanager
    def write(self, patience: float = WRITE_PATIENCE_SECONDS, *, index_only: bool = False) -> Iterator[Transaction]:
        """Hold the lock between processes, and commit at the end. Nested, it is a savepoint."""
        if self.refusal and not index_only:
            raise StoreError(self.refusal)
        if outer := getattr(self._local, "transaction", None):
            with self._savepoint(outer):
                yield outer
            return
        with self._locked(patience):
            if journal.has_pending(self.own):
                journal.carry_out(self.own, self.home)
            transaction = self._local.transaction = Transaction(self)
            try:
                yield transaction
            finally:
                self._local.transaction = None
            if transaction.files:
                assert not self.attached, "nothing is ever written in a Forven home"
                transaction.files.record(self.own)
        if transaction.files:
            self.finish_files()
        for callback in transaction.callbacks:
            callback()

    @property
    def writing(self) -> bool:
        """Whether this thread is inside `write`."""
        return getattr(self._local, "transaction", None) is not None

    def finish_files(self, patience: float = WRITE_PATIENCE_SECONDS) -> None:
        """Carry out committed file changes: ours just now, or those that a crash interrupted."""
        if not self.writing and journal.has_pending(self.own):
            with self._locked(patience):
                journal.carry_out(self.own, self.home)

    def writing_trouble(self) -> str | None:
        """Why the next write would fail, as far as that shows without trying one."""
        places = [self.own.path, *([] if self.attached else [self.skills_folder])]
        return self.refusal or writing_trouble(self.own.path.parent, *places)

    def close(self) -> None:
        self.own.close()
        self.source.close()

    @contextmanager
    def _locked(self, patience: float) -> Iterator[None]:
        own = self.own
        assert not own.in_transaction(), "a write cannot begin inside a snapshot"
        own.follow_file()
        with ExitStack() as held:
            # Past its patience a thread goes on without its turn, and SQLite reports the database as busy.
            if has_turn := self._turn.acquire(timeout=patience):
                held.callback(self._turn.release)
            with _next_in_line(own.path.parent, patience if has_turn else 0) as patience_left:
                # The pragma is this thread's alone, unlike `own.timeout`.
                own.pragma("busy_timeout", int(patience_left * 1000))
                try:
                    own.cache_size = -1024
                    held.enter_context(own.atomic("IMMEDIATE"))
                finally:
                    own.pragma("busy_timeout", READ_PATIENCE_SECONDS * 1000)
            yield

    @contextmanager
    def _savepoint(self, transaction: Transaction) -> Iterator[None]:
        files, callbacks = transaction.files.copy(), len(transaction.callbacks)
        try:
            with self.own.atomic():
                yield
        except BaseException:
            transaction.files = files
            del transaction.callbacks[callbacks:]
            raise


def _reopen(home: Path, own: Path, forven: Path | None, refusal: str | None) -> Store:
    store = Store(home, Database(own), Database(forven, read_only=True) if forven else None, utc_now)
    store.refusal = refusal
    return store


@contextmanager
def _next_in_line(folder: Path, patience: float) -> Iterator[float]:
    """Holds an `flock` on the folder while SQLite's lock is taken, and gives the patience that is left.

    SQLite's waiters sleep and try again, so a process that writes without pause would take the lock back before
    any of them wakes. This is only for fairness, so a folder that cannot be locked is no error.
    """
    began = time.monotonic()
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            while not _took(descriptor) and time.monotonic() - began < min(patience, _LONGEST_WAIT_SECONDS):
                time.sleep(_POLL_SECONDS)
        yield max(0.0, patience - (time.monotonic() - began))


def _took(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
