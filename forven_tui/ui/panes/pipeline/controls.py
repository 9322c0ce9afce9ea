"""What every view of the pipeline can do: run a cycle and reset the kill switch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from forven_tui.domain.actions import Action, Actor
from forven_tui.domain.listing import Row
from forven_tui.domain.text import percent_beside
from forven_tui.domain.times import age_text
from forven_tui.ui.commands import Command
from forven_tui.ui.lists import View
from forven_tui.ui.text import BLANK, Block, Labelled

if TYPE_CHECKING:
    from forven_tui.domain.pipeline.risk import RiskState
    from forven_tui.lab.lab import Lab


class PipelineView(View[Row]):
    beside_from = 140  # These lists end in a sentence, which needs the width.
    #: Whether the two commands are among the hints. Their keys work either way.
    hints_cycle = hints_reset = False

    def commands(self) -> Sequence[Command]:
        return [
            self.change("cycle", "run cycle", self._run_cycle, hinted=self.hints_cycle),
            self.change("reset", "reset the kill switch", self._begin_reset, hinted=self.hints_reset),
        ]

    def change(
        self, key: str, label: str, run: Callable[[], object], why_not: str | None = None, *, hinted: bool = True
    ) -> Command:
        """A command that only a standalone lab takes. In a Forven home its key says why not, without a hint."""
        unavailable = self.lab.why_not(Action.CHANGE)
        return Command(key, label, run, unavailable or why_not, hinted=hinted and not (unavailable or why_not))

    def _run_cycle(self) -> None:
        self.shell.write(lambda: self.lab.brain.run().summary, doing="Running a cycle")

    def _begin_reset(self) -> None:
        self.shell.read_first(self.lab.risk.state, self._ask_to_reset)

    def _ask_to_reset(self, seen: RiskState) -> None:
        from forven_tui.ui.dialogs import Confirm

        def stale() -> str | None:
            now = self.lab.risk.state()
            same = (now.triggered_at, now.equity) == (seen.triggered_at, seen.equity)
            return None if same else "The switch or the equity changed while this was open. Press esc and look again."

        def reset() -> str:
            return f"The kill switch is off. The peak is now {money(self.lab.risk.reset(Actor.UI).peak)}."

        if not seen.kill_switch_active:
            self.shell.warn("The kill switch is not tripped.")
            return
        effect = "Resetting allows entries and promotions again, and makes the current equity the peak."
        body = [effect, BLANK, *risk_lines(seen, self.lab)]
        question = Confirm("Reset the kill switch?", body, yes="reset", danger=True, stale=stale)
        self.shell.ask(question, lambda _: self.shell.write(reset))


def risk_lines(risk: RiskState, lab: Lab) -> list[Block]:
    now, limit = lab.clock(), lab.settings.risk.kill_switch_drawdown
    fall = f", {percent_beside(risk.drawdown, limit, places=1)} below the peak" if risk.drawdown else ""
    facts = {
        "Tripped": risk.kill_switch_active and age_text(risk.triggered_at, now),
        "Equity": risk.equity is not None and f"{money(risk.equity)}{fall}, reported {age_text(risk.reported_at, now)}",
        "Peak": risk.peak is not None and money(risk.peak),
        "Flatten": risk.flatten_result,
        "Today": risk.daily_loss_halt and "halted after Forven's daily loss limit",
    }
    return [Labelled(label, text) for label, text in facts.items() if isinstance(text, str) and text]


def money(amount: float | None) -> str:
    return "unknown" if amount is None else f"{amount:,.2f}"
