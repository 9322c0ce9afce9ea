import pytest

from forven_tui.core.families import family_of, main_family, members, stated_family


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("SmaCross", "sma"),
        ("SMACross", "sma"),
        ("emacrossover", "ema"),
        ("rsi_v2", "rsi"),
        ("RSI14", "rsi"),
        ("RsiMeanReversion", "rsi"),
        ("connors_rsi", "rsi"),
        ("StochRSI", "rsi"),
        ("SuperTrend", "supertrend"),
        ("ETH-EMA_CROSS-S00002", "ema"),
        ("Exponential Moving Average", "ema"),
        ("obv_trend", "volume"),
        ("MacdTrend(ema=12,rsi=3)", "macd"),
        ("BBRSISimpleStrategy", "bollinger+rsi"),
        ("rsi_bollinger", "bollinger+rsi"),
    ],
)
def test_indicator_words_give_the_family(name: str, family: str) -> None:
    assert family_of(name) == family


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("StarRise", "star-rise"),
        ("StarRise_V3", "star-rise"),
        ("star_rise_strat v1.2 (1)", "star-rise"),
        ("SmartMoney", "smart-money"),
        ("DemandZones", "demand-zones"),
        ("Reversion", "reversion"),
        ("Strategy002", "strategy-002"),
        ("Strategy002_v3", "strategy-002"),
        ("E0V1E", "e0v1e"),
        ("NASOSv4", "nasos"),
        ("NASOSv5_mod3", "nasos"),
        ("MyStrat_v3", "mystrat"),
        ("MyStrategy", "mystrategy"),
        ("NOTankAi_15", "notankai"),
        ("NOTankAi_15_fix", "notankai"),
        ("HarmonicDivergence_fix", "harmonic-divergence"),
        ("NostalgiaForInfinityX4", "nostalgia-for-infinity-x"),
        ("BTC_1h_breakout", "btc-breakout"),
        ("Top_10_momentum", "top-10-momentum"),
        ("NFI_4_fix", "nfi"),
        ("BinHV45", "binhv"),
        ("EI4_t4c0s_V2_2", "ei4-t4c0s"),
        ("均线策略_v2", "均线策略"),
        ("", ""),
        ("???", ""),
    ],
)
def test_other_names_lose_only_their_version(name: str, family: str) -> None:
    assert family_of(name) == family


def test_the_main_family_of_a_combination_is_the_first_named() -> None:
    assert main_family("rsi_bollinger") == "rsi"
    assert main_family("StarRise_V3") == "star-rise"


def test_a_stated_family_meets_the_one_found_in_a_name() -> None:
    assert stated_family(" RSI + Bollinger ") == family_of("BBRSI")
    assert stated_family("Mean Reversion") == family_of("MeanReversionV2")
    assert members("bollinger+rsi") == ("bollinger", "rsi")
