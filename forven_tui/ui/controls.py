"""The safety controls, which work from every pane. Each asks first, and waits behind no other kind of write."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.screen import Screen

from forven_tui.core.errors import ConflictError, LabError
from forven_tui.core.permissions import Actor
from forven_tui.core.text import listed
from forven_tui.pipeline.records import FORVEN_AUTONOMY
from forven_tui.risk.records import HALT_PHRASE
from forven_tui.ui.app import ForvenApp, Remark
from forven_tui.ui.content import BLANK
from forven_tui.ui.dialogs import Choice, Confirm, Form, Notice, Option
from forven_tui.ui.layout import Block, alert
from forven_tui.ui.risk_lines import money, risk_lines

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.risk.rules import RiskState

_OWN_AUTONOMY = {"manual": "only you start a cycle", "auto": "the brain moves strategies as the facts change"}


@dataclass(frozen=True)
class Controls:
    """Each method runs in a worker of the dashboard."""

    app: ForvenApp
    lab: Lab

    async def pause(self) -> None:
        resume = self.app.keymap.label("resume")
        effect = f"Every entry is refused until you resume{resume and f', with {resume}'}. Open positions stay open."
        if await self._confirmed(Confirm("Pause trading?", [effect, *self._api_warning()], yes="pause"), "Pausing"):
            try:
                await self.app.control(self.lab.risk.set_paused, True, Actor.UI)
            except LabError as error:
                self._insist("The pause is not confirmed", str(error))
            else:
                self.app.notify("Trading is paused. Open positions stay open.")

    async def resume(self) -> None:
        seen = await self.app.read(self.lab.risk.state)
        body = ["This ends the pause, so strategies may open positions again.", *self._facts(seen)]
        question = Confirm("Resume trading?", body, yes="resume", danger=True, stale=partial(self._changed, seen))
        if not seen.paused:
            self.app.notify("Trading is not paused.", severity="warning")
        elif await self._confirmed(question, "Resuming"):
            await self.app.control(self.lab.risk.set_paused, False, Actor.UI, seen)
            await self._report("The pause is over.")

    async def reset(self) -> None:
        seen = await self.app.read(self.lab.risk.state)
        effect = (
            "Resetting releases the kill switch, and also clears the daily halt. It does not end a pause."
            if self.lab.attached
            else "Resetting allows entries and promotions again, and makes the current equity the peak."
        )
        body, stale = [effect, *self._facts(seen)], partial(self._changed, seen)
        question = Confirm("Reset the kill switch?", body, yes="reset", danger=True, stale=stale)
        if not seen.needs_reset:
            self.app.notify("The kill switch is not tripped.", severity="warning")
        elif await self._confirmed(question, "Resetting"):
            state = await self.app.control(self.lab.risk.reset, Actor.UI, seen=seen)
            peaks = listed(money(each.peak) + each.suffix for each in state.accounts if each.peak is not None)
            done = "is reset, and the daily halt is cleared" if self.lab.attached else "is off"
            await self._report(f"The kill switch {done}." + (f" The peak is now {peaks}." if peaks else ""))

    async def arm(self) -> None:
        effect = "Forven's kill switch can then trip again, and soon will if the drawdown is past its limit already."
        if await self._confirmed(Confirm("Arm the kill switch?", [effect], yes="arm"), "Arming"):
            await self.app.control(self.lab.risk.arm, Actor.UI)
            self.app.notify("The kill switch is armed.")

    async def halt(self) -> None:
        plan = await self.app.read(self.lab.risk.halt_plan)
        body = [plan, BLANK, ("A position that is closed cannot be brought back.", "$muted"), *self._api_warning()]
        if not await self._confirmed(Form("Emergency halt", body=body, phrase=HALT_PHRASE, submit="halt"), "Halting"):
            return
        try:
            halt = await self.app.control(self.lab.risk.halt, Actor.UI)
        except LabError as error:
            self._insist("The halt is not confirmed", str(error))
            return
        if halt.complete:
            self.app.notify(halt.summary)
        else:
            self._insist("The halt is not complete", halt.summary)

    async def autonomy(self) -> None:
        seen = await self.app.read(self.lab.brain.autonomy)

        def stale() -> str | None:
            now = self.lab.brain.autonomy()
            return None if now == seen else f"It became {now} while this was open. Press esc and look again."

        whose, modes = ("Forven's", FORVEN_AUTONOMY) if self.lab.attached else ("the brain's", _OWN_AUTONOMY)
        options = [
            Option(mode, mode, meaning, f"It is {mode} already." if mode == seen else None)
            for mode, meaning in modes.items()
        ]
        choice = Choice(f"Change {whose} autonomy from {seen} to", options, width=68, stale=stale)
        if (mode := await self.app.push_screen_wait(choice)) is None:
            return
        body = [f"In {mode}, {modes[mode]}. This neither pauses nor resumes trading."]
        question = Confirm(f"Change from {seen} to {mode}?", body, yes="change", danger=mode == "auto", stale=stale)
        if await self._confirmed(question, "Changing the autonomy"):
            if self.lab.attached:
                await self.app.control(self.lab.brain.set_autonomy, mode, Actor.UI, seen)
            else:
                await self.app.control(self.lab.change_setting, "brain.autonomy", mode, Actor.UI)
            self.app.notify(f"{whose.capitalize()} autonomy is {mode}.")

    async def _confirmed(self, dialog: Screen[Any], doing: str) -> bool:
        if confirmed := await self.app.push_screen_wait(dialog) is not None:
            self.app.remark = Remark(f"{doing}…", "aside")
        return confirmed

    async def _report(self, done: str) -> None:
        """Lifting one brake must not read as if all were lifted."""
        verdict = await self.app.control(self.lab.risk.check, "short")
        if verdict.allowed:
            self.app.notify(done)
        else:
            self.app.notify(f"{done} Entries are still refused. {verdict.reason}", severity="warning")

    def _insist(self, title: str, text: str) -> None:
        """That trading may go on is not left to a remark, which the next key would clear."""
        self.app.remark = None
        self.app.push_screen(Notice(title, [text], danger=True))

    def _changed(self, seen: RiskState) -> str | None:
        try:
            self.lab.risk.state().require_as_seen(seen)
        except ConflictError:
            return "The risk state changed while this was open. Press esc and look again."
        return None

    def _facts(self, state: RiskState) -> list[Block]:
        lines = risk_lines(state, self.lab)
        return [BLANK, *lines] if lines else []

    def _api_warning(self) -> list[Block]:
        api = self.app.status.api
        return [] if api is None or api.usable else [BLANK, alert(f"It is tried, but may fail. {api.detail}")]
