import math

import pytest

from forven_tui.evidence.candidates import candidate_among
from forven_tui.evidence.luck import Searches, days_until_below, drift, expected_sharpe, luck
from forven_tui.evidence.trials import by_name
from tests.evidence.trials import RULES, days, swings, trial, year


@pytest.mark.parametrize(
    ("z", "trials", "correlation", "expected"),
    [(3, 200, 0, 0.2367), (3, 200, 0.5, 0.0830), (3, 200, 0.9, 0.0130), (0, 9, 0.5, 0.9), (1.645, 1, 0.9, 0.05)],
)
def test_luck(z, trials, correlation, expected):
    assert luck(z, trials, correlation) == pytest.approx(expected, abs=6e-5)


def test_luck_stays_a_chance_at_the_extremes():
    assert (luck(-1e3, 10**12, 0.9), luck(1e3, 10**12, 0)) == (pytest.approx(1), 0)


def test_the_expected_sharpe_ratio():
    assert expected_sharpe(1.4, 0.2, 3) == pytest.approx((0.343, 1.759), abs=1e-3)


def search(trials, declared=0):
    return Searches(by_name(trials).values(), declared, RULES).over(year(2001))


def test_trials_are_all_runs_on_overlapping_dates_whether_or_not_they_can_teach():
    counted = [
        trial(1),
        trial(1, excluded=True),
        trial(None),
        trial(1, trades=2),
        trial(1, None),
        trial(1, days(300, 400)),
    ]
    apart = [trial(1, 2000), trial(1, 2002), trial(1, days(364, 100))]
    assert search(counted + apart, declared=100).trials == 106


def test_a_heatmaps_cell_that_is_also_a_whole_run_counts_once():
    cells = [trial(n / 10, None, {"n": n}, trades=None) for n in range(5)]
    assert search([*cells, trial(0.4, 2001, {"n": 4})]).trials == 5


def test_undated_runs_are_trials_on_the_dates_of_their_own_strategy():
    others = [trial(1, 1990, name="other"), trial(1, None, name="other"), trial(1, None, name="never dated")]
    assert search([trial(1), *others]).trials == 2


def test_trials_that_move_together_are_a_smaller_search():
    assert search([trial(1)] * 9).correlation == 0
    assert search([trial(1)] * 10).correlation == 0.9
    assert search([trial(0.5), trial(-0.5)] * 5).correlation == pytest.approx(1 - 2.5 / 9)
    assert search([trial(3), trial(-3)] * 5).correlation == 0


@pytest.mark.parametrize(("parameters", "values", "searched"), [(3, 12, 12), (4, 12, 81), (4, 2, 16), (10, 12, 59049)])
def test_an_optimiser_searched_more_than_it_reports(parameters, values, searched):
    found = search(
        [trial(1, params={f"p{at}": n % values for at in range(parameters)} | {"fixed": 1}) for n in range(12)]
    )
    assert found[:3] == (12, searched, 0.9 if parameters < 4 else 0)


def test_a_look_ahead_in_the_family_raises_no_expectation():
    assert search([trial(1), trial(30, name="peeks")]).mean_sharpe == 1


def best(trials):
    return candidate_among(trials, swings(), RULES)


def test_one_settings_runs_are_joined_with_its_bad_holdout():
    found = best([trial(2, 2001, {"n": 1}), trial(-1, 2002, {"n": 1}), trial(0, 2001, {"n": 2})])
    assert (found.lead.setting, found.z) == ("n=1", pytest.approx(1 / math.sqrt(2)))


def test_a_setting_on_under_half_of_the_days_is_no_candidate():
    assert best([trial(4, 2001, {"n": 1}), trial(0.1, days(0, 1095), {"n": 2})]).lead.setting == "n=2"


def test_without_stated_settings_the_best_of_each_period_is_not_picked():
    found = best([trial(sharpe, number) for number in (2001, 2002, 2003) for sharpe in (2, -2)])
    assert found.pooled.sharpe == pytest.approx(2 / 3)


def test_a_long_run_is_not_displaced_by_its_best_year():
    assert best([trial(0.5, days(0, 730)), trial(2, 2001)]).pooled[:2] == (730, 0.5)


def test_a_walk_forward_with_new_settings_in_each_fold_is_one_candidate():
    assert best([trial(1, 2000 + n, {"n": n}) for n in (1, 2, 3)]).z == pytest.approx(math.sqrt(3))


def test_a_holdout_that_states_only_its_exits_still_counts_against_its_epoch():
    epochs = [trial(sharpe, 2001, {"stoploss": -0.1, "rsi": sharpe}, tool="freqtrade") for sharpe in (1, 3)]
    assert best([*epochs, trial(-3, 2002, {"stoploss": -0.1}, tool="freqtrade")]).pooled[:2] == (730, 0)


BACKTEST = [0.03, -0.01] * 50


def test_a_record_like_its_backtest_is_never_below_and_a_steady_loser_soon_is():
    assert days_until_below(BACKTEST, BACKTEST * 10) is None
    assert days_until_below(BACKTEST, [-0.02] * 30) < 12


def test_a_huge_gain_ends_the_drift_without_turning_it_negative():
    assert [*drift(BACKTEST, [50, -0.02])] == [0, 0]
