"""Indexes a large lab for the first time in a child process, beside the dashboard's own start."""

import gc
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Self

from forven_tui.core.errors import StoreError
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.skills.folders import is_skill_folder, names_in
from forven_tui.skills.store import indexed_count, is_empty

READING = "Reading skills"

_WORTH_A_PROCESS = 1000


class FirstIndex:
    """Whatever the child leaves undone, for any reason, the next sweep does."""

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
    from forven_tui.skills.index import SkillFiles
    from forven_tui.skills.sweep import sweep

    gc.disable()
    with closing(open_store()) as store:
        sweep(store, SkillFiles(store))
