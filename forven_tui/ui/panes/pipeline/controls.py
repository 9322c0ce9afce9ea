"""What every view of the pipeline can do: run a cycle and reset the kill switch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from forven_tui.core.listing import Row
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.text import listed, percent_beside
from forven_tui.core.times import age_text
from forven_tui.ui.commands import Command
from forven_tui.ui.content import BLANK
from forven_tui.ui.layout import Block, labelled
from forven_tui.ui.lists import View

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.risk.rules import RiskState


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
            same = _figures(self.lab.risk.state()) == _figures(seen)
            return None if same else "The switch or the equity changed while this was open. Press esc and look again."

        def reset() -> str:
            peaks = listed(money(each.peak) + each.suffix for each in self.lab.risk.reset(Actor.UI).accounts)
            return "The kill switch is off." + (f" The peak is now {peaks}." if peaks else "")

        if not (seen.kill_switch_active or seen.alarms):
            self.shell.warn("The kill switch is not tripped.")
            return
        effect = "Resetting allows entries and promotions again, and makes the current equity the peak."
        body = [effect, BLANK, *risk_lines(seen, self.lab)]
        question = Confirm("Reset the kill switch?", body, yes="reset", danger=True, stale=stale)
        self.shell.ask(question, lambda _: self.shell.write(reset))


def _figures(risk: RiskState) -> object:
    return risk.triggered_at, risk.alarms, [(each.name, each.equity) for each in risk.accounts]


def risk_lines(risk: RiskState, lab: Lab) -> list[Block]:
    now, limit = lab.clock(), lab.settings.risk.kill_switch_drawdown
    facts: list[tuple[str, object]] = [
        ("Tripped", risk.kill_switch_active and age_text(risk.triggered_at, now)),
        ("In doubt", risk.doubt),
    ]
    for each in risk.accounts:
        fall = f", {percent_beside(each.drawdown, limit, places=1)} below the peak" if each.drawdown else ""
        equity = f"{money(each.equity)}{fall}, reported {age_text(each.reported_at, now)}"
        facts += [
            ("Account", bool(each.suffix or risk.accounts[1:]) and each.name),
            ("Equity", each.equity is not None and equity),
            ("Peak", each.peak is not None and money(each.peak)),
        ]
    facts += [
        ("Flatten", risk.flatten_result),
        ("Paused", risk.paused and "until forven-tui risk resume"),
        ("Today", risk.daily_loss_halt and "halted after Forven's daily loss limit"),
    ]
    return [labelled(label, text) for label, text in facts if isinstance(text, str) and text]


def money(amount: float | None) -> str:
    return "unknown" if amount is None else f"{amount:,.2f}"
