"""A confidence as lines that add up to it."""

from collections.abc import Callable
from datetime import datetime

from forven_tui.core.text import counted
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.confidence import NO_EVIDENCE, Score, score_days, stated_adjustment
from forven_tui.learning.findings import Finding
from forven_tui.learning.records import TrackedPattern
from forven_tui.learning.wording import tally, why_contested
from forven_tui.skills.rules import DECIMALS, Skill, WhyLine


def explain(
    skill: Skill,
    tracked: TrackedPattern | None,
    outcomes: float,
    outcome_count: int,
    now: datetime,
    rules: LearningSettings,
    has_drifted: Callable[[float], bool],
) -> tuple[WhyLine, ...]:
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
    if has_drifted(drift):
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
