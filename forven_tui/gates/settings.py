"""The `[gates]` section: what a strategy must show to enter each stage."""

from typing import Annotated

from msgspec import Meta

from forven_tui.core.settings import Amount, Count, Number, Positive, Section, Share, Timeout, Whole


class GatesSettings(Section, frozen=True):
    """The gates of a standalone lab."""

    #: A run with fewer trades neither passes nor fails a gate.
    min_trades: Count = 10
    #: The Sharpe floor, out of sample where there is such a result.
    min_sharpe: Number = 0.3
    #: The deepest backtest drawdown allowed.
    max_drawdown: Share = 0.30
    #: The most that the in-sample Sharpe ratio may be, as a multiple of the out-of-sample one.
    max_sharpe_ratio: Positive = 1.5
    #: Walk-forward folds needed.
    min_folds: Count = 2
    #: A fold with fewer trades does not count.
    min_fold_trades: Count = 5
    #: The share of walk-forward folds that must be profitable.
    min_profitable_folds: Share = 1 / 3
    #: Neighbouring settings needed for the perturbation test.
    min_neighbours: Count = 3
    #: The share of neighbouring settings that must be above the Sharpe floor.
    min_stable_neighbours: Share = 0.5
    #: The deepest 95th-percentile drawdown allowed over resampled trades.
    max_monte_carlo_drawdown: Share = 0.40
    #: How often the trades are resampled.
    monte_carlo_samples: Annotated[int, Meta(ge=100, le=100_000)] = 1000
    #: The seed of the Monte Carlo resampling. The same trades and seed always give the same result.
    monte_carlo_seed: Whole = 1
    #: Days from the first closed paper trade to the last, to go live.
    min_paper_days: Amount = 14.0
    #: Different days on which a paper trade must have closed, to go live.
    min_paper_trading_days: Count = 5
    #: Closed paper trades needed to go live.
    min_paper_trades: Count = 10
    #: The paper drawdown must stay under this, to go live.
    max_paper_drawdown: Share = 0.15
    #: The lowest paper profit factor, to go live.
    min_profit_factor: Amount = 1.2
    #: The account of every strategy whose trades have no return and no `--balance`. 0 assumes none.
    starting_balance: Amount = 0.0
    #: False waives the loading gate for strategies that have no `.py` module.
    require_python_module: bool = True
    #: The Python that imports a strategy's module. Empty means the one that runs this program.
    interpreter: str = ""
    #: How long importing a strategy's module may take.
    import_timeout_seconds: Timeout = 30.0
