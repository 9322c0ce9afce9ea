"""The job of the child process that imports watched files. It opens a whole lab, so a service is handed it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from forven_tui.core.permissions import Actor
from forven_tui.core.status import Progress
from forven_tui.ingest.report import FileStatus
from forven_tui.lab.opening import open_lab

_STEPS_TOLD = 100


def import_and_judge(home: Path, paths: Sequence[str], tell: Callable[[Progress], None]) -> dict[str, str]:
    """Returns why each file that failed did."""

    def tell_some(progress: Progress) -> None:
        if progress.done == progress.total or not progress.done % (progress.total // _STEPS_TOLD + 1):
            tell(progress)

    with open_lab(home) as lab:
        report = lab.ingest.paths(paths, Actor.SYSTEM, progress=tell_some)
        lab.judge_runs(tell_some)
    return {file.path: file.message for file in report.files if file.status is FileStatus.FAILED}
