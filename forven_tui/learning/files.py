"""Works out what a finding's hypothesis or skill should say, leaving alone the lines that a person wrote."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import median

from forven_tui.core.periods import Period, period_between
from forven_tui.core.text import listed, one_line
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_float, as_int
from forven_tui.evidence.pooling import Pooled
from forven_tui.evidence.trials import Trial
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.findings import Batch, Finding, Part, margin
from forven_tui.learning.rules import Score, WrittenText, score_days, stated_adjustment
from forven_tui.learning.wording import Advice, describe, what_would_settle
from forven_tui.skills.rules import Evidence, Skill

#: The `source` of the entries of `evidence.json` that learning wrote, and so may replace.
OWN_SOURCE = "vote"
#: A file names this many runs at most. The database links them all.
MOST_RUNS_NAMED = 200

_COUNTED_KEYS = ("periods", "contested")


def counted_hypothesis(
    hypothesis: Hypothesis, foreign: Sequence[str], finding: Finding, written: WrittenText, rules: LearningSettings
) -> tuple[Hypothesis, WrittenText]:
    """The hypothesis as its runs now stand, and what to remember as written."""
    observation = describe(finding)
    counted = replace(
        hypothesis,
        observation=reworded(hypothesis.observation, written.observation, observation),
        backtest_ids=tuple(dict.fromkeys((*foreign, *map(str, finding.supporting[-MOST_RUNS_NAMED:])))),
        count=finding.count,
        against=len(finding.contradicting),
        strength=round(finding.strength, 4),
        years=round(finding.pooled.years, 3),
        needs=what_would_settle(finding, rules),
    )
    return counted, replace(written, observation=observation)


def other_backtests(names: Iterable[str], run_ids: Collection[int]) -> tuple[str, ...]:
    """Those that name none of these runs."""
    return tuple(name for name in names if not (name.isdecimal() and len(name) < 19 and int(name) in run_ids))


def worded_skill(
    skill: Skill, finding: Finding, advice: Advice, written: WrittenText, rules: LearningSettings
) -> tuple[Skill, WrittenText]:
    """The skill with learning's own lines brought up to date, and what to remember as written."""
    description = describe(finding)
    what_works, works = relisted(skill.what_works, written.works, advice.works)
    what_doesnt_work, fails = relisted(skill.what_doesnt_work, written.fails, advice.fails)
    extra = {key: value for key, value in skill.extra.items() if key not in _COUNTED_KEYS}
    if rules.count_by == "period":
        extra["periods"] = str(len(finding.parts))
    if finding.is_contested(rules):
        extra["contested"] = "true"
    worded = replace(
        skill,
        description=reworded(skill.description, written.description, description),
        what_works=what_works,
        what_doesnt_work=what_doesnt_work,
        extra=extra,
    )
    return worded, replace(written, description=description, works=works, fails=fails)


def scored_skill(
    skill: Skill, finding: Finding, last: Score | None, outcomes: float, now: datetime, rules: LearningSettings
) -> tuple[Skill, Score]:
    """Score it anew. Whatever else moved the confidence or the samples since `last` is kept."""
    last = last or Score()
    adjustment = stated_adjustment(last, skill.confidence, outcomes)
    score = replace(
        score_days(finding.batches, now, rules), samples=finding.runs, outcomes=outcomes, adjustment=adjustment
    )
    came_with = max(0, skill.sample_size - last.samples)
    return replace(skill, confidence=score.confidence, sample_size=came_with + score.samples), score


def carried_score(
    skill: Skill, evidence: Sequence[Evidence], finding: Finding, now: datetime, rules: LearningSettings
) -> Score | None:
    """What another lab's runs gave a skill, if runs on the same dates are here and would else count twice."""
    carried = [entry for entry in evidence if entry.get("source") == OWN_SOURCE]
    periods = [period_between(parse_time(entry.get("start")), parse_time(entry.get("end"))) for entry in carried]
    if not any(period is None or any(period.shared_days(part.period) for part in finding.parts) for period in periods):
        return None
    samples = max(0, skill.sample_size - (len(evidence) - len(carried)))
    if None in periods:
        return Score(skill.confidence, samples)
    batches = [_batch(entry, finding, now, rules) for entry in carried]
    # The file does not say when it was last re-aged, so anything between fresh and today's score is evidence.
    fresh = [batch._replace(recorded_at=now) for batch in batches]
    low, high = sorted(score_days(each, now, rules).evidence for each in (fresh, batches))
    return Score(min(max(skill.confidence, low), high), samples)


def with_parts(evidence: Iterable[Evidence], finding: Finding, trials: Sequence[Trial]) -> list[Evidence]:
    """One entry for each part of its time, after the entries that others wrote."""
    entries = [entry for entry in evidence if entry.get("source") != OWN_SOURCE]
    by_period: dict[Period | None, list[Trial]] = {}
    for trial in trials:
        by_period.setdefault(trial.period, []).append(trial)
    for part in finding.parts:
        runs = [
            run for period, alike in by_period.items() if period and period.shared_days(part.period) for run in alike
        ]
        entries.append(_entry(finding, runs, _of_part(part)))
    if undated := by_period.get(None):
        recorded_at = iso(max(run.recorded_at for run in undated))
        own = {"sharpe": _median(run.sharpe for run in undated), "recorded_at": recorded_at, "period": "no dates"}
        entries.append(_entry(finding, undated, own))
    return entries


def _batch(entry: Evidence, finding: Finding, now: datetime, rules: LearningSettings) -> Batch:
    days = max(0, as_int(entry.get("days")) or 0)
    pooled = Pooled(days, *(as_float(entry.get(key)) or 0.0 for key in ("sharpe", "credited")))
    return Batch(parse_time(entry.get("recorded_at")) or now, days, margin(finding.pattern, pooled, rules))


def _of_part(part: Part) -> Evidence:
    start, end = part.period.dates
    return {
        "sharpe": round(part.pooled.sharpe, 4),
        "recorded_at": iso(part.recorded_at),
        "period": str(part.period),
        "start": str(start),
        "end": str(end),
        "days": part.pooled.days,
        "credited": round(part.pooled.credited, 4),
        "supports": part.supports,
        "reason": f"credited with {part.pooled.credited:z.2f}"
        if part.pooled.sharpe - part.pooled.credited >= 0.005
        else None,
    }


def _entry(finding: Finding, runs: Sequence[Trial], own: Evidence) -> Evidence:
    """Forven's keys come first, and its reader takes no null for them."""
    entry = {
        "strategy_id": listed(sorted({run.strategy for run in runs if run.strategy}), most=2) or None,
        "strategy_type": finding.pattern.family,
        "asset": listed(sorted({run.asset for run in runs if run.asset}), most=2) or None,
        "regime": finding.pattern.regime,
        "win_rate": _median(run.win_rate for run in runs),
        "max_drawdown_pct": _median(run.max_drawdown for run in runs),
        "total_trades": sum(run.trades or 0 for run in runs),
        **own,
        "source": OWN_SOURCE,
        "runs": len(runs),
        "run_ids": sorted(run.run_id for run in runs)[-MOST_RUNS_NAMED:],
    }
    return {key: value for key, value in entry.items() if value is not None}


def _median(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return round(median(known), 4) if known else None


def with_backtests(skill: Skill, evidence: Sequence[Evidence], names: Sequence[str]) -> tuple[Skill, list[Evidence]]:
    """Each backtest that the skill does not have yet becomes a sample, and an entry as Forven writes it."""
    known = {str(entry[key]) for entry in evidence for key in ("backtest_id", "strategy_id") if key in entry}
    new = [
        {"backtest_id": name, "source": "hypothesis_promotion"} for name in dict.fromkeys(names) if name not in known
    ]
    return replace(skill, sample_size=skill.sample_size + len(new)), [*evidence, *new]


def with_observation(skill: Skill, hypothesis: Hypothesis) -> Skill:
    line = one_line(hypothesis.observation)
    if not line or line in (*skill.what_works, *skill.what_doesnt_work):
        return skill
    skill = replace(skill, description=skill.description or line)
    if skill.type == "failure":
        return replace(skill, what_doesnt_work=(*skill.what_doesnt_work, line))
    return replace(skill, what_works=(*skill.what_works, line))


def reworded(current: str, last_written: str | None, fresh: str) -> str:
    return fresh if current.strip() in ("", last_written) else current


def relisted(
    current: Sequence[str], last_written: Mapping[str, str], fresh: Mapping[str, str]
) -> tuple[tuple[str, ...], dict[str, str]]:
    """The new list, and what to remember as written, by topic.

    A line of ours that was reworded or deleted is the person's from then on: its topic is
    remembered as "" and never written again.
    """
    taken = {topic: "" for topic, line in last_written.items() if line not in current or not line}
    topic_of = {line: topic for topic, line in last_written.items() if topic not in taken}
    lines = [fresh.get(topic_of[line], "") if line in topic_of else line for line in current]
    lines += [line for topic, line in fresh.items() if topic not in last_written and line not in lines]
    return tuple(filter(None, lines)), {**fresh, **taken}
