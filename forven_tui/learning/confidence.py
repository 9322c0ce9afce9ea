"""Confidence: the evidence score, plus outcome changes, plus any stated adjustment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from forven_tui.core.periods import DAYS_A_YEAR
from forven_tui.core.times import days_between
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.findings import Batch
from forven_tui.skills.rules import DECIMALS, clamp_confidence

#: Two confidences closer than this are the same one, rounded.
SAME_CONFIDENCE = 1.5 * 10**-DECIMALS
NO_EVIDENCE = 0.5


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


def stated_adjustment(last: Score, stored: float, outcomes: float) -> float:
    """The adjustment now: as before, unless something other than outcomes moved the confidence."""
    expected = last.confidence + outcomes - last.outcomes
    if abs(stored - expected) < SAME_CONFIDENCE:
        return last.adjustment
    return round(stored - last.evidence - outcomes, DECIMALS)
