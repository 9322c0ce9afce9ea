"""The state of the lab as a whole."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.core.partial_reads import unless_unreadable
from forven_tui.core.places import short_path
from forven_tui.core.status import LabStatus, Problem
from forven_tui.risk.store import current_regime, risk_state

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class Status:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def read(self) -> LabStatus:
        """What cannot be read is None, with a notice that says why."""
        lab = self._lab
        notices = list(lab.live.notices)
        risk = unless_unreadable(lambda: risk_state(lab.store), notices.append)
        notices[:0] = risk.alarms if risk else []
        return LabStatus(
            mode=lab.mode,
            home=short_path(lab.home),
            api=lab.actions.last_api_state,
            kill_switch=risk.kill_switch_active or (None if risk.doubt else False) if risk else None,
            paused=bool(risk and risk.paused),
            pending_approvals=unless_unreadable(lab.approvals.pending_count, notices.append),
            regime=risk.regime if risk else None,
            watching=lab.live.watching,
            progress=lab.live.progress,
            notices=tuple(dict.fromkeys(notices)),
        )

    def regime(self) -> str | None:
        return current_regime(self._lab.store)

    def problems(self) -> list[Problem]:
        """A thorough look, which may take a while."""
        from forven_tui.lab.doctor import problems_of

        return problems_of(self._lab)
