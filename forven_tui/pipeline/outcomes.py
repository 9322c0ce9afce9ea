"""What a strategy's death or going live means for its skills and for lessons, and when a death is taken back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from forven_tui.approvals.rules import ApprovalStatus, PastRequest
from forven_tui.core.stages import Stage
from forven_tui.gates.rules import LOADS, Evidence
from forven_tui.lessons.rules import LessonContent
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.skills.rules import NEGATIVE, NEUTRAL, POSITIVE, TAKEN_BACK, Outcome
from forven_tui.strategies.gate_records import Gate, Result
from forven_tui.strategies.records import EvidenceRun, Role, Strategy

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
_LONGEST_NOTE = 200


class Death(NamedTuple):
    """A strategy's end at a gate."""

    decision_id: int
    strategy_id: str
    #: The stage that it died in.
    stage: Stage
    #: The gate that failed, its figure, and that in words.
    gate: str
    value: float | None
    summary: str
    post_mortem_id: int
    #: The runs that were its evidence, and the skills that it cited.
    run_ids: Sequence[int]
    skills: Sequence[str]

    @property
    def costs_skills(self) -> bool:
        return self.stage is not Stage.QUICK_SCREEN and self.gate != LOADS


def runs_withdrawn(
    death: Death, runs: Sequence[EvidenceRun], judge: Callable[[Sequence[EvidenceRun]], list[Gate]]
) -> bool:
    """Whether its gate fails neither on today's runs nor on what is left of those that it died with.

    So better runs piled on a failure withdraw nothing, but for a holdout where there was none.
    """
    today = _its_gate(death, judge(runs))
    if today and today.result is Result.FAIL:
        return False
    if death.gate == LOADS:
        return _is_mended(death, today)
    left = [run for run in runs if run.run_id in death.run_ids]
    gate = _its_gate(death, judge(left))
    if gate is None or gate.result is Result.MISSING or _is_mended(death, gate):
        return True
    arrived = [run for run in runs if run.role is Role.OUT_OF_SAMPLE]
    return not any(run in left for run in arrived) and _is_mended(death, _its_gate(death, judge([*left, *arrived])))


def trades_withdrawn(death: Death, evidence: Evidence, limit: float) -> bool:
    """After a dethroning. A drawdown that only cannot be measured has not gone."""
    if evidence.breach(limit):
        return False
    record = evidence.live if death.gate == "live_drawdown" else evidence.paper
    return not (record and record.closed) or _is_mended(death, _its_gate(death, evidence.watched(limit)))


def _its_gate(death: Death, gates: Iterable[Gate]) -> Gate | None:
    return next((gate for gate in gates if gate.name == death.gate), None)


def _is_mended(death: Death, gate: Gate | None) -> bool:
    """The same figure under a looser limit is not."""
    if gate is None or not gate.passed:
        return False
    return gate.value is None or death.value is None or abs(gate.value - death.value) > 1e-9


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


class DueOutcome(NamedTuple):
    """What one skill gains or loses by the fate of a strategy that cites it."""

    skill_name: str
    strategy_id: str
    outcome: str
    delta: float
    triggered_by: str
    notes: str

    @property
    def is_refund(self) -> bool:
        return self.triggered_by.startswith(TAKEN_BACK)


def due_outcomes(strategy: Strategy, to: Stage, outcome: str, reason: str, rules: BrainSettings) -> list[DueOutcome]:
    delta = rules.positive_outcome if outcome == POSITIVE else rules.negative_outcome
    trigger = f"transition_stage:{to}"
    return [
        DueOutcome(skill, strategy.id, outcome, delta, trigger, reason[:_LONGEST_NOTE])
        for skill in strategy.cited_skills
    ]


def refund(penalty: Outcome, failure: str) -> DueOutcome:
    """What the skill lost, which near 0 is less than the rule's figure."""
    trigger = TAKEN_BACK + "".join(penalty.triggered_by.partition("#")[1:])
    notes = f"No longer holds: {failure}"[:_LONGEST_NOTE]
    return DueOutcome(penalty.skill_name, penalty.strategy_id, NEUTRAL, -penalty.confidence_delta, trigger, notes)


def outcome_of_move(old: Stage, new: Stage, *, forced: bool, untestable: bool) -> str | None:
    """The outcome that cited skills get from a move, or None if the move does not count."""
    if forced or untestable:
        return None
    if new is Stage.LIVE:
        return POSITIVE
    if not new.is_active and old in (Stage.GAUNTLET, Stage.PAPER, Stage.LIVE):
        return NEGATIVE
    return None
