"""Scores and explains a learned confidence: the evidence score, plus outcome changes, plus any stated adjustment."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from forven_tui.core.periods import DAYS_A_YEAR
from forven_tui.core.text import counted
from forven_tui.core.times import days_between
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.findings import Batch, Finding
from forven_tui.learning.wording import tally, why_contested
from forven_tui.skills.rules import DECIMALS, Skill, WhyLine, clamp_confidence

#: Two confidences closer than this are the same one, rounded.
SAME_CONFIDENCE = 1.5 * 10**-DECIMALS
NO_EVIDENCE = 0.5

State = Literal["hypothesis", "skill", "withdrawn"]


@dataclass(frozen=True, slots=True)
class Score:
    """The parts of a skill's confidence, as they stood when it was last scored."""

    evidence: float = NO_EVIDENCE
    #: The runs behind it.
    samples: int = 0
    #: The sum of all outcome changes up to then.
    outcomes: float = 0.0
    #: What a person set, or the skill's file came with, beyond the other two parts.
    adjustment: float = 0.0
    #: Weighted by age. None if `evidence` was not worked out from days.
    years: float | None = None
    margin: float = 0.0

    @property
    def confidence(self) -> float:
        return clamp_confidence(self.evidence + self.outcomes + self.adjustment)

    def follows(self, rules: LearningSettings) -> bool:
        """Whether these rules give the same evidence score from its years."""
        return self.years is not None and self.evidence == evidence_score(self.margin, self.years, rules)


def weight_since(recorded: datetime, now: datetime, rules: LearningSettings) -> float:
    days = max(0.0, days_between(recorded, now))
    faded = 1 - (1 - rules.min_vote_weight) * days / rules.vote_fade_days
    return max(rules.min_vote_weight, faded)


def evidence_score(margin: float, years: float, rules: LearningSettings) -> float:
    """The chance that the next year falls on the same side."""
    known = years + 2 * rules.prior_votes
    z = margin * years / known / math.sqrt(1 / known + 1)
    return round(math.erfc(-z / math.sqrt(2)) / 2, DECIMALS)


def score_days(batches: Sequence[Batch], now: datetime, rules: LearningSettings) -> Score:
    weights = [batch.days / DAYS_A_YEAR * weight_since(batch.recorded_at, now, rules) for batch in batches]
    years = sum(weights)
    margin = sum(weight * batch.margin for weight, batch in zip(weights, batches, strict=True)) / (years or 1)
    return Score(evidence_score(margin, years, rules), years=years, margin=margin)


def has_drifted(change: float, least: float) -> bool:
    """Whether ageing has moved a score far enough to be worth a new version."""
    change = round(abs(change), DECIMALS)
    return change > 0 and change >= least


def stated_adjustment(last: Score, stored: float, outcomes: float) -> float:
    """The adjustment now: as before, unless something other than outcomes moved the confidence."""
    expected = last.confidence + outcomes - last.outcomes
    if abs(stored - expected) < SAME_CONFIDENCE:
        return last.adjustment
    return round(stored - last.evidence - outcomes, DECIMALS)


@dataclass(frozen=True, slots=True)
class WrittenText:
    """The text that learning last wrote, to tell it from a person's. List lines are kept by topic."""

    description: str | None = None
    works: Mapping[str, str] = field(default_factory=dict)
    fails: Mapping[str, str] = field(default_factory=dict)
    observation: str | None = None


@dataclass(frozen=True, slots=True)
class TrackedPattern:
    """What the lab remembers about a pattern that has been a hypothesis or a skill."""

    name: str
    finding: Finding
    #: What learning last made of it. Its file may have been dismissed, pruned or archived since.
    state: State = "withdrawn"
    hypothesis_id: str | None = None
    #: The family's newest run when the pattern's file was last brought up to date.
    seen_run_id: int = 0
    #: None until it has been a skill.
    score: Score | None = None
    written: WrittenText = WrittenText()


def explain(
    skill: Skill,
    tracked: TrackedPattern | None,
    outcomes: float,
    outcome_count: int,
    now: datetime,
    rules: LearningSettings,
    least_drift: float,
) -> tuple[WhyLine, ...]:
    """A confidence as lines that add up to it."""
    outcomes = round(outcomes, DECIMALS)
    from_outcomes = [WhyLine(outcomes, f"Outcomes: {counted(outcome_count, 'change')} from strategies that cited it")]
    if not (outcome_count or outcomes):
        from_outcomes = []
    if tracked is None or tracked.score is None:
        stated = round(skill.confidence - NO_EVIDENCE - outcomes, DECIMALS)
        return (WhyLine(NO_EVIDENCE, "Evidence: no run of this lab bears on it"), *from_outcomes, *_stated(stated))

    score, finding = tracked.score, tracked.finding
    adjustment = stated_adjustment(score, skill.confidence, outcomes)
    evidence = f"Evidence: {tally(finding) if finding.runs else 'no counted run is left'}"
    lines = [WhyLine(score.evidence, evidence), *from_outcomes, *_stated(adjustment)]
    if rest := round(skill.confidence - score.evidence - outcomes - adjustment, DECIMALS):
        lines.append(WhyLine(rest, "Kept within 0 to 1" if abs(rest) > 10**-DECIMALS else "Rounding"))
    if score.years is None:
        return (*lines, WhyLine(None, "It was scored by an earlier rule. The next import scores it again."))
    if score.years:
        lines.append(WhyLine(None, _meaning(finding, score, rules)))
    if finding.is_contested(rules):
        lines.append(WhyLine(None, f"Contested: {why_contested(finding, rules)}."))
    drift = score_days(finding.batches, now, rules).evidence - score.evidence
    if has_drifted(drift, least_drift):
        lines.append(WhyLine(None, f"Its runs have aged since: consolidation will move the score by {drift:+.2f}."))
    return tuple(lines)


def _meaning(finding: Finding, score: Score, rules: LearningSettings) -> str:
    if finding.pattern.claims_failure:
        chance = f"stays under a Sharpe ratio of {rules.works_above_sharpe:g} next year"
        shown = f"a Sharpe ratio of {rules.works_above_sharpe - score.margin:z.2f}"
    else:
        chance, shown = "makes money next year", f"a credited Sharpe ratio of {score.margin:z.2f}"
    return (
        f"Evidence is the chance that it {chance}, from {shown} over {score.years:.2f} weighted years. "
        f"A day weighs 1 when imported, and {rules.min_vote_weight:g} after {rules.vote_fade_days:g} days."
    )


def _stated(amount: float) -> list[WhyLine]:
    return [WhyLine(amount, "Stated: set by hand, or came with the file")] if amount else []
