"""How the brain's cycle grows with the pipeline: `python -m benchmarks.brain`."""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.report import Report
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.core.times import utc_now
from forven_tui.lab.lab import Lab, create_lab, open_lab
from forven_tui.strategies.citation_store import add_citations
from forven_tui.strategies.records import Role
from forven_tui.strategies.store import attach_runs, insert_strategy, update_strategy
from forven_tui.trades.rules import TradeLabels
from tests.builders import write_skill

SKILLS = 50
FAMILIES = ("rsi", "sma", "macd", "donchian", "bollinger")
#: What the first cycle has to do with each ten strategies.
FATES = ("no evidence",) * 2 + ("rejected",) * 2 + ("held", "archived", "to paper", "to paper", "to live", "dethrone")
PROFITS = {"to live": (100, 100, -50) * 4, "dethrone": (-900, -900)}
IDLE_SECONDS = 600


class SteppedClock:
    def __init__(self) -> None:
        self.now = utc_now()

    def __call__(self) -> datetime:
        return self.now


def runs_for(fate: str, chance: random.Random) -> list[tuple[Role, dict[str, Any]]]:
    trade_returns = [round(chance.gauss(0.004, 0.01), 5) for _ in range(30)]
    robust = [
        (Role.OUT_OF_SAMPLE, {"trade_returns": trade_returns, "start": "2000-01-01", "end": "2019-12-31"}),
        *[(Role.WALK_FORWARD, {"start": f"{year}-01-01", "end": f"{year}-12-31"}) for year in (2018, 2019)],
        *[(Role.PERTURBATION, {"sharpe": 0.1} if fate == "archived" else {})] * 3,
    ]
    plain = {"no evidence": [], "rejected": [(Role.BACKTEST, {"sharpe": 0.1})], "held": [(Role.BACKTEST, {})]}
    return plain.get(fate, robust)


def build(home: Path, count: int) -> None:
    """Written in bulk, so that the first cycle also has to compile every module and resample every trade list."""
    chance = random.Random(1)
    good = {"trades": 30, "sharpe": 1.0, "max_drawdown": 0.1, "total_return": 0.1}
    with create_lab(home) as lab:
        for number in range(SKILLS):
            write_skill(home, f"skill-{number}", 0.9)
        lab.skills.refresh()
        (home / "rules").mkdir()
        runs, owners, trades = [], [], []
        with lab.store.write() as tx:
            for number in range(count):
                fate, name, module = FATES[number % len(FATES)], f"Rule {number}", f"rules/rule_{number}.py"
                (home / module).write_text(f"PERIOD = {number}\n")
                family = chance.choice(FAMILIES)
                strategy = insert_strategy(tx, name, family=family, module=module)
                add_citations(lab.store, strategy, [f"skill-{each}" for each in chance.sample(range(SKILLS), 2)])
                for role, figures in runs_for(fate, chance):
                    runs.append(good | {"strategy": name, "family": family, "params": {"n": len(runs)}} | figures)
                    owners.append((strategy, role))
                if fate in PROFITS:
                    update_strategy(tx, strategy, stage=Stage.PAPER.value)
                for day, pnl in enumerate(PROFITS.get(fate, ())):
                    closed_at = (tx.now - timedelta(days=2 * day)).isoformat()
                    trades.append({"strategy": strategy, "closed_at": closed_at, "pnl": pnl, "return": pnl / 10_000})
        lab.trades.import_value(trades, "benchmark", TradeLabels(), actor=Actor.USER)
        run_ids = lab.ingest.value(runs, "benchmark", Actor.USER).run_ids
        with lab.store.write() as tx:
            for run_id, (strategy, role) in zip(run_ids, owners, strict=True):
                attach_runs(tx, strategy, [run_id], role, Actor.USER)


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def first_cycle(lab: Lab, count: int) -> None:
    decided = Counter(decision.action for decision in lab.brain.run().decisions)
    tenth = count // len(FATES)
    expected = {"reject": 2 * tenth, "archive": tenth, "request_promotion": 3 * tenth, "request_dethrone": tenth}
    assert {action: decided[action] for action in expected} == expected, decided


def second_cycle(lab: Lab) -> None:
    assert not lab.brain.run().decisions


def rest(lab: Lab, clock: SteppedClock) -> None:
    """A tick a second, so that the periodic look at every module's file is paid for too."""
    for _ in range(IDLE_SECONDS):
        clock.now += timedelta(seconds=1)
        lab.brain.tick()


def measure(count: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        build(home := Path(folder) / "lab", count)
        with open_lab(home, clock=(clock := SteppedClock())) as lab:
            times = {"first": cpu_seconds(lambda: first_cycle(lab, count))}
            times["second"] = min(cpu_seconds(lambda: second_cycle(lab)) for _ in range(3))
            times["idle"] = cpu_seconds(lambda: rest(lab, clock)) / IDLE_SECONDS
            lab.strategies.edit("S00001", Actor.USER, family="changed")
            times["one"] = cpu_seconds(lab.brain.tick)
        return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strategies", type=int, default=10_000, help="the larger lab; a multiple of 100")
    many = parser.parse_args().strategies
    few = many // 10
    measure(len(FATES))  # pays for the imports
    before, large, after = measure(few), measure(many), measure(few)
    small = {name: (before[name] + after[name]) / 2 for name in before}
    report = Report(f"The brain, in CPU time: {many:,} strategies against {few:,}")
    for name, what in (("first", "A cycle that acts on every strategy"), ("second", "A cycle with nothing to change")):
        report.at_most(what, large[name] / small[name], 12, detail=f"{large[name]:.2f} s against {small[name]:.2f} s")
    for name, what in (("idle", "An idle tick, on average"), ("one", "A tick after one strategy changed")):
        report.add(what, f"{large[name] * 1000:.2f} ms against {small[name] * 1000:.2f} ms")
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
