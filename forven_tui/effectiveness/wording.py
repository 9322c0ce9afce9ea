"""A record in words: what is missing, and why its two verdicts disagree."""

from forven_tui.core.text import counted, percent_as_set, percent_beside
from forven_tui.effectiveness.records import RecordStatus, SkillRecord
from forven_tui.effectiveness.rules import Verdict, wins_to_prove
from forven_tui.effectiveness.settings import EffectivenessSettings

# Beyond this, "N more wins in a row" is arithmetic and not a prospect.
_PLAUSIBLE_STREAK = 20


def explain_proof(record: SkillRecord, rules: EffectivenessSettings) -> str:
    """Since when the skill is proven, or what it lacks."""
    streak = record.consecutive_failures
    if record.proven:
        since = f"Proven since {record.proven_at:%Y-%m-%d}."
        if record.wilson < rules.min_bound:
            left = counted(rules.demotion_streak - streak, "more loss", "more losses")
            return f"{since} Its bound has slipped under {percent_as_set(rules.min_bound)}: " + (
                f"{left} in a row would demote it."
            )
        return f"{since} The last {streak} trades lost." if streak > 1 else since
    wins = wins_to_prove(record.successes, record.applied, rules)
    run = "1 more win" if wins == 1 else f"{wins:,} more wins in a row"
    sentences = [
        f"Demoted on {record.demoted_at:%Y-%m-%d}." if record.demoted_at else "",
        _shortfall(record, rules),
        f"{run} would prove it." if wins <= _PLAUSIBLE_STREAK else f"Proof is {run} away.",
        f"The last {streak} trades lost." if streak >= max(2, rules.demotion_streak) else "",
    ]
    return " ".join(filter(None, sentences))


def explain_lift(record: SkillRecord, rules: EffectivenessSettings) -> str:
    """What was compared, or which strategies are missing for a comparison."""
    if lift := record.lift:
        compared = (
            f"The {record.strategies:,} strategies that cite it win {lift.citing_rate:.0%} "
            f"on average, the other {record.other_strategies:,} win {lift.others_rate:.0%}."
        )
        meaning = {
            Verdict.UNKNOWN: f"With this many, a verdict takes a gap above {lift.margin * 100:.0f} points.",
            Verdict.HELPS: "That is an association, not proof of cause.",
            Verdict.HURTS: "That is an association: the others may just cite better skills.",
        }
        return f"{compared} {meaning[lift.verdict]}"
    citing = rules.lift_min_strategies - record.strategies
    others = rules.lift_min_strategies - record.other_strategies
    needs = []
    if citing > 0:
        needs.append(counted(citing, "more strategy that cites it", "more strategies that cite it"))
    if others > 0 and needs:
        needs.append(counted(others, "more that does not", "more that do not"))
    elif others > 0:
        needs.append(counted(others, "more strategy that does not cite it", "more strategies that do not cite it"))
    return f"Needs trades from {' and '.join(needs)}."


def concentration(record: SkillRecord) -> str | None:
    """A warning when the record is mostly one strategy's."""
    if record.strategies == 1 and record.applied > 1:
        return f"All {record.applied:,} trades are from one strategy."
    if record.strategies > 1 and 3 * record.busiest_strategy_trades > 2 * record.applied > 8:
        busiest = record.busiest_strategy_trades
        return f"{busiest:,} of its {record.applied:,} trades are from one strategy."
    return None


def disagreement(record: SkillRecord, rules: EffectivenessSettings) -> str | None:
    """Why the proven rule and lift do not say the same, if they do not."""
    if record.lift is None:
        return None
    others = f"strategies without it win {record.lift.others_rate:.0%}"
    if record.verdict is Verdict.HELPS and not record.proven:
        if record.status is not RecordStatus.FAILING:
            return f"It helps, yet is not proven: {others}, but its own bound is still too low."
        if record.lift.citing_rate >= rules.min_rate:
            return "It helps, yet fails: most citing strategies win, but the busiest ones lose."
        needed = percent_as_set(rules.min_rate)
        return f"It helps, yet fails: {_rate(record, rules)} is under the fixed {needed}, but {others}."
    if not record.proven or record.verdict is Verdict.HELPS:
        return None
    opening = "Proven, yet it hurts" if record.verdict is Verdict.HURTS else "Proven, yet not known to help"
    if record.lift.citing_rate < rules.min_rate:
        return (
            f"{opening}: its busiest strategies carry the rate, and the average citing strategy "
            f"wins only {percent_beside(record.lift.citing_rate, rules.min_rate)}."
        )
    if record.lift.others_rate >= rules.min_rate or record.verdict is Verdict.HURTS:
        return f"{opening}: proof only has to beat {percent_as_set(rules.min_bound)}, and {others} anyway."
    return (
        f"{opening}: proof counts {record.applied:,} trades as independent, while lift has only "
        f"{record.strategies:,} strategies against {record.other_strategies:,} to go on."
    )


def _shortfall(record: SkillRecord, rules: EffectivenessSettings) -> str:
    if record.status is RecordStatus.TOO_FEW:
        return f"It has {record.applied} of the {rules.min_applications} trades needed."
    if record.status is RecordStatus.FAILING:
        return f"{_rate(record, rules)} is under the {percent_as_set(rules.min_rate)} needed."
    bound = percent_beside(record.wilson, rules.min_bound)
    return f"Its bound of {bound} is under {percent_as_set(rules.min_bound)}."


def _rate(record: SkillRecord, rules: EffectivenessSettings) -> str:
    return percent_beside(record.rate, rules.min_rate)
