"""An import in a process of its own, since parsing holds the interpreter and would delay keys.

It reads the paths from one line of its input, and writes a line of JSON for each thing to tell.
"""

import json
import os
import sys
from pathlib import Path

from forven_tui.core.errors import LabError
from forven_tui.core.parent import end_with_parent
from forven_tui.core.permissions import Actor
from forven_tui.core.status import Progress
from forven_tui.ingest.report import FileStatus
from forven_tui.lab.opening import open_lab

_STEPS_TOLD = 100


def main(home: str) -> None:
    os.nice(10)
    paths = json.loads(sys.stdin.readline())
    end_with_parent()
    try:
        with open_lab(Path(home)) as lab:
            report = lab.ingest.paths(paths, Actor.SYSTEM, progress=_tell_progress)
            lab.judge_runs(_tell_progress)
    except LabError as error:
        _tell(error=str(error))
    else:
        _tell(failed={file.path: file.message for file in report.files if file.status is FileStatus.FAILED})


def _tell_progress(progress: Progress) -> None:
    if progress.done == progress.total or not progress.done % (progress.total // _STEPS_TOLD + 1):
        _tell(progress=progress)


def _tell(**message: object) -> None:
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
