"""The record of Forven's own brain, and its autonomy, which is changed through the API."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.approvals.service import Approvals
from forven_tui.core.errors import ConflictError, InvalidInputError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store
from forven_tui.forven.api import SYSTEM_MODE, ForvenApi
from forven_tui.pipeline import counter_store
from forven_tui.pipeline.brain import Brain
from forven_tui.pipeline.records import FORVEN_AUTONOMY, BrainStatus
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.tasks.service import Tasks

if TYPE_CHECKING:
    from forven_tui.pipeline.pipeline import Pipeline


class ForvenBrain(Brain):
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        rules: BrainSettings,
        approvals: Approvals,
        tasks: Tasks,
        pipeline: Callable[[], Pipeline],
        api: ForvenApi,
    ) -> None:
        super().__init__(store, permissions, rules, approvals, tasks, pipeline)
        self._api = api

    def status(self) -> BrainStatus:
        return replace(
            super().status(),
            auto_approve_promotions=counter_store.forven_approves_promotions(self._store.source),
            last_cycle_at=self._decisions.latest_time(),
        )

    def autonomy(self) -> str:
        return counter_store.forven_autonomy(self._store.source)

    def set_autonomy(self, mode: str, actor: Actor, seen: str | None = None) -> None:
        self._permissions.require_operator(actor, "change the autonomy", Action.CONTROL)
        if mode not in FORVEN_AUTONOMY:
            raise InvalidInputError(f"{mode!r} is not a mode. Use {', '.join(FORVEN_AUTONOMY)}.")
        self._api.confirm_home()
        self._api.confirm_system("system_mode", self.autonomy)
        if seen not in (None, now := self.autonomy()):
            raise ConflictError(f"The autonomy became {now} after you read it. Look again, then decide.")
        attempt = self._api.send("POST", SYSTEM_MODE, {"mode": mode})
        if self.autonomy() != mode:
            self._api.fail(attempt, f"changed to {mode}")
