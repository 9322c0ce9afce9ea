"""What a verdict was worked out from, in the forms that charts draw."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from statistics import median
from typing import NamedTuple

from forven_tui.evidence.candidates import Candidate
from forven_tui.evidence.luck import MOST_LUCK, Searches, day_means, expected_ranges
from forven_tui.evidence.trials import ForwardDay, Trial
from forven_tui.review.records import Review
from forven_tui.runs.records import ParamValue
from forven_tui.runs.series import RunSeries, day_of


class AmongTrials(NamedTuple):
    """Sharpe ratios as the test of luck weighs them: discounted, and scaled to the candidate's length."""

    trials: Sequence[float]
    candidate: float
    #: What the best of so many trials with no edge passes 1 time in 20.
    by_luck: float


class Sweep(NamedTuple):
    """Runs of one strategy on the same market and dates, which differ in these parameters."""

    names: Sequence[str]
    #: By the values of `names`. Where several runs have them, their median.
    sharpes: Mapping[tuple[ParamValue, ...], float]
    #: The candidate's values, if they are among them.
    chosen: tuple[ParamValue, ...] | None
    #: One of the runs.
    run_id: int


class Expected(NamedTuple):
    """After one trading day: the days' mean returns added up, and the range that the backtest gives that sum."""

    day: int
    made: float
    low: float
    high: float


class OneScale(NamedTuple):
    """Each trading day's mean return, in the backtest and, by day, since."""

    backtest: Sequence[float]
    forward: Mapping[int, float]
    is_on_stake: bool

    def expected(self) -> list[Expected]:
        days = zip(self.forward, accumulate(self.forward.values()), expected_ranges(self.backtest), strict=False)
        return [Expected(day, made, *expected) for day, made, expected in days]


def on_one_scale(backtests: Sequence[RunSeries], days: Sequence[ForwardDay]) -> OneScale:
    """On the stake if both state that, else on equity."""
    dated = [(series, [*map(day_of, series.trades.closed)]) for series in backtests if series.trades.closed]
    on_stake = [
        mean for series, closed in dated if series.trades.gains for mean in day_means(closed, series.trades.gains)
    ]
    if on_stake and (gains := {day.day: day.gain for day in days if day.gain is not None}):
        return OneScale(on_stake, gains, is_on_stake=True)
    on_equity = [
        mean
        for series, closed in dated
        if len(series.trade_returns) == len(closed)
        for mean in day_means(closed, series.trade_returns)
    ]
    returns = {day.day: day.equity_return for day in days if day.equity_return is not None}
    return OneScale(on_equity, returns, is_on_stake=False)


class Grounds(NamedTuple):
    review: Review
    candidate: Candidate | None
    #: Every run of its name.
    own: Sequence[Trial]
    searches: Searches
    days: Sequence[ForwardDay]
    #: The runs that those days were set against.
    backtests: Sequence[Trial]
    series_of: Callable[[int], RunSeries]

    def forward(self) -> OneScale:
        return on_one_scale([self.series_of(run.run_id) for run in self.backtests], self.days)

    def among_trials(self) -> AmongTrials | None:
        candidate, luck = self.candidate, self.review.luck
        if candidate is None or luck is None:
            return None
        root, credited = math.sqrt(candidate.pooled.years), candidate.pooled.credited
        needed = self.searches.over(candidate.period).z_needed(candidate.attempts) / root
        # That is found only to a hundredth, which must not put a candidate on the wrong side of it.
        by_luck = min(needed, credited) if luck <= MOST_LUCK else max(needed, credited)
        return AmongTrials([z / root for z in self.searches.zs_over(candidate.period)], credited, by_luck)

    def sweep(self) -> Sweep | None:
        """The one with the most settings, and of those the candidate's own."""
        lead = self.candidate.lead if self.candidate else None
        alike: defaultdict[object, list[Trial]] = defaultdict(list)
        for trial in self.own:
            if trial.sharpe is not None and trial.params and not trial.excluded:
                alike[trial.period, trial.asset, trial.timeframe, frozenset(trial.params)].append(trial)
        trials = max(alike.values(), key=lambda runs: (len({run.setting for run in runs}), lead in runs), default=[])
        names = [name for name in (trials[0].params if trials else ()) if len({t.params[name] for t in trials}) > 1]
        if not names:
            return None
        found = defaultdict(list)
        for trial in trials:
            found[tuple(trial.params[name] for name in names)].append(trial.sharpe or 0.0)
        sharpes = {values: median(each) for values, each in found.items()}
        chosen = tuple(lead.params[name] for name in names if name in lead.params) if lead else ()
        if lead in trials:
            sharpes[chosen] = lead.sharpe or 0.0
        return Sweep(names, sharpes, chosen if chosen in sharpes else None, trials[0].run_id)
