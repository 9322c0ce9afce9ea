"""A confidence as lines that add up to it."""

from datetime import datetime

from forven_tui.domain.consolidation import has_drifted
from forven_tui.domain.learning.confidence import NO_EVIDENCE, Score, score_votes, stated_adjustment
from forven_tui.domain.learning.followed import Followed
from forven_tui.domain.learning.votes import Ballot
from forven_tui.domain.learning.wording import vote_noun
from forven_tui.domain.settings import Settings
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.domain.skills import DECIMALS, Skill, WhyLine
from forven_tui.domain.text import counted, percent_as_set


def explain(
    skill: Skill, followed: Followed | None, outcomes: float, outcome_count: int, now: datetime, settings: Settings
) -> tuple[WhyLine, ...]:
    rules = settings.learning
    outcomes = round(outcomes, DECIMALS)
    from_outcomes = [WhyLine(outcomes, f"Outcomes: {counted(outcome_count, 'change')} from strategies that cited it")]
    if not outcome_count:
        from_outcomes = []
    if followed is None or followed.score is None:
        stated = round(skill.confidence - NO_EVIDENCE - outcomes, DECIMALS)
        return (WhyLine(NO_EVIDENCE, "Evidence: no run of this lab has voted on it"), *from_outcomes, *_stated(stated))

    score = followed.score
    adjustment = stated_adjustment(score, skill.confidence, outcomes)
    lines = [WhyLine(score.evidence, _evidence(score, rules)), *from_outcomes, *_stated(adjustment)]
    if rest := round(skill.confidence - score.evidence - outcomes - adjustment, DECIMALS):
        lines.append(WhyLine(rest, "Kept within 0 to 1" if abs(rest) > 10**-DECIMALS else "Rounding"))
    if score.total_votes:
        lines.append(WhyLine(None, _formula(score, rules)))
    if followed.ballot.is_contested(rules):
        lines.append(WhyLine(None, _contested(followed.ballot, rules)))
    drift = score_votes(followed.ballot.votes, now, rules).evidence - score.evidence
    if has_drifted(drift, settings.consolidation):
        lines.append(WhyLine(None, f"Its votes have aged since: consolidation will move the score by {drift:+.2f}."))
    return tuple(lines)


def _evidence(score: Score, rules: LearningSettings) -> str:
    if not score.total_votes:
        return "Evidence: no counted run is left"
    return f"Evidence: {score.supporting_votes:,} of {counted(score.total_votes, vote_noun(rules))} in support"


def _formula(score: Score, rules: LearningSettings) -> str:
    return (
        f"Evidence = ({score.supporting_weight:.2f} + {rules.prior_votes:g}) / "
        f"({score.total_weight:.2f} + {2 * rules.prior_votes:g}); a vote weighs 1, "
        f"falling to {rules.min_vote_weight:g} over {rules.vote_fade_days:g} days."
    )


def _stated(amount: float) -> list[WhyLine]:
    return [WhyLine(amount, "Stated: set by hand, or came with the file")] if amount else []


def _contested(ballot: Ballot, rules: LearningSettings) -> str:
    tally = f"{len(ballot.supporting):,} for, {len(ballot.contradicting):,} against"
    return f"Contested: {tally}, which is under {percent_as_set(rules.min_support_share)} support."
