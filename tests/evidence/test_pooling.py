import math
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import fmean, stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forven_tui.core.periods import period_between
from forven_tui.evidence.pooling import pool, total
from tests.evidence.trials import NOW, days, swings, trial


def pooled(trials):
    return total(pool(trials, swings()))


def test_a_sweep_a_repeat_and_an_overlap_add_no_time():
    assert pooled([trial(1), trial(2), trial(3), trial(2, days(100, 50))])[:2] == (365, 2)


def test_three_good_weeks_do_not_displace_six_losing_years():
    weeks = [trial(3, days(first, 7)) for first in (100, 900, 1500)]
    assert pooled([trial(-0.5, days(0, 2190)), *weeks]).sharpe == pytest.approx(-0.5 + 1.75 * 21 / 2190)


def test_each_market_weighs_the_same_however_often_it_was_run():
    assert pooled([trial(2, asset="A") for _ in range(9)] + [trial(0, asset="B")]).sharpe == 1


def test_a_day_is_as_new_as_its_newest_run():
    later = NOW + timedelta(days=9)
    stretches = pool([trial(1, days(0, 30)), trial(1, days(10, 5), recorded_at=later)], swings())
    assert [(each.period.days, each.recorded_at) for each in stretches] == [(10, NOW), (5, later), (15, NOW)]


RUNS = st.tuples(st.integers(0, 40), st.integers(2, 30), st.integers(-3, 3), st.sampled_from("AB"), st.booleans())


@given(st.lists(RUNS, min_size=1, max_size=8), st.sets(st.integers(0, 70), max_size=3))
def test_it_equals_pooling_one_day_at_a_time(runs, cuts):
    chance, trials, daily = random.Random(1), [], {}
    by_day = defaultdict(lambda: defaultdict(list))
    for first, length, sharpe, asset, has_days in runs:
        trials.append(each := trial(sharpe, days(first, length), asset=asset, smoothing=1 if has_days else None))
        returns = daily[each.run_id] = [chance.gauss() for _ in range(length)]
        for day, value in enumerate(returns, each.period.first):
            swing = (value - fmean(returns)) / stdev(returns) if has_days else 0
            by_day[day][asset].append(swing * math.sqrt(365) + sharpe)
    expected = {day: fmean(map(fmean, markets.values())) for day, markets in by_day.items()}
    stretches = pool(trials, swings(daily), {days(cut, 1).first for cut in cuts})
    assert [day for each in stretches for day in range(*each.period)] == sorted(expected)
    for each in stretches:
        assert each.sharpe == pytest.approx(fmean(expected[day] for day in range(*each.period)), abs=1e-9)


def between(start, end, **options):
    return period_between(*(datetime.fromisoformat(each).replace(tzinfo=UTC) for each in (start, end)), **options)


@pytest.mark.parametrize(
    ("start", "end", "length", "text"),
    [
        ("2023-01-01", "2023-12-31", 365, "2023"),
        ("2023-01-01", "2024-01-01", 365, "2023"),
        ("1999-01-04", "2000-12-29", 726, "1999 to 2000"),
        ("2022-01-01", "2022-07-01", 181, "Jan to Jun 2022"),
        ("2023-11-01", "2024-02-29", 121, "Nov 2023 to Feb 2024"),
        ("2024-05-01", "2024-06-01", 31, "May 2024"),
        ("2024-05-10", "2024-05-20T12:00", 11, "2024-05-10 to 2024-05-20"),
        ("2024-05-01", "2024-05-01", 1, "2024-05-01"),
    ],
)
def test_a_period_is_whole_days_and_is_written_as_coarsely_as_is_true(start, end, length, text):
    assert (between(start, end).days, str(between(start, end))) == (length, text)


def test_backward_and_placeholder_dates_are_no_period():
    assert between("2024-01-02", "2024-01-01") is between("0001-01-01", "2024-01-01") is None
