"""Moving the strategy that the operator saw to another stage by hand."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from forven_tui.approvals.rules import parse_ceiling
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import OWN_STAGES, Stage
from forven_tui.ui.content import BLANK, assemble
from forven_tui.ui.layout import Block, labelled
from forven_tui.ui.panes.strategy_blocks import gate_tally

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.strategies.records import Strategy, StrategyDetail
    from forven_tui.ui.shell import Shell

_EFFECTS = {
    Stage.QUICK_SCREEN: "start again; the brain judges it anew",
    Stage.GAUNTLET: "the brain judges its robustness next",
    Stage.PAPER: "trade without money",
    Stage.LIVE: "trade REAL MONEY",
    Stage.REJECTED: "end it",
    Stage.ARCHIVED: "end it",
}


class Moving:
    def __init__(self, lab: Lab, shell: Shell, seen: Strategy) -> None:
        self._lab = lab
        self._shell = shell
        self._seen = seen

    def choose_stage(self) -> None:
        from forven_tui.ui.dialogs import Choice, Option

        seen = self._seen
        others = [stage for stage in OWN_STAGES if stage is not seen.stage]
        options = [Option(stage.label, partial(self.confirm, stage), _EFFECTS[stage]) for stage in others]
        untestable = partial(self.confirm, Stage.ARCHIVED, untestable=True)
        options.append(Option("archived as untestable", untestable, "not counted as an attempt"))
        title = f"Move {seen.title} from {seen.stage.label} to"
        self._shell.ask(Choice(title, options, width=68, stale=self._staleness), lambda go_on: go_on())

    def confirm(self, stage: Stage, *, untestable: bool = False) -> None:
        read = partial(self._lab.strategies.detail, self._seen.id)
        self._shell.read_first(read, partial(self._ask, stage, untestable))

    def _ask(self, stage: Stage, untestable: bool, detail: StrategyDetail) -> None:
        from forven_tui.ui.dialogs import Confirm
        from forven_tui.ui.panes.going_live import go_live_form

        seen = self._seen
        title, body = f"Move {seen.id} by hand?", self._body(stage, detail)
        move = partial(self._lab.strategies.move, seen.id, stage, Actor.UI, revision=seen.revision)

        def go_live(typed: dict[str, str]) -> str:
            moved = move(confirm=typed["phrase"], ceiling_usd=parse_ceiling(typed["ceiling"]))
            return f"{seen.id} is live, with a ceiling of {moved.ceiling_usd:,.2f} USD."

        def go(note: str) -> str:
            moved = move(untestable=note) if untestable else move(reason=note)
            return f"{seen.id} moved to {moved.stage.label}."

        if stage is Stage.LIVE:
            self._shell.ask(go_live_form(title, body, self._staleness, go_live))
            return
        question = Confirm(
            title,
            body,
            yes="move",
            note="Why it cannot be tested, such as no_data" if untestable else "Reason",
            note_required=untestable,
            danger=seen.stage is Stage.LIVE,
            stale=self._staleness,
        )
        self._shell.ask(question, lambda note: self._shell.write(partial(go, note)))

    def _body(self, stage: Stage, detail: StrategyDetail) -> list[Block]:
        seen = self._seen
        body: list[Block] = [
            assemble((seen.title, "bold"), "  ", (f"{seen.stage.label} → {stage.label}", "$secondary"))
        ]
        if stage is Stage.LIVE:
            body.append((f"This lets {seen.id} trade real money, whatever its gates say.", "bold $warning"))
        elif seen.stage is Stage.LIVE:
            body.append((f"This takes {seen.id} out of live trading. It closes no position.", "bold $warning"))
        if stage.is_active and not seen.stage.is_active and seen.blocking_gate:
            body.append("Its death's penalty and lesson are taken back once the evidence behind it is withdrawn.")
        else:
            body.append("A move by hand changes no skill's confidence, and withdraws any open request about it.")
        if stage.is_beyond(seen.stage) and seen.stage.is_active:
            body += [BLANK, gate_tally(detail.gates), labelled("Held by", seen.blocker) if seen.blocker else None]
        return body

    def _staleness(self) -> str | None:
        changed = self._lab.strategies.get(self._seen.id).revision != self._seen.revision
        return f"{self._seen.id} changed while this was open. Press esc and look again." if changed else None
