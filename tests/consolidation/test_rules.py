from datetime import UTC, datetime

import pytest

from forven_tui.consolidation.rules import is_worthless, next_weekly
from forven_tui.consolidation.settings import ConsolidationSettings

RULES = ConsolidationSettings()
WEDNESDAY = datetime(2026, 3, 4, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("confidence", "samples", "archived"), [(0.2999, 20, True), (0.3, 20, False), (0.1, 19, False)]
)
def test_archiving_needs_low_confidence_and_enough_samples(confidence: float, samples: int, archived: bool) -> None:
    assert is_worthless(confidence, samples, RULES) is archived


def test_the_first_weekly_evening_is_the_sunday_after_the_lab_is_a_week_old() -> None:
    assert next_weekly(WEDNESDAY, None, RULES) == datetime(2026, 3, 15, 19, tzinfo=UTC)


@pytest.mark.parametrize(("day", "hour", "next_day"), [(15, 19, 22), (17, 8, 22), (22, 18, 22)])
def test_later_ones_follow_the_last_consolidation(day: int, hour: int, next_day: int) -> None:
    last = datetime(2026, 3, day, hour, tzinfo=UTC)
    assert next_weekly(WEDNESDAY, last, RULES) == datetime(2026, 3, next_day, 19, tzinfo=UTC)
