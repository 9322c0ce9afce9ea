"""Language models: optional help with words, after the lab has done its work without them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError, UnavailableError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Permissions
from forven_tui.core.store import Store
from forven_tui.llm import store as model_calls
from forven_tui.llm.calls import JobResult, LoggedCall, ModelsStatus, ProviderState
from forven_tui.llm.settings import ModelsSettings
from forven_tui.tasks.service import Tasks

if TYPE_CHECKING:
    from forven_tui.llm.worker import Worker

_BETWEEN_LOOKS = timedelta(seconds=30)


class Models:
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        settings: ModelsSettings,
        tasks: Tasks,
        worker: Callable[[], Worker],
        *,
        automatic: bool,
    ) -> None:
        """Only in an `automatic` lab does `tick` start work."""
        self._store = store
        self._permissions = permissions
        self._settings = settings
        self._tasks = tasks
        self._worker = worker
        self._automatic = automatic
        self._background: threading.Thread | None = None
        self._next_look: datetime | None = None
        self._closing = threading.Event()

    @cached_property
    def calls(self) -> Listing[LoggedCall]:
        """Every attempt, newest first."""
        return model_calls.call_listing(self._store)

    def spent_since(self, moment: datetime) -> float:
        """The cost of calls that no task's cost already includes."""
        return model_calls.unbooked_cost_since(self._store.own, moment)

    def status(self) -> ModelsStatus:
        self._permissions.require(Action.CHANGE)
        rewording = self._settings.route(auxiliary=True)
        return ModelsStatus(
            tuple(
                ProviderState(each.name, each.api, each.model, each in rewording, self._worker().router.obstacle(each))
                for each in self._settings.providers
            ),
            tuple(self._worker().waiting()) if self._settings.providers else (),
            self._tasks.spent_today(),
            self._tasks.daily_cap_usd or None,
        )

    def run(self) -> Iterator[JobResult]:
        """Do the waiting work a job at a time, as it is read. Raises `UnavailableError` if none could start."""
        self._permissions.require(Action.CHANGE)
        if obstacle := self.obstacle():
            raise UnavailableError(obstacle)
        return self._worker().work()

    def tick(self) -> None:
        """Start the waiting work on a thread of its own, since one call can take a minute."""
        if not (self._settings.providers and self._automatic):
            return
        if (self._background and self._background.is_alive()) or (
            self._next_look and self._store.clock() < self._next_look
        ):
            return
        self._next_look = self._store.clock() + _BETWEEN_LOOKS
        self._background = threading.Thread(target=self._work_quietly, name="models", daemon=True)
        self._background.start()

    def stop(self) -> None:
        """The job under way is the last."""
        self._closing.set()

    def _work_quietly(self) -> None:
        """What failed is in the log of calls, and what could not start is in `status`."""
        with suppress(LabError):
            for _ in self.run():
                if self._closing.is_set():
                    return

    def obstacle(self) -> str | None:
        """Why no job could start now."""
        if not self._settings.providers:
            return "No model is set up. Add a [[models.providers]] table: see docs/guides/agents-and-models.md."
        obstacles = {each.name: self._worker().router.obstacle(each) for each in self._settings.providers}
        if all(obstacles.values()):
            return "\n".join(["No provider can be called.", *(f"{name}: {why}" for name, why in obstacles.items())])
        if self._tasks.cap_reached():
            return "Today's cost has reached agent_daily_cost_cap_usd. No model is called before midnight, UTC."
        return None
