"""Every claim that one family's runs bear on, each with its votes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

from forven_tui.domain.families import members
from forven_tui.domain.learning.patterns import Pattern, PatternType
from forven_tui.domain.learning.periods import Period, same_periods
from forven_tui.domain.learning.trials import Trial
from forven_tui.domain.learning.votes import Ballot, FamilyMedian, cast_votes, median_sharpe
from forven_tui.domain.settings.learning import LearningSettings

NO_FAMILY = "no strategy name or family: give one with --strategy or --family"


@dataclass(frozen=True, slots=True)
class Extraction:
    #: In the order of their names, so that hypotheses are numbered alike in every lab.
    ballots: tuple[Ballot, ...]
    #: Settings that are followed from earlier, but are no longer their family's best.
    outranked: frozenset[Pattern]
    #: Why each run that teaches nothing does not, by run id.
    unusable: dict[int, str]


def extract(
    family: str,
    trials: Iterable[Trial],
    rules: LearningSettings,
    followed: Collection[Pattern] = (),
) -> Extraction:
    """Judge a family by all its trials. A `followed` pattern gets a ballot even if it is empty."""
    unusable: dict[int, str] = {}
    by_timeframe: dict[str | None, list[Trial]] = defaultdict(list)
    by_regime: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if reason := trial.why_unusable(rules) or (None if family else NO_FAMILY):
            unusable[trial.run_id] = reason
            continue
        by_timeframe[trial.timeframe].append(trial)
        if regime := trial.regime(rules):
            by_regime[regime].append(trial)

    works: PatternType = "combo" if len(members(family)) > 1 else "indicator"
    ballots = [
        cast_votes(Pattern("regime", family, regime=regime), group, rules) for regime, group in by_regime.items()
    ]
    best_settings: set[Pattern] = set()
    for timeframe, group in by_timeframe.items():
        ballots.append(cast_votes(Pattern(works, family, timeframe), group, rules))
        ballots.append(cast_votes(Pattern("failure", family, timeframe), group, rules))
        claim = Pattern("params", family, timeframe)
        if settings := _leading_settings(_setting_ballots(claim, group, rules), followed, rules):
            best_settings.add(settings[0].pattern)
            ballots.extend(settings)

    judged = {ballot.pattern for ballot in ballots}
    ballots.extend(Ballot(pattern, ()) for pattern in followed if pattern not in judged)
    ballots.sort(key=lambda ballot: (ballot.pattern.name, ballot.pattern.key))
    outranked = {each for each in followed if each.type == "params"} - best_settings
    return Extraction(tuple(ballots), frozenset(outranked), unusable)


def _setting_ballots(claim: Pattern, trials: Sequence[Trial], rules: LearningSettings) -> Iterator[Ballot]:
    by_setting: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.setting:
            by_setting[trial.setting].append(trial)
    family_median = _family_median(trials, rules)
    for setting in sorted(by_setting):
        yield cast_votes(claim._replace(setting=setting), by_setting[setting], rules, family_median)


def _leading_settings(
    ballots: Iterable[Ballot], followed: Collection[Pattern], rules: LearningSettings
) -> list[Ballot]:
    """The best, then those that are followed. The thousands of others in a sweep are not kept."""
    kept: list[Ballot] = []
    best, best_standing = None, None
    for ballot in ballots:
        if ballot.pattern in followed:
            kept.append(ballot)
        standing = _standing(ballot, followed, rules)
        if best_standing is None or standing > best_standing:
            best, best_standing = ballot, standing
    return [best, *(each for each in kept if each is not best)] if best else []


def _family_median(trials: Sequence[Trial], rules: LearningSettings) -> FamilyMedian:
    by_dates: dict[Period | None, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_dates[trial.period].append(trial)
    by_end = sorted((each for each in by_dates if each is not None), key=lambda each: each.end)

    @cache
    def over(period: Period | None) -> float:
        if period is None:
            return median_sharpe(by_dates[None])
        same = same_periods(by_end, period, rules)
        return median_sharpe([trial for each in same for trial in by_dates[each]])

    return over


def _standing(
    ballot: Ballot, followed: Collection[Pattern], rules: LearningSettings
) -> tuple[bool, int, int, bool, float]:
    """On equal votes the setting already followed stays, so that the lead does not flicker."""
    return (
        ballot.is_ready(rules),
        len(ballot.supporting),
        -len(ballot.contradicting),
        ballot.pattern in followed,
        median(vote.sharpe for vote in ballot.votes),
    )
