"""What a strategy's end teaches, in words that need no model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from forven_tui.approvals.rules import ApprovalStatus, PastRequest
from forven_tui.lessons.rules import LessonContent
from forven_tui.pipeline.deaths import Death
from forven_tui.strategies.records import Strategy

#: For each gate: how strategies die at it, and what to do about that.
_CAUSES = {
    "sharpe": (
        "fall short of the Sharpe floor",
        "Look for a different edge before tuning this one.",
    ),
    "max_drawdown": (
        "draw down too far in backtests",
        "Settle position size and exits before testing another entry.",
    ),
    "sharpe_ratio": (
        "lose their edge out of sample",
        "Fit fewer parameters, and keep the holdout out of sight while tuning.",
    ),
    "in_sample_sign": (
        "lose in sample and win out of sample",
        "Treat such a win as luck, and test it on another period.",
    ),
    "out_of_sample": (
        "bring walk-forward results with no out-of-sample result",
        "Attach the out-of-sample run first.",
    ),
    "walk_forward": (
        "lose in most walk-forward folds",
        "Check that the edge holds in more than one market period.",
    ),
    "perturbation": (
        "break down at neighbouring settings",
        "Choose settings from a broad plateau, not from a lone peak.",
    ),
    "monte_carlo": (
        "risk too deep a drawdown when their trades are resampled",
        "The backtest was lucky in its order of trades: risk less on each one.",
    ),
    "loads": (
        "arrive with code that does not compile",
        "Compile the module before registering it. The idea itself is untested.",
    ),
    "paper_drawdown": (
        "draw down too far on paper",
        "Compare fills, fees and slippage with what the backtest assumed.",
    ),
    "live_drawdown": (
        "draw down too far live",
        "Compare live fills with paper ones, and check whether the regime has changed.",
    ),
}
_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class SharedDeath:
    """Strategies that cite one skill and died at one gate."""

    skill: str
    gate: str
    strategy_ids: Sequence[str]

    @property
    def warning(self) -> str:
        """The line proposed for the skill. It has no count, so it is proposed only once."""
        return f"Strategies built on this skill can {cause_of(self.gate)}."

    @property
    def rationale(self) -> str:
        named = ", ".join(self.strategy_ids[-_MOST_NAMED:])
        more = " and others" if len(self.strategy_ids) > _MOST_NAMED else ""
        count = len(self.strategy_ids)
        return f"{count} strategies that cite it died at the {self.gate} gate: {named}{more}."

    @property
    def evidence_key(self) -> str:
        return f"{self.gate}:{len(self.strategy_ids)}"

    def is_news(self, proposals: Iterable[PastRequest]) -> bool:
        """Whether to propose it, given what was proposed for the skill before. A refusal holds until another death."""
        same_gate = [each for each in proposals if each.evidence_key.partition(":")[0] == self.gate]
        return not any(each.status == ApprovalStatus.APPROVED or each.blocks(self._exceeds) for each in same_gate)

    def _exceeds(self, evidence_key: str) -> bool:
        return len(self.strategy_ids) > int(evidence_key.partition(":")[2])


def lesson_from(strategy: Strategy, death: Death) -> LessonContent:
    """The situation names only family and cause, so that the next such death strengthens it."""
    advice = _CAUSES[death.gate][1] if death.gate in _CAUSES else ""
    return LessonContent(
        situation_pattern=f"{strategy.family} strategies that {cause_of(death.gate)}",
        lesson_text=f"{advice} First seen in {strategy.title} ({death.summary}).".strip(),
        evidence_decisions=(death.decision_id,),
    )


def cause_of(gate: str) -> str:
    return _CAUSES[gate][0] if gate in _CAUSES else f"fail the {gate} gate"
