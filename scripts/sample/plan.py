"""Which backtests the sample holds."""

from typing import NamedTuple

#: Each rule in sample_data/strategies: its parameters, and the settings that the sweeps try.
RULES: dict[str, tuple[tuple[str, ...], list[tuple[float, ...]]]] = {
    "bollinger_fade": (("n", "k"), [(5, 1.0), (10, 1.0), (10, 1.5), (20, 1.5)]),
    "donchian_breakout": (("entry", "leave"), [(5, 3), (8, 4), (10, 5), (20, 10)]),
    "macd_trend": (("fast", "slow", "signal"), [(5, 13, 4), (8, 17, 9), (12, 26, 9), (19, 39, 9)]),
    "rsi_dip": (("n", "lower", "upper"), [(2, 15, 70), (3, 25, 60), (4, 30, 60), (5, 35, 55)]),
    "rsi_ema_pullback": (
        ("n", "lower", "trend"),
        [(2, 15, 100), (2, 25, 100), (2, 25, 200), (3, 35, 200)],
    ),
    "sma_cross": (("fast", "slow"), [(3, 10), (5, 15), (5, 20), (10, 30)]),
    "snap_back": (("fall", "rise"), []),
    "stochastic_dip": (
        ("n", "lower", "upper"),
        [(5, 10, 70), (7, 10, 80), (10, 20, 70), (14, 20, 80)],
    ),
}


class Sweep(NamedTuple):
    """Every setting of every rule, over one window."""

    name: str
    assets: tuple[str, ...]
    first: str
    last: str


SWEEPS = [
    *(
        Sweep(f"indexes-{year}-{year + 1}", ("SP500", "NASDAQ"), str(year), str(year + 1))
        for year in range(1999, 2008, 2)
    ),
    *(
        Sweep(f"eurusd-2017-{month:02}", ("EURUSD",), f"2017-{month:02}", f"2017-{month + 1:02}")
        for month in range(5, 12, 2)
    ),
]


class Candidate(NamedTuple):
    """A strategy of the demo's pipeline. They were chosen with hindsight, to fill every stage."""

    name: str
    rule: str
    values: tuple[float, ...]
    asset: str
    #: Four years in sample begin here. Four out of sample follow, then three of forward trades.
    first_year: int
    #: Whether it has trade lists, walk-forward and perturbation runs, and forward trades.
    tested_further: bool = True


CANDIDATES = [
    Candidate("RsiEmaPullback_SPX", "rsi_ema_pullback", (2, 25, 100), "SP500", 2003),
    Candidate("RsiEmaPullback_COMP", "rsi_ema_pullback", (2, 15, 100), "NASDAQ", 2003),
    Candidate("RsiEmaSlow_SPX", "rsi_ema_pullback", (3, 35, 200), "SP500", 2005),
    Candidate("RsiDip_SPX", "rsi_dip", (2, 15, 70), "SP500", 2007),
    Candidate("BollingerFade_SPX", "bollinger_fade", (10, 1.5), "SP500", 2005),
    Candidate("BollingerFade_COMP", "bollinger_fade", (10, 1.5), "NASDAQ", 1999),
    Candidate("BollingerFast_SPX", "bollinger_fade", (5, 1.0), "SP500", 2001),
    Candidate("BollingerFast_COMP", "bollinger_fade", (5, 1.0), "NASDAQ", 2005),
    Candidate("StochasticDip_SPX", "stochastic_dip", (5, 10, 70), "SP500", 2007),
    Candidate("StochasticDip_COMP", "stochastic_dip", (5, 10, 70), "NASDAQ", 2007),
    Candidate("SmaCross_COMP", "sma_cross", (5, 15), "NASDAQ", 2007),
    Candidate("SmaSlow_COMP", "sma_cross", (10, 30), "NASDAQ", 2007),
    Candidate("Donchian_COMP", "donchian_breakout", (20, 10), "NASDAQ", 1999),
    Candidate("MacdTrend_COMP", "macd_trend", (12, 26, 9), "NASDAQ", 2007),
    Candidate("MacdTrend_SPX", "macd_trend", (12, 26, 9), "SP500", 2007),
    *(Candidate(f"SnapBack_{n}", "snap_back", (70, 10), f"INVENTED-{n}", 2008) for n in (2, 3)),
    Candidate("DonchianFast_SPX", "donchian_breakout", (5, 3), "SP500", 1999, False),
    Candidate("MacdFast_SPX", "macd_trend", (5, 13, 4), "SP500", 1999, False),
    Candidate("MacdFast_COMP", "macd_trend", (5, 13, 4), "NASDAQ", 2001, False),
    Candidate("MacdMid_SPX", "macd_trend", (8, 17, 9), "SP500", 2001, False),
    Candidate("MacdMid_COMP", "macd_trend", (8, 17, 9), "NASDAQ", 2001, False),
    Candidate("MacdSlow_SPX", "macd_trend", (19, 39, 9), "SP500", 2001, False),
    Candidate("MacdSlow_COMP", "macd_trend", (19, 39, 9), "NASDAQ", 2001, False),
]


class Backtest(NamedTuple):
    """One of a strategy that was never registered."""

    name: str
    rule: str
    setting: dict[str, float]
    asset: str
    first: str
    last: str


def down_days(years: range) -> list[Backtest]:
    return [
        Backtest("DownDays", "down_days", {"days": n}, "INVENTED", str(y), str(y)) for y in years for n in (1, 2, 3)
    ]


OTHER_TABLES = {
    "golden-cross": [Backtest("GoldenCross", "sma_cross", {"fast": 50, "slow": 200}, "SP500", "2003", "2008")],
    "invented-2011-2016": down_days(range(2011, 2017)),
    "invented-2017-2018": down_days(range(2017, 2019)),
}

#: A rule that reads the future, and what it does once it cannot.
LOOK_AHEAD = Backtest("CentredFade", "centred_fade", {"behind": 3, "ahead": 3}, "EURUSD", "2017-05", "2017-07")
LOOK_AHEAD_TRADED = LOOK_AHEAD._replace(setting={"behind": 3, "ahead": 0}, first="2017-08", last="2017-09")
