"""Confidence: the evidence score, plus outcome changes, plus any stated adjustment."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from forven_tui.domain.learning.votes import Vote
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.domain.skills import DECIMALS, clamp_confidence
from forven_tui.domain.times import days_between

#: Two confidences closer than this are the same one, rounded.
SAME_CONFIDENCE = 1.5 * 10**-DECIMALS
NO_EVIDENCE = 0.5


@dataclass(frozen=True, slots=True)
class Score:
    """The parts of a skill's confidence, as they stood when it was last scored."""

    evidence: float
    supporting_weight: float
    total_weight: float
    supporting_votes: int
    total_votes: int
    #: The runs behind those votes.
    samples: int
    #: The sum of all outcome changes up to then.
    outcomes: float
    #: What a person set, or the skill's file came with, beyond the other two parts.
    adjustment: float

    @property
    def confidence(self) -> float:
        return clamp_confidence(self.evidence + self.outcomes + self.adjustment)

    def follows(self, rules: LearningSettings) -> bool:
        """Whether these rules give the same evidence score from its weights."""
        return self.evidence == evidence_score(self.supporting_weight, self.total_weight, rules)


UNSCORED = Score(NO_EVIDENCE, 0.0, 0.0, 0, 0, 0, 0.0, 0.0)


def vote_weight(vote: Vote, now: datetime, rules: LearningSettings) -> float:
    return weight_since(vote.first_recorded, now, rules)


def weight_since(recorded: datetime, now: datetime, rules: LearningSettings) -> float:
    days = max(0.0, days_between(recorded, now))
    faded = 1 - (1 - rules.min_vote_weight) * days / rules.vote_fade_days
    return max(rules.min_vote_weight, faded)


def evidence_score(supporting_weight: float, total_weight: float, rules: LearningSettings) -> float:
    return round((supporting_weight + rules.prior_votes) / (total_weight + 2 * rules.prior_votes), DECIMALS)


def score_votes(
    votes: Sequence[Vote],
    now: datetime,
    rules: LearningSettings,
    *,
    outcomes: float = 0.0,
    adjustment: float = 0.0,
) -> Score:
    supporting = [vote_weight(vote, now, rules) for vote in votes if vote.supports]
    total_weight = sum(vote_weight(vote, now, rules) for vote in votes)
    return Score(
        evidence=evidence_score(sum(supporting), total_weight, rules),
        supporting_weight=sum(supporting),
        total_weight=total_weight,
        supporting_votes=len(supporting),
        total_votes=len(votes),
        samples=sum(len(vote.run_ids) for vote in votes),
        outcomes=outcomes,
        adjustment=adjustment,
    )


def stated_adjustment(last: Score, stored: float, outcomes: float) -> float:
    """The adjustment now: as before, unless something other than outcomes moved the confidence."""
    expected = last.confidence + outcomes - last.outcomes
    if abs(stored - expected) < SAME_CONFIDENCE:
        return last.adjustment
    return round(stored - last.evidence - outcomes, DECIMALS)
