"""Trials for testing the pure rules."""

from datetime import UTC, datetime
from itertools import count
from typing import Any

from forven_tui.learning.patterns import Pattern
from forven_tui.domain.periods import Period
from forven_tui.evidence.trials import Trial
from forven_tui.learning.findings import Ballot, cast_votes
from forven_tui.domain.settings.learning import LearningSettings

NOW = datetime(2026, 3, 1, tzinfo=UTC)
RULES = LearningSettings()
WORKS = Pattern("indicator", "rsi", "1d")
FAILS = Pattern("failure", "rsi", "1d")

_ids = count(1)


def year(number: int) -> Period:
    return Period(datetime(number, 1, 1, tzinfo=UTC), datetime(number, 12, 31, tzinfo=UTC))


def trial(sharpe: float | None, when: int | Period | None = 2000, **figures: Any) -> Trial:
    period = year(when) if isinstance(when, int) else when
    return Trial(next(_ids), NOW, 30, sharpe, period, "1d")._replace(**figures)


def yearly(*sharpes: float, pattern: Pattern = WORKS) -> Ballot:
    """A ballot with one run in each year from 2000."""
    trials = [trial(sharpe, 2000 + index) for index, sharpe in enumerate(sharpes)]
    return cast_votes(pattern, trials, RULES)
