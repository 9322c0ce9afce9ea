"""Indexing a large lab for the first time in a child process, beside the dashboard's own start."""

from __future__ import annotations

import gc
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core.errors import StoreError
from forven_tui.core.places import python_command
from forven_tui.core.status import Progress
from forven_tui.skills.folders import is_skill_folder, names_in
from forven_tui.skills.store import indexed_count, is_empty

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

READING = "Reading skills"

_WORTH_A_PROCESS = 1000


class FirstIndex:
    """Whatever the child leaves undone, for any reason, the next sweep does."""

    def __init__(self, lab: Lab, skills: int) -> None:
        import subprocess

        self._database, self._skills = lab.store.own, skills
        command = [*python_command(__name__), str(lab.home)]
        nowhere = subprocess.DEVNULL
        self._child = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, env=lab.environ)

    @classmethod
    def start_if_worthwhile(cls, lab: Lab) -> FirstIndex | None:
        with suppress(StoreError, OSError):
            if is_empty(lab.store.own):
                skills = sum(map(is_skill_folder, names_in(lab.store.skills_folder)))
                return cls(lab, skills) if skills >= _WORTH_A_PROCESS else None
        return None

    def progress(self) -> Progress | None:
        """None once every skill is in, or the child has ended."""
        with suppress(StoreError):
            done = indexed_count(self._database, archived_too=False)
            if self._child.poll() is None and done < self._skills:
                return Progress(READING, done, self._skills)
        return None

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()


if __name__ == "__main__":
    from forven_tui.lab.opening import open_lab

    gc.disable()
    with open_lab(Path(sys.argv[1])) as opened:
        opened.skills.refresh()
