"""How often the real rules find an edge that is there, and one that is not.

    python -m benchmarks.evidence [--families N]

The market has no drift: GARCH(1,1) with Student-t(5) shocks. Strategies are moving-average crossovers, long or short,
and an edge is a constant added to each day of every setting.
"""

import argparse
import math
import random
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate, product
from statistics import fmean

from benchmarks.report import Report
from forven_tui.core.periods import Period
from forven_tui.evidence.pooling import swings_of
from forven_tui.evidence.trials import Family, ForwardDay, Traded, Trading, Trial
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.findings import extract
from forven_tui.review.records import Review, Verdict
from forven_tui.review.rules import Reviewer
from forven_tui.runs.series import EPOCH_DAY, RunSeries, TradeList, deviation_of, ratios_of, smoothing_of
from forven_tui.runs.wording import setting_text

RULES = LearningSettings()
NOW = datetime(2026, 1, 1, tzinfo=UTC)
FIRST_DAY = datetime(2010, 1, 1, tzinfo=UTC).toordinal()
YEAR, WARM_UP, VOLATILITY = 365, 220, 0.01
MANY_SETTINGS = [*product(range(2, 22, 2), range(25, 225, 10))]
FEW_SETTINGS = [*product((5, 10, 20), (50, 100))]
EDGES = (0.0, 0.5, 1.0, 2.0)

#: Its setting, its first day from the start of the simulation, its daily returns, and other fields of its trial.
Simulated = tuple[dict[str, int], int, Sequence[float], dict[str, float]]


def shock(chance: random.Random) -> float:
    return chance.gauss() * math.sqrt(3 / chance.gammavariate(2.5, 2))


def market(chance: random.Random, days: int) -> list[float]:
    variance, returns = VOLATILITY**2, []
    for _ in range(days):
        returns.append(shock(chance) * math.sqrt(variance))
        variance = 0.02 * VOLATILITY**2 + 0.08 * returns[-1] ** 2 + 0.9 * variance
    return returns


def crossovers(chance: random.Random, settings: Sequence[tuple[int, int]], days: int) -> list[list[float]]:
    returns = market(chance, WARM_UP + days)
    sums = [*accumulate(accumulate(returns), initial=0.0)]
    lengths = {length for setting in settings for length in setting}
    means = {n: [(sums[day] - sums[day - n]) / n for day in range(WARM_UP, WARM_UP + days)] for n in lengths}
    return [
        [
            r if quick > slower else -r
            for r, quick, slower in zip(returns[WARM_UP:], means[fast], means[slow], strict=True)
        ]
        for fast, slow in settings
    ]


def family_of(runs: Sequence[Simulated], edge: float = 0.0, traded: Traded | None = None) -> Family:
    trials, days = [], []
    for params, first, returns, others in runs:
        lift = edge * (deviation_of(returns) or 0) / math.sqrt(YEAR)
        days.append([each + lift for each in returns] if edge else returns)
        period = Period(FIRST_DAY + first, FIRST_DAY + first + len(returns))
        trial = Trial(len(trials), NOW, 50, ratios_of(days[-1])[0], period, params, setting_text(params), "1d")
        trials.append(trial._replace(smoothing=smoothing_of(returns), strategy="S", name="s", family="s", **others))
    return Family("s", 0, trials, [], {}, {"s": traded} if traded else {}, lambda run_id: swings_of(days[run_id]))


def review_of(family: Family, trading: Trading | None = None, series: RunSeries | None = None) -> Review:
    ((_, review),) = Reviewer(family, RULES).reviews({}, lambda _: trading, lambda _: series)
    return review


def skills(seed: int) -> list[bool]:
    """For each edge: whether any skill says that it works, and whether one says that it fails."""
    series = crossovers(random.Random(f"skills {seed}"), FEW_SETTINGS, 10 * YEAR)
    runs = [
        ({"fast": fast, "slow": slow}, first, returns[first : first + 2 * YEAR], {})
        for (fast, slow), returns in zip(FEW_SETTINGS, series, strict=True)
        for first in range(0, 10 * YEAR, 2 * YEAR)
    ]
    found = []
    for edge in EDGES:
        claims = {
            each.pattern.claims_failure
            for each in extract(family_of(runs, edge), RULES).findings
            if each.is_ready(RULES)
        }
        found += [False in claims, True in claims]
    return found


def best_of_200(seed: int) -> list[bool]:
    """For each edge: whether it holds, and whether it would if only its best run had been imported."""
    series = crossovers(random.Random(f"best {seed}"), MANY_SETTINGS, 3 * YEAR)
    runs = [
        ({"fast": fast, "slow": slow}, 0, each, {}) for (fast, slow), each in zip(MANY_SETTINGS, series, strict=True)
    ]
    found = []
    for edge in EDGES:
        family = family_of(runs, edge)
        alone = family._replace(trials=[max(family.trials, key=lambda trial: trial.credited)])
        found += [review_of(each).verdict is Verdict.HOLDS for each in (family, alone)]
    return found


def timers_in_a_bull_market(seed: int) -> list[bool]:
    """Twenty that are long at random, half of the time, in a market with a Sharpe ratio of 2."""
    chance = random.Random(f"timers {seed}")
    returns = [each + 2 * VOLATILITY / math.sqrt(YEAR) for each in market(chance, 3 * YEAR)]
    runs = []
    for number in range(20):
        held = [is_held for _ in range(len(returns) // 15) for is_held in [chance.random() < 0.5] * 15]
        own = [each * is_held for each, is_held in zip(returns, held, strict=True)]
        gain, market_gain = (math.prod(1 + each for each in days) - 1 for days in (own, returns))
        runs.append(
            ({"n": number}, 0, own, {"total_return": gain, "market_return": market_gain, "exposure": fmean(held)})
        )
    return [review_of(family_of(runs)).verdict is Verdict.HOLDS]


def even_day(chance: random.Random, edge: float) -> float:
    return VOLATILITY * (shock(chance) + edge / math.sqrt(YEAR))


def skewed_day(chance: random.Random, edge: float) -> float:
    """Nine small wins to one large loss."""
    return VOLATILITY * ((1 / 3 if chance.random() < 0.9 else -3) + 0.1 * chance.gauss() + edge / math.sqrt(YEAR))


def is_ever_below(day: Callable[[random.Random, float], float], edge: float, years: int, seed: int) -> list[bool]:
    """After a year's backtest at a Sharpe ratio of 2. The rule looks after every day, and its verdict stays."""
    chance = random.Random(f"forward {seed}")
    tested = [day(chance, 2) for _ in range(YEAR)]
    closed = [(FIRST_DAY + at - EPOCH_DAY) * 86_400.0 for at in range(YEAR)]
    gains = [day(chance, edge) for _ in range(years * YEAR)]
    days = [ForwardDay(FIRST_DAY + YEAR + at, 1, gain, gain, None) for at, gain in enumerate(gains)]
    family = family_of([({}, 0, tested, {})], traded=Traded(len(gains), sum(gains)))
    review = review_of(
        family, Trading(days, len(days)), RunSeries(trades=TradeList(tested, closed=closed, gains=tested))
    )
    return [review.forward.verdict == "below"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--families", type=int, default=1000)
    families = parser.parse_args().families
    report = Report(f"Evidence, on {families:,} simulated families a case")
    with ProcessPoolExecutor() as workers:

        def percents(case: Callable[[int], list[bool]]) -> list[float]:
            return [100 * fmean(each) for each in zip(*workers.map(case, range(families), chunksize=10), strict=True)]

        def add(what: str, percent: float, most: float | None = None, least: float | None = None) -> None:
            if most or least:
                (report.at_most if most else report.at_least)(what, percent, most or least, "%")
            else:
                report.add(what, f"{percent:.1f}%")

        found = percents(skills)
        for edge, works, fails in zip(EDGES, found[::2], found[1::2], strict=True):
            add(f'"Works" over ten years, Sharpe {edge:g}', works, {0: 7}.get(edge), {1: 85}.get(edge))
            add(f'"Fails" over ten years, Sharpe {edge:g}', fails)
        found = percents(best_of_200)
        for edge, holds, alone in zip(EDGES, found[::2], found[1::2], strict=True):
            add(f"Best of 200 holds, Sharpe {edge:g}", holds, {0: 6}.get(edge), {1: 45, 2: 90}.get(edge))
            add("  if the other 199 are never imported", alone)
        add("Best of 20 random timers in a bull market holds", *percents(timers_in_a_bull_market))
        for kind, day in (("even", even_day), ("skewed", skewed_day)):
            add(
                f"Ever below in five years that match, {kind} days",
                *percents(partial(is_ever_below, day, 2, 5)),
                most=5,
            )
        for edge, years in ((0, 1), (0, 2), (-2, 1)):
            what = f"Below within {years} years of falling from Sharpe 2 to {edge}"
            add(what, *percents(partial(is_ever_below, even_day, edge, years)))
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
