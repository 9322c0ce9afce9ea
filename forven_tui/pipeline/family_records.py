"""How a strategy's family has fared, without summing every paper trade again for each request that is looked at."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from forven_tui.diversity.rules import DiversityReport
    from forven_tui.lab.lab import Lab

#: A report that takes more processor time than this is kept for a while. It is background, and no gate reads it.
_SLOW_SECONDS = 0.05
_KEPT_SECONDS = 60


class Families:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._kept: tuple[float, DiversityReport] | None = None

    def describe(self, family: str) -> str:
        if (kept := self._kept) and time.monotonic() < kept[0]:
            return kept[1].describe(family)
        started = time.thread_time()
        report = self._lab.diversity.report()
        if time.thread_time() - started > _SLOW_SECONDS:
            self._kept = time.monotonic() + _KEPT_SECONDS, report
        return report.describe(family)
