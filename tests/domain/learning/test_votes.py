from dataclasses import replace
from datetime import timedelta

import pytest

from forven_tui.domain.periods import Period
from forven_tui.learning.findings import cast_votes
from tests.domain.learning.trials import FAILS, NOW, RULES, WORKS, trial, year, yearly


def test_a_period_gives_one_vote_by_its_median_with_losers_included() -> None:
    (vote,) = cast_votes(WORKS, [trial(2.5), trial(0.1), trial(-0.4)], RULES).votes
    assert (vote.sharpe, vote.supports, len(vote.run_ids)) == (0.1, False, 3)


@pytest.mark.parametrize(
    ("sharpe", "works", "fails"),
    [(0.51, True, False), (0.5, False, False), (0.0, False, False), (-0.01, False, True)],
)
def test_the_sharpe_limits_are_strict(sharpe: float, works: bool, fails: bool) -> None:
    assert yearly(sharpe).votes[0].supports is works
    assert yearly(sharpe, pattern=FAILS).votes[0].supports is fails


@pytest.mark.parametrize(("exposure", "supports"), [(None, False), (1.0, False), (0.3, True)])
def test_works_must_beat_the_market_for_its_time_in_it(exposure: float, supports: bool) -> None:
    run = trial(1.0, total_return=0.2, market_return=0.4, exposure=exposure)
    (vote,) = cast_votes(WORKS, [run], RULES).votes
    assert vote.supports is supports
    assert vote.reason.endswith("beat the exposure-adjusted market")


def test_losing_less_than_the_market_is_no_failure() -> None:
    (vote,) = cast_votes(FAILS, [trial(-0.5, total_return=-0.1, market_return=-0.4)], RULES).votes
    assert (vote.supports, vote.reason) == (False, "Sharpe below 0 but did not lag the exposure-adjusted market")


def test_an_account_that_was_wiped_out_lagged_the_market() -> None:
    run = trial(-3.0, total_return=-1.2, market_return=-0.4)
    assert cast_votes(FAILS, [run], RULES).votes[0].supports


def test_overlapping_runs_are_uncounted_and_undated_ones_share_a_vote() -> None:
    long = trial(1.0, Period(year(2000).start, year(2003).end))
    ballot = cast_votes(WORKS, [trial(1.0, None), long, trial(1.0), trial(2.0, None)], RULES)
    assert [(vote.dates, len(vote.run_ids)) for vote in ballot.votes] == [
        ("2000", 1),
        ("no dates", 2),
    ]
    assert (ballot.uncounted, sum(len(vote.run_ids) for vote in ballot.votes)) == ((long.run_id,), 3)


def test_counting_by_run_makes_every_run_a_vote() -> None:
    ballot = cast_votes(WORKS, [trial(1.0)] * 3, replace(RULES, count_by="run"))
    assert ballot.is_ready(RULES)


@pytest.mark.parametrize(
    ("supporting", "against", "needed"),
    [(1, 0, 2), (2, 0, 1), (2, 1, 1), (3, 0, 0), (3, 1, 0), (3, 2, 3), (5, 4, 7)],
)
def test_promotion_takes_three_and_three_quarters(supporting: int, against: int, needed: int) -> None:
    ballot = yearly(*[1.0] * supporting, *[0.0] * against)
    assert ballot.votes_needed(RULES) == needed
    assert ballot.is_ready(RULES) is (needed == 0)
    assert yearly(*[1.0] * (supporting + needed), *[0.0] * against).is_ready(RULES)


@pytest.mark.parametrize(
    ("market_return", "years", "regime"),
    [
        (0.11, 1, "TREND_UP"),
        (0.11, 2, "RANGE_BOUND"),
        (0.1, 1, "RANGE_BOUND"),
        (-0.11, 1, "TREND_DOWN"),
        (-1.0, 1, "TREND_DOWN"),
        (900.0, 0.003, "TREND_UP"),
        (None, 1, None),
    ],
)
def test_the_regime_follows_the_annualised_market(
    market_return: float | None, years: float, regime: str | None
) -> None:
    run = trial(1.0, Period(NOW, NOW + timedelta(days=365.25 * years)), market_return=market_return)
    assert run.regime(RULES) == regime
    assert run._replace(given_regime="HIGH_VOL").regime(RULES) == "HIGH_VOL"


def test_a_median_that_lands_on_the_limit_is_not_above_it() -> None:
    (vote,) = cast_votes(WORKS, [trial(2.2), trial(-1.2)], RULES).votes
    assert (vote.sharpe, vote.supports) == (0.5, False)
