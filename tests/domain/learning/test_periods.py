from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forven_tui.domain.periods import Period, independent_periods, joined, period_between
from tests.domain.learning.trials import NOW, RULES, year


def days(first: float, last: float) -> Period:
    return Period(NOW + timedelta(days=first), NOW + timedelta(days=last))


def counted(*periods: Period) -> dict[Period, Period]:
    return independent_periods(dict.fromkeys(periods, NOW), RULES)


def test_periods_are_the_same_from_nine_tenths_of_the_longer() -> None:
    assert days(0, 100).is_same(days(10, 100), RULES)
    assert not days(0, 100).is_same(days(11, 100), RULES)


def test_periods_are_independent_up_to_a_tenth_of_the_shorter() -> None:
    assert days(0, 100).is_independent(days(90, 500), RULES)
    assert not days(0, 100).is_independent(days(89, 500), RULES)


def test_the_earliest_end_is_picked_so_a_long_run_cannot_hide_short_ones() -> None:
    assert set(counted(days(0, 300), days(0, 100), days(100, 200))) == {days(0, 100), days(100, 200)}


def test_of_two_with_one_end_the_first_recorded_is_picked() -> None:
    recorded = {days(0, 100): NOW + timedelta(hours=1), days(50, 100): NOW}
    assert independent_periods(recorded, RULES) == {days(50, 100): days(50, 100)}


def test_nearly_equal_dates_join_one_period() -> None:
    assert set(counted(days(0, 100), days(3, 102), days(1, 99)).values()) == {days(1, 99)}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 300), st.integers(1, 120)), max_size=25))
def test_picks_are_independent_and_complete_in_any_order(spans: list[tuple[int, int]]) -> None:
    periods = [days(first, first + length) for first, length in spans]
    result = counted(*periods)
    picked = set(result.values())
    assert result == counted(*reversed(periods))
    assert all(a.is_independent(b, RULES) for a, b in combinations(picked, 2))
    for period in periods:
        assert (period in result) == any(period.is_same(each, RULES) for each in picked)
        assert not all(period.is_independent(each, RULES) for each in picked)


def test_a_single_day_has_a_length_and_backward_dates_are_no_period() -> None:
    assert period_between(NOW, NOW) == days(0, 1)
    assert period_between(NOW, NOW - timedelta(days=1)) is None
    assert period_between(NOW, None) is None


@pytest.mark.parametrize(
    ("start", "end", "text"),
    [
        ("1999-01-04", "2000-12-29", "1999 to 2000"),
        ("2023-01-01", "2024-01-01", "2023"),
        ("2024-03-01", "2024-09-01", "Mar to Aug 2024"),
        ("2023-11-02", "2024-01-30", "Nov 2023 to Jan 2024"),
        ("2024-03-01", "2024-03-29", "Mar 2024"),
        ("2024-03-01", "2024-03-08", "2024-03-01 to 2024-03-08"),
    ],
)
def test_a_period_is_written_as_coarsely_as_is_true(start: str, end: str, text: str) -> None:
    first, last = (datetime.fromisoformat(each).replace(tzinfo=UTC) for each in (start, end))
    assert str(Period(first, last)) == text


def test_only_periods_that_follow_each_other_are_joined() -> None:
    stretches = joined([year(2003), year(2000), year(2001)])
    assert [str(each) for each in stretches] == ["2000 to 2001", "2003"]
