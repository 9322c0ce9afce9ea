"""A small sweep from which the real loop learns one skill and one hypothesis."""

from forven_tui.core.permissions import Actor

SKILL = "indicator-rsi-1d"


def run(strategy, year, sharpe, **fields):
    period = {"start": f"{year}-01-01", "end": f"{year}-12-31", "timeframe": "1d", "asset": "SPX"}
    figures = {"trades": 20 + year % 7, "sharpe": sharpe, "total_return": round(sharpe / 8, 4), "win_rate": 0.55}
    return {"strategy": strategy, **period, **figures, "max_drawdown": round(0.2 - sharpe / 10, 4), **fields}


def learn_sweep(lab):
    """Runs 1 to 4 are for the skill and 5 is against. 6 has too few trades, and 7 opens a hypothesis."""
    returns = [0.04, -0.02, 0.03, 0.05, -0.06, 0.02, 0.01, 0.04, -0.01, 0.05]
    runs = [
        *(run("RsiDip", year, sharpe) for year, sharpe in ((2015, 0.9), (2016, 1.4), (2017, 0.7))),
        run("RsiDip", 2018, 1.2, trade_returns=returns),
        run("RsiDip", 2019, 0.2),
        run("RsiDip", 2020, 2.1, trades=4, params={"length": 14, "level": 30}),
        run("MacdTrend", 2020, 0.8, asset="COMP"),
    ]
    lab.ingest.value(runs, "sweep.json", Actor.USER)
    lab.learning.learn()
    return lab
