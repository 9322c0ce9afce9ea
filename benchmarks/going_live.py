"""How often the brain asks to take a strategy live, with an edge and without one.

    python -m benchmarks.going_live [--searches N]

Each search fits 200 crossovers on three years of the market of `benchmarks.evidence`, and tests the best on a fourth,
with its halves as folds and four neighbours. If the gates let it onto paper, it closes a trade a day for a year, and
the brain plans after each. Every run is in the lab; failed holdouts are detached.
"""

import argparse
import math
import random
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial
from itertools import accumulate, islice
from operator import mul
from typing import NamedTuple

from benchmarks.evidence import FIRST_DAY, MANY_SETTINGS, NOW, RULES, VOLATILITY, YEAR, crossovers
from benchmarks.report import Report
from forven_tui.core.periods import Period
from forven_tui.core.stages import Stage
from forven_tui.evidence.pooling import swings_of
from forven_tui.evidence.trials import Family, ForwardDay, Trading, Trial
from forven_tui.gates.backtest import resampled_drawdown, runs_to_resample
from forven_tui.gates.rules import Evidence, ModuleCheck, ModuleState, live_gates
from forven_tui.gates.settings import GatesSettings
from forven_tui.pipeline.rules import AskToPromote, StrategyFacts, plan_for
from forven_tui.pipeline.settings import BrainSettings
from forven_tui.review.rules import EdgeJudge
from forven_tui.runs.series import EPOCH_DAY, RunSeries, TradeList, deepest_fall, ratios_of, smoothing_of
from forven_tui.runs.wording import setting_text
from forven_tui.strategies.gate_records import blocking
from forven_tui.strategies.paper import paper_record
from forven_tui.strategies.records import EvidenceRun, Role, Strategy, in_role

GATES, BRAIN = GatesSettings(), BrainSettings()
ON_PAPER = Strategy(id="S00001", name="S", family="s", stage=Stage.PAPER)
FITTED, HELD_OUT, PAPER = Period(0, 3 * YEAR), Period(3 * YEAR, 4 * YEAR), Period(4 * YEAR, 5 * YEAR)
FOLDS = (Period(HELD_OUT.first, HELD_OUT.first + YEAR // 2), Period(HELD_OUT.first + YEAR // 2, HELD_OUT.stop))
#: Of the account. Small enough that the limits on drawdown do little of the work.
POSITION = 0.4
MOST_TRIES = 20
RETRIES = {
    "once": "one holdout",
    "settings": f"the holdout retried with the next best settings, up to {MOST_TRIES} times",
    "markets": f"the holdout retried on other markets, up to {MOST_TRIES} times",
    "hidden": "the same, and the failed ones excluded",
}


class Fate(NamedTuple):
    on_paper: bool = False
    passed_the_other_gates: bool = False
    asked: bool = False


class Search:
    """One researcher's runs."""

    def __init__(self, seed: int, edge: float) -> None:
        self._chance = random.Random(f"live {seed}")
        self._lift = edge * VOLATILITY / math.sqrt(YEAR)
        self._returns = self._market(MANY_SETTINGS)
        self._trials: list[Trial] = []
        self._days: list[Sequence[float]] = []
        self._fitted = [self._run(Role.IN_SAMPLE, each, FITTED, self._returns[each]) for each in MANY_SETTINGS]

    def fate(self, retry: str) -> Fate:
        del self._trials[len(self._fitted) :], self._days[len(self._fitted) :]
        for setting, evidence in islice(self._tries(retry), 1 if retry == "once" else MOST_TRIES):
            if self._passes_into_paper(evidence):
                return self._on_paper(evidence, self._returns[setting][slice(*PAPER)])
            for run in in_role(evidence.runs, Role.OUT_OF_SAMPLE, Role.WALK_FORWARD) if retry == "hidden" else ():
                self._trials[run.run_id] = self._trials[run.run_id]._replace(excluded=True)
        return Fate()

    def _tries(self, retry: str) -> Iterator[tuple[tuple[int, int], Evidence]]:
        ranked = sorted(self._fitted, key=lambda run: -run.sharpe)
        for attempt, next_best in enumerate(ranked):
            fitted = next_best if retry == "settings" else ranked[0]
            setting = fast, slow = MANY_SETTINGS[fitted.run_id]
            near = sorted(MANY_SETTINGS, key=lambda each: math.hypot((each[0] - fast) / 2, (each[1] - slow) / 10))[:5]
            is_elsewhere = attempt and retry != "settings"
            returns = self._market(near) if is_elsewhere else self._returns
            run = partial(self._run, asset=f"market {attempt}" if is_elsewhere else None)
            runs = [
                fitted,
                run(Role.OUT_OF_SAMPLE, setting, HELD_OUT, returns[setting]),
                *(run(Role.WALK_FORWARD, setting, fold, returns[setting]) for fold in FOLDS),
                *(run(Role.PERTURBATION, each, HELD_OUT, returns[each]) for each in near[1:]),
            ]
            yield setting, Evidence(runs=runs, families={"s"}, module=ModuleCheck(ModuleState.COMPILES))

    def _passes_into_paper(self, evidence: Evidence) -> bool:
        """Resampling is slow, so it comes last."""
        if blocking(replace(evidence, resampled_drawdown=0.0).gates_into(Stage.PAPER, GATES)):
            return False
        lists = (self._days[run.run_id] for (run,) in runs_to_resample(evidence.runs, GATES))
        worst = max(resampled_drawdown(each, GATES.monte_carlo_samples, GATES.monte_carlo_seed) for each in lists)
        return not blocking(replace(evidence, resampled_drawdown=worst).gates_into(Stage.PAPER, GATES))

    def _on_paper(self, evidence: Evidence, returns: Sequence[float]) -> Fate:
        swings = {run_id: swings_of(self._days[run_id]) for run_id in range(len(self._fitted), len(self._days))}
        swings[evidence.runs[0].run_id] = swings_of(self._days[evidence.runs[0].run_id])
        judge = EdgeJudge(Family("s", 0, self._trials, [], {}, {}, swings.__getitem__), RULES, self._series)
        own = {run.run_id for run in evidence.runs if run.role is not Role.PERTURBATION}
        holdouts = {run.run_id for run in in_role(evidence.runs, Role.OUT_OF_SAMPLE)}
        trades, days, passed = [], [], False
        for day, gain in enumerate(returns, FIRST_DAY + PAPER.first):
            trades.append((datetime.fromordinal(day).replace(tzinfo=UTC), 10_000 * gain, gain))
            days.append(ForwardDay(day, 1, 10_000 * gain, gain, gain))
            paper = paper_record(trades, 10_000)
            # While another gate holds it, the plan is known without the slow one.
            if not blocking(live_gates(paper, GATES)):
                passed = True
                edge = judge.edge(own, holdouts, Trading(days, len(days)), date.fromordinal(day))
                case = StrategyFacts(
                    strategy=ON_PAPER, evidence=replace(evidence, paper=paper, edge=lambda edge=edge: edge)
                )
                if any(isinstance(step, AskToPromote) for step in plan_for(case, GATES, BRAIN).steps):
                    return Fate(True, True, True)
        return Fate(True, passed)

    def _market(self, settings: Sequence[tuple[int, int]]) -> dict[tuple[int, int], list[float]]:
        series = zip(settings, crossovers(self._chance, settings, PAPER.stop), strict=True)
        return {setting: [POSITION * (each + self._lift) for each in days] for setting, days in series}

    def _run(
        self, role: Role, setting: tuple[int, int], part: Period, returns: Sequence[float], asset: str | None = None
    ) -> EvidenceRun:
        days, run_id = returns[slice(*part)], len(self._trials)
        period, params = Period(*(FIRST_DAY + each for each in part)), dict(zip(("fast", "slow"), setting, strict=True))
        sharpe, curve = ratios_of(days)[0], [*accumulate((1 + each for each in days), mul, initial=1.0)]
        trial = Trial(run_id, NOW, len(days), sharpe, period, params, setting_text(params), "1d", asset=asset)
        self._trials.append(trial._replace(smoothing=smoothing_of(days), strategy="S", name="s", family="s"))
        self._days.append(days)
        first, last = map(str, period.dates)
        figures = {"sharpe": sharpe, "max_drawdown": deepest_fall(curve), "total_return": curve[-1] - 1}
        counts = {"trades": len(days), "listed_trades": len(days)}
        return EvidenceRun(run_id=run_id, role=role, params=trial.setting, start=first, end=last, **figures, **counts)

    def _series(self, run_id: int) -> RunSeries:
        days = self._days[run_id]
        closed = [(day - EPOCH_DAY) * 86_400.0 for day in range(*self._trials[run_id].period)]
        return RunSeries(trades=TradeList(days, closed=closed, gains=days))


def fates(edge: float, retries: Sequence[str], seed: int) -> list[Fate]:
    search = Search(seed, edge)
    return [search.fate(retry) for retry in retries]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--searches", type=int, default=500)
    searches = parser.parse_args().searches
    report = Report(f"Put up for live within a year on paper, of {searches:,} searches a case")
    with ProcessPoolExecutor() as workers:
        for edge, retries in ((0, [*RETRIES]), (1, ["once"]), (2, ["once", "settings"])):
            found = workers.map(partial(fates, edge, retries), range(searches), chunksize=5)
            for retry, each in zip(retries, zip(*found, strict=True), strict=True):
                on_paper, passed, asked = map(sum, zip(*each, strict=True))
                detail = f"{on_paper} on paper, {passed} passed the other gates, {asked} put up"
                what = f"Sharpe {edge}, {RETRIES[retry]}"
                if edge == 0:
                    report.at_most(f"{what}: of all", 100 * asked / searches, 8, "%", detail)
                elif edge == 2:
                    report.at_least(f"{what}: of those that passed", 100 * asked / passed, 85, "%", detail)
                else:
                    report.add(f"{what}: of those that passed", f"{asked / passed:.1%} ({detail})")
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
