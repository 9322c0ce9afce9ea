"""Brings an index of files up to date: compares `stat` results without the lock, then reads and records under it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from forven_tui.core.errors import StoreError
from forven_tui.core.schema import READ_PATIENCE_SECONDS
from forven_tui.core.store import Store, Transaction
from forven_tui.skills.files import UNSETTLED, FileStat
from forven_tui.skills.store import FileIndex

#: How long a file that was just written may stay unreadable before that is shown.
_WRITING_SECONDS = 2.0
_FIRST_BATCH, _LARGEST_BATCH = 100, 1000

#: Told how many changed files are done, of how many.
OnProgress = Callable[[int, int], object]


class Reading(Protocol):
    @property
    def digest(self) -> str: ...

    @property
    def problem(self) -> str | None: ...


R = TypeVar("R", bound=Reading)


class Files(Protocol[R]):
    """One kind of file, and its index."""

    index: FileIndex

    def keys(self) -> Iterable[str]: ...

    def stat_file(self, key: str) -> FileStat | None: ...

    def may_return(self, key: str) -> bool:
        """Whether a missing file may be one that an editor is replacing this moment."""

    def read(self, key: str, found: FileStat) -> R: ...

    def record(self, tx: Transaction, readings: Sequence[tuple[R, str]]) -> None:
        """Index each reading, with its signature."""


class Swept(NamedTuple):
    changed: bool = False
    #: Keys to look at again shortly, since they seem to be half written.
    unsettled: frozenset[str] = frozenset()


class _Seen(NamedTuple, Generic[R]):
    found: FileStat
    signature: str
    reading: R


def sweep(
    store: Store,
    files: Files[R],
    only: Collection[str] | None = None,
    *,
    patient: bool = False,
    progress: OnProgress | None = None,
) -> Swept:
    """`patient` keeps what is known of a file that seems to be half written, for a caller that will look again."""
    if store.writing:
        return Swept()
    stale = _stale(store, files, only)
    unsettled: set[str] = set()
    changed, done, size = False, 0, _FIRST_BATCH
    while done < len(stale):
        batch = {key: _look(files, key) for key in stale[done : done + size]}
        if patient:
            unsettled |= {key for key, seen in batch.items() if _is_half_written(files, key, seen)}
        changed |= _record(store, files, {key: seen for key, seen in batch.items() if key not in unsettled})
        done, size = done + len(batch), min(size * 2, _LARGEST_BATCH)
        if progress and len(stale) > _FIRST_BATCH:
            progress(done, len(stale))
    return Swept(changed, frozenset(unsettled))


def _stale(store: Store, files: Files[R], only: Collection[str] | None) -> list[str]:
    """What is not indexed yet is looked at only when its batch comes, so that the first rows show at once."""
    stale = set(files.index.missing(store.own, files.keys() if only is None else only))
    for key, signature in files.index.signatures(store.own, only):
        if not (signature and (found := files.stat_file(key)) and found.signature == signature):
            stale.add(key)
    return sorted(stale)


def _look(files: Files[R], key: str) -> _Seen[R] | None:
    found = files.stat_file(key)
    return _Seen(found, found.lasting_signature(), files.read(key, found)) if found else None


def _is_half_written(files: Files[R], key: str, seen: _Seen[R] | None) -> bool:
    if seen is None:
        return files.may_return(key)
    return seen.reading.problem is not None and seen.found.age() < _WRITING_SECONDS


def _record(store: Store, files: Files[R], batch: dict[str, _Seen[R] | None]) -> bool:
    known = files.index.known(store.own, batch)
    found = {key: (seen.reading.digest, seen.signature) for key, seen in batch.items() if seen}
    if found == known:
        return False
    only_signatures = _digests(found) == _digests(known)
    try:
        with store.write(0 if only_signatures else READ_PATIENCE_SECONDS, index_only=True) as tx:
            return _record_under_lock(tx, files, batch)
    except StoreError:
        if only_signatures:
            return False
        raise


def _record_under_lock(tx: Transaction, files: Files[R], batch: dict[str, _Seen[R] | None]) -> bool:
    """Another process may have written any of these files since we looked."""
    known = _digests(files.index.known(tx.db, batch))
    gone, touched, fresh = [], [], []
    for key, earlier in batch.items():
        found = files.stat_file(key)
        still = earlier and found and found.signature == earlier.found.signature != UNSETTLED
        seen = earlier if still else _look(files, key)
        if seen is None:
            gone += [key] if key in known else []
        elif seen.reading.digest == known.get(key):
            touched.append((seen.signature, key))
        elif still or seen.reading.problem is None or key not in known:
            fresh.append((seen.reading, seen.signature))
    files.index.remove(tx.db, gone)
    files.index.sign(tx.db, touched)
    files.record(tx, fresh)
    return bool(gone or fresh)


def _digests(indexed: dict[str, tuple[str, str]]) -> dict[str, str]:
    return {key: digest for key, (digest, _) in indexed.items()}
