"""A pattern's votes, written out as a hypothesis or a skill."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import median

from forven_tui.domain.hypotheses import Hypothesis
from forven_tui.domain.learning.confidence import (
    UNSCORED,
    Score,
    evidence_score,
    score_votes,
    stated_adjustment,
    weight_since,
)
from forven_tui.domain.learning.followed import Written
from forven_tui.domain.learning.rewording import relisted, reworded
from forven_tui.domain.learning.trials import Trial
from forven_tui.domain.learning.votes import Ballot, Vote
from forven_tui.domain.learning.wording import Trials, describe, findings, what_would_settle
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.domain.skills import Evidence, Skill
from forven_tui.domain.times import iso, parse_time

#: The `source` of the entries of `evidence.json` that learning wrote, and so may replace.
VOTE_SOURCE = "vote"
#: A file names this many runs at most. The database links them all.
MOST_RUNS_NAMED = 200

_COUNTED_KEYS = ("periods", "contested")


def counted_hypothesis(
    hypothesis: Hypothesis, foreign: Sequence[str], ballot: Ballot, written: Written, rules: LearningSettings
) -> tuple[Hypothesis, Written]:
    """The hypothesis as its votes now stand, and what to remember as written."""
    observation = describe(ballot, rules)
    supporting = sorted(run_id for vote in ballot.supporting for run_id in vote.run_ids)
    counted = replace(
        hypothesis,
        observation=reworded(hypothesis.observation, written.observation, observation),
        backtest_ids=tuple(dict.fromkeys((*foreign, *map(str, supporting[-MOST_RUNS_NAMED:])))),
        count=len(ballot.supporting),
        against=len(ballot.contradicting),
        last_supported_at=max((vote.last_recorded for vote in ballot.supporting), default=None),
        needs=what_would_settle(ballot, rules),
    )
    return counted, replace(written, observation=observation)


def uncounted_backtests(names: Iterable[str], votes: Iterable[Vote]) -> tuple[str, ...]:
    """Those that are no run behind one of these votes."""
    counted = {run_id for vote in votes for run_id in vote.run_ids}
    return tuple(name for name in names if not (name.isdecimal() and len(name) < 19 and int(name) in counted))


def is_annotated(hypothesis: Hypothesis, foreign: Sequence[str], written: Written) -> bool:
    """Whether its file holds anything that learning did not write, and so could not write again."""
    return bool(hypothesis.observation != written.observation or hypothesis.extra or foreign)


def worded_skill(
    skill: Skill, ballot: Ballot, trials: Trials, written: Written, rules: LearningSettings
) -> tuple[Skill, Written]:
    """The skill with learning's own lines brought up to date, and what to remember as written."""
    description = describe(ballot, rules)
    fresh_works, fresh_fails = findings(ballot, trials)
    what_works, works = relisted(skill.what_works, written.works, fresh_works)
    what_doesnt_work, fails = relisted(skill.what_doesnt_work, written.fails, fresh_fails)
    extra = {key: value for key, value in skill.extra.items() if key not in _COUNTED_KEYS}
    if rules.count_by == "period":
        extra["periods"] = str(len(ballot.votes))
    if ballot.is_contested(rules):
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
    skill: Skill, votes: Sequence[Vote], last: Score | None, outcomes: float, now: datetime, rules: LearningSettings
) -> tuple[Skill, Score]:
    """Score the votes anew. Whatever else moved the confidence or the samples since `last` is kept."""
    last = last or UNSCORED
    adjustment = stated_adjustment(last, skill.confidence, outcomes)
    score = score_votes(votes, now, rules, outcomes=outcomes, adjustment=adjustment)
    came_with = max(0, skill.sample_size - last.samples)
    return replace(skill, confidence=score.confidence, sample_size=came_with + score.samples), score


def carried_score(
    skill: Skill, evidence: Iterable[Evidence], votes: Sequence[Vote], now: datetime, rules: LearningSettings
) -> Score | None:
    """What another lab's votes gave a skill, if the same periods now vote here and would else count twice."""
    carried = [entry for entry in evidence if entry.get("source") == VOTE_SOURCE]
    if not any(entry.get("period") == vote.dates for entry in carried for vote in votes):
        return None

    def score_at(moment: datetime | None) -> float:
        weights = [
            weight_since(parse_time(entry.get("recorded_at")) or now, moment, rules) if moment else 1.0
            for entry in carried
        ]
        supporting = (weight for weight, entry in zip(weights, carried, strict=True) if entry.get("supports"))
        return evidence_score(sum(supporting), sum(weights), rules)

    # The file does not say when it was last re-aged, so anything between fresh and today's score is evidence.
    low, high = sorted((score_at(None), score_at(now)))
    samples = sum(runs for entry in carried if isinstance(runs := entry.get("runs"), int))
    return replace(UNSCORED, evidence=min(max(skill.confidence, low), high), samples=samples)


def last_validated(skill: Skill, votes: Sequence[Vote]) -> str | None:
    return str(max(vote.last_recorded for vote in votes).date()) if votes else skill.last_validated


def with_votes(evidence: Iterable[Evidence], ballot: Ballot, trials: Trials) -> list[Evidence]:
    """One entry for each vote, after the entries that others wrote."""
    kept = [entry for entry in evidence if entry.get("source") != VOTE_SOURCE]
    return [*kept, *(_entry(ballot, vote, [trials[run_id] for run_id in vote.run_ids]) for vote in ballot.votes)]


def _entry(ballot: Ballot, vote: Vote, runs: Sequence[Trial]) -> Evidence:
    """Forven's keys come first, and its reader takes no null for them."""
    entry = {
        "strategy_id": _names(runs, lambda run: run.strategy),
        "strategy_type": ballot.pattern.family,
        "asset": _names(runs, lambda run: run.asset),
        "regime": ballot.pattern.regime,
        "sharpe": round(vote.sharpe, 4),
        "win_rate": _median(run.win_rate for run in runs),
        "max_drawdown_pct": _median(run.max_drawdown for run in runs),
        "total_trades": sum(run.trades or 0 for run in runs),
        "recorded_at": iso(vote.first_recorded),
        "source": VOTE_SOURCE,
        "period": vote.dates,
        "supports": vote.supports,
        "reason": vote.reason,
        "runs": len(runs),
        "run_ids": list(vote.run_ids[-MOST_RUNS_NAMED:]),
    }
    return {key: value for key, value in entry.items() if value is not None}


def _names(runs: Sequence[Trial], name_of: Callable[[Trial], str | None]) -> str | None:
    names = sorted({name for run in runs if (name := name_of(run))})
    return f"{names[0]} and {len(names) - 1:,} more" if len(names) > 3 else ", ".join(names) or None


def _median(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return round(median(known), 4) if known else None
