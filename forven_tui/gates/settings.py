"""The `[gates]` section: what a strategy must show to enter each stage."""

from dataclasses import dataclass

_SHARES = (
    "max_drawdown",
    "min_profitable_folds",
    "min_stable_neighbours",
    "max_monte_carlo_drawdown",
    "max_paper_drawdown",
)
_COUNTS = ("min_trades", "min_folds", "min_fold_trades", "min_neighbours", "min_paper_trades", "min_paper_trading_days")
_POSITIVE = ("max_sharpe_ratio", "import_timeout_seconds")


@dataclass(frozen=True)
class GatesSettings:
    """The gates of a standalone lab."""

    #: A run with fewer trades neither passes nor fails a gate.
    min_trades: int = 10
    #: The Sharpe floor, out of sample where there is such a result.
    min_sharpe: float = 0.3
    #: The deepest backtest drawdown allowed.
    max_drawdown: float = 0.30
    #: The most that the in-sample Sharpe ratio may be, as a multiple of the out-of-sample one.
    max_sharpe_ratio: float = 1.5
    #: Walk-forward folds needed.
    min_folds: int = 2
    #: A fold with fewer trades does not count.
    min_fold_trades: int = 5
    #: The share of those folds that must be profitable.
    min_profitable_folds: float = 1 / 3
    #: Neighbouring settings needed for the perturbation test.
    min_neighbours: int = 3
    #: The share of those settings that must be above the Sharpe floor.
    min_stable_neighbours: float = 0.5
    #: The deepest 95th-percentile drawdown allowed over resampled trades.
    max_monte_carlo_drawdown: float = 0.40
    #: How often the trades are resampled.
    monte_carlo_samples: int = 1000
    #: The seed of that resampling. The same trades and seed always give the same result.
    monte_carlo_seed: int = 1
    #: Days from the first closed paper trade to the last, to go live.
    min_paper_days: float = 14.0
    #: Different days on which a paper trade must have closed, to go live.
    min_paper_trading_days: int = 5
    #: Closed paper trades needed to go live.
    min_paper_trades: int = 10
    #: The paper drawdown must stay under this, to go live.
    max_paper_drawdown: float = 0.15
    #: The lowest paper profit factor, to go live.
    min_profit_factor: float = 1.2
    #: The account of every strategy whose trades have no return and no `--balance`. 0 assumes none.
    starting_balance: float = 0.0
    #: False waives the loading gate for strategies that have no `.py` module.
    require_python_module: bool = True
    #: The Python that imports a strategy's module. Empty means the one that runs this program.
    interpreter: str = ""
    #: How long that import may take.
    import_timeout_seconds: float = 30.0

    def __post_init__(self) -> None:
        for name in _SHARES:
            if not 0 < getattr(self, name) <= 1:
                raise ValueError(f"{name} must be a fraction above 0 and at most 1, such as 0.3")
        for name in _COUNTS:
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be 1 or more")
        for name in _POSITIVE:
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")
        for name in ("min_paper_days", "min_profit_factor", "starting_balance"):
            if getattr(self, name) < 0:
                raise ValueError(f"{name} must be 0 or more")
        if not 100 <= self.monte_carlo_samples <= 100_000:
            raise ValueError("monte_carlo_samples must be from 100 to 100000")
        if self.import_timeout_seconds > 3600:
            raise ValueError("import_timeout_seconds must be at most 3600")
