"""Language models: optional help with words, after the lab has done its work without them."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError, UnavailableError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action
from forven_tui.llm import store as model_calls
from forven_tui.llm.calls import JobResult, LoggedCall, ModelsStatus, ProviderState

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.llm.worker import Worker

_BETWEEN_LOOKS = timedelta(seconds=30)


class Models:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._settings = lab.settings.models
        self._background: threading.Thread | None = None
        self._next_look: datetime | None = None
        self._closing = threading.Event()
        lab.on_close.append(self._closing.set)

    @cached_property
    def calls(self) -> Listing[LoggedCall]:
        """Every attempt, newest first."""
        return model_calls.call_listing(self._lab.store)

    def spent_since(self, moment: datetime) -> float:
        """The cost of calls that no task's cost already includes."""
        return model_calls.unbooked_cost_since(self._lab.store.own, moment)

    def status(self) -> ModelsStatus:
        self._lab.require(Action.CHANGE)
        rewording = self._settings.route(auxiliary=True)
        return ModelsStatus(
            tuple(
                ProviderState(each.name, each.api, each.model, each in rewording, self._worker.router.obstacle(each))
                for each in self._settings.providers
            ),
            tuple(self._worker.waiting()) if self._settings.providers else (),
            self._lab.tasks.spent_today(),
            self._lab.settings.brain.agent_daily_cost_cap_usd or None,
        )

    def run(self) -> Iterator[JobResult]:
        """Do the waiting work a job at a time, as it is read. Raises `UnavailableError` if none could start."""
        self._lab.require(Action.CHANGE)
        if obstacle := self.obstacle():
            raise UnavailableError(obstacle)
        return self._worker.work()

    def tick(self) -> None:
        """Start the waiting work on a thread of its own, since one call can take a minute."""
        lab = self._lab
        if not self._settings.providers or lab.attached or not lab.settings.brain.is_automatic:
            return
        if (self._background and self._background.is_alive()) or (self._next_look and lab.clock() < self._next_look):
            return
        self._next_look = lab.clock() + _BETWEEN_LOOKS
        self._background = threading.Thread(target=self._work_quietly, name="models", daemon=True)
        self._background.start()

    def _work_quietly(self) -> None:
        """What failed is in the log of calls, and what could not start is in `status`."""
        with suppress(LabError):
            for _ in self.run():
                if self._closing.is_set():
                    return

    def obstacle(self) -> str | None:
        """Why no job could start now."""
        if not self._settings.providers:
            return "No model is set up. Add a [[models.providers]] table to forven-tui.toml: see docs/models.md."
        obstacles = {each.name: self._worker.router.obstacle(each) for each in self._settings.providers}
        if all(obstacles.values()):
            return "\n".join(["No provider can be called.", *(f"{name}: {why}" for name, why in obstacles.items())])
        if self._lab.tasks.cap_reached():
            return "Today's cost has reached agent_daily_cost_cap_usd. No model is called before midnight, UTC."
        return None

    @cached_property
    def _worker(self) -> Worker:
        from forven_tui.llm.worker import Worker

        return Worker(self._lab)
