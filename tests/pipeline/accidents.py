"""Evidence for one strategy, a piece at a time, on dates that do not overlap."""

from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.ingest.service import IngestOptions
from forven_tui.strategies.records import Role


def run(year, **figures):
    good = {"strategy": "RsiDip", "trades": 20, "sharpe": 1.0, "max_drawdown": 0.1, "total_return": 0.1}
    return good | {"start": f"{year}-01-01", "end": f"{year}-12-31"} | figures


def give(bench, strategy, role, *years, **figures):
    runs = [run(year, params={"of": strategy, "year": year}, **figures) for year in years]
    return bench.lab.ingest.value(
        runs, "a test", Actor.USER, IngestOptions(attach_to=strategy, role=Role(role))
    ).run_ids


def in_gauntlet(bench, **fields):
    strategy = bench.register(**fields)
    give(bench, strategy, "backtest", 2015)
    bench.cycle()
    return strategy


def folds(bench, strategy):
    return give(bench, strategy, "walk-forward", 2016, 2017)


def holdout(bench, strategy):
    return give(bench, strategy, "out-of-sample", 2018)


def died(bench, **fields):
    """In the gauntlet, of folds without a holdout. Returns the strategy and the folds."""
    strategy = in_gauntlet(bench, **fields)
    runs = folds(bench, strategy)
    bench.cycle()
    assert bench.stage(strategy) is Stage.ARCHIVED
    return strategy, runs


def revive(bench, strategy, stage=Stage.GAUNTLET):
    bench.lab.strategies.move(strategy, stage, Actor.USER)
