import math

import pytest

from forven_tui.runs.series import smoothing_of
from tests.evidence.trials import RULES, days, trial


@pytest.mark.parametrize(
    ("gain", "market", "exposure", "share"),
    [
        (0.21, 0.1, None, 0.5),
        (0.21, 0.1, 0.5, 0.75),
        (0.21, 0.5, 1, 0),
        (0.21, -0.5, 1, 1),
        (0.21, 1 / 1.1 - 1, -1, 0.5),
        (0.21, None, None, 1),
        (0, -0.5, 1, 0),
        (-1, 0.1, 1, 0),
    ],
)
def test_a_gain_is_credited_for_the_share_that_the_market_did_not_give(gain, market, exposure, share):
    assert trial(2, total_return=gain, market_return=market, exposure=exposure).credited == pytest.approx(2 * share)


def test_few_losses_shrink_a_gain_and_many_do_not():
    wins = 30 / 32
    assert trial(3, win_rate=29 / 30).credited == pytest.approx(
        3 / (1 + (2 * wins - 1) / math.sqrt(wins * (1 - wins)) * 3 / (2 * math.sqrt(30)))
    )
    assert trial(3, win_rate=0.4).credited == 3


def test_a_loss_is_never_shrunk():
    assert trial(-2, win_rate=0.9, smoothing=3, total_return=-0.1, market_return=-0.5).credited == -2


def test_streaks_count_for_less():
    by_week = [sign for week in range(52) for sign in [1 if week % 2 else -1] * 7]
    assert smoothing_of(by_week) == pytest.approx(math.sqrt(7), rel=0.02)
    assert (smoothing_of([1, -1] * 100), smoothing_of([0.1] * 100)) == (1, None)
    assert trial(3, smoothing=2).credited == 1.5


@pytest.mark.parametrize(
    ("sharpe", "length", "fields", "expected"),
    [
        (7.01, 365, {}, True),
        (6.99, 365, {}, False),
        (50, 28, {}, True),
        (50, 27, {}, False),
        (50, 365, {"trades": 9}, False),
        (50, 365, {"excluded": True}, False),
        (9, 365, {"total_return": 1, "market_return": 9}, True),
    ],
)
def test_too_good_takes_five_beyond_two_standard_errors(sharpe, length, fields, expected):
    assert trial(sharpe, days(0, length), **fields).is_too_good is expected


@pytest.mark.parametrize(
    ("market", "length", "regime"),
    [
        (0.11, 365, "TREND_UP"),
        (0.1, 365, "RANGE_BOUND"),
        (-0.06, 182, "TREND_DOWN"),
        (-0.16, 730, None),
        (None, 365, None),
    ],
)
def test_a_regime_is_inferred_only_where_one_can_describe_the_run(market, length, regime):
    assert trial(1, days(0, length), market_return=market).regime(RULES) == regime
    assert trial(1, days(0, length), market_return=market, given_regime="HIGH_VOL").regime(RULES) == "HIGH_VOL"
