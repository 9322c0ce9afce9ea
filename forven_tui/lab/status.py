"""The state of the lab as a whole."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from forven_tui.domain.errors import StoreError
from forven_tui.domain.status import LabStatus, Problem
from forven_tui.lab.places import short_path
from forven_tui.store.database import InterruptedReadError
from forven_tui.store.pipeline.state import current_regime, risk_state

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

T = TypeVar("T")


class Status:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def read(self) -> LabStatus:
        """What cannot be read is None, with a notice that says why."""
        lab = self._lab
        notices = list(lab.live.notices)

        def known(read: Callable[[], T]) -> T | None:
            try:
                return read()
            except InterruptedReadError:
                raise
            except StoreError as error:
                notices.append(str(error))
                return None

        risk = known(lambda: risk_state(lab.store))
        return LabStatus(
            mode=lab.mode,
            home=short_path(lab.home),
            api=lab.actions.last_api_state,
            kill_switch=risk.kill_switch_active if risk else None,
            pending_approvals=known(lab.approvals.pending_count),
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
