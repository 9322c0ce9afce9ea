"""Why a skill in a Forven home has its confidence: Forven's last recount of the evidence, then later outcomes."""

from collections.abc import Sequence
from datetime import datetime

from forven_tui.core.text import counted
from forven_tui.core.times import day_text, parse_time
from forven_tui.skills.outcomes import OutcomeSum
from forven_tui.skills.rules import DECIMALS, Evidence, SkillDetail, SkillVersion, WhyLine, sharpe_of

SUPPORTS_ABOVE_SHARPE = 0.5

_RECOUNT = "Added evidence"
_LEAST_WEIGHT, _FADE_DAYS = 0.3, 90
_MOST_OUTCOME_LINES = 8


def last_recount(history: Sequence[SkillVersion]) -> datetime | None:
    """`history` is newest first."""
    return next((each.created_at for each in history if each.change_summary.startswith(_RECOUNT)), None)


def supports(entry: Evidence) -> bool:
    return (sharpe_of(entry) or 0) > SUPPORTS_ABOVE_SHARPE


def weight(entry: Evidence, at: datetime) -> float:
    recorded = parse_time(entry.get("recorded_at"))
    if recorded is None:
        return _LEAST_WEIGHT
    return max(_LEAST_WEIGHT, 1 - (1 - _LEAST_WEIGHT) * max(0, (at - recorded).days) / _FADE_DAYS)


def explain(detail: SkillDetail, recount: datetime | None, since: OutcomeSum, now: datetime) -> tuple[WhyLine, ...]:
    """`since` adds up the outcomes after the recount, of which the detail may hold only the newest."""
    confidence = detail.row.confidence or 0.0
    if recount:
        lines = [_recount_line(detail.evidence, recount)]
    else:
        start = confidence if since.start is None else since.start
        lines = [WhyLine(start, "as it was first given; Forven records no recount of its evidence")]
    told = detail.outcomes[: min(since.events, _MOST_OUTCOME_LINES)]
    if earlier := since.events - len(told):
        change = round(since.change - sum(each.confidence_delta for each in told), DECIMALS)
        lines.append(WhyLine(change, counted(earlier, "earlier outcome")))
    for each in reversed(told):
        day = f", {day_text(each.created_at, now)}" if each.created_at else ""
        lines.append(WhyLine(each.confidence_delta, each.story + day))
    if recount and (reset := detail.outcome_count - since.events):
        were = "was" if reset == 1 else "were"
        text = f"{counted(reset, 'older outcome')} {were} reset by the recount of {day_text(recount, now)}"
        lines.append(WhyLine(None, text))
    if rest := round(confidence - sum(line.amount or 0 for line in lines), DECIMALS):
        lines.append(WhyLine(rest, "unexplained by Forven's records"))
    return tuple(lines)


def _recount_line(evidence: Sequence[Evidence], at: datetime) -> WhyLine:
    supporting = [weight(entry, at) for entry in evidence if supports(entry)]
    total = sum(weight(entry, at) for entry in evidence)
    text = (
        f"{len(supporting)} of {counted(len(evidence), 'backtest')} above Sharpe {SUPPORTS_ABOVE_SHARPE} "
        f"({sum(supporting):.1f} of {total:.1f} by recency)"
    )
    return WhyLine(round(sum(supporting) / total, DECIMALS), text)
