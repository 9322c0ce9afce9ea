"""Trials and families built by hand, for the rules alone."""

from datetime import UTC, date, datetime
from itertools import count

from forven_tui.core.periods import Period
from forven_tui.evidence.pooling import swings_of
from forven_tui.evidence.trials import Family, Trial
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.runs.wording import setting_text

RULES = LearningSettings()
NOW = datetime(2026, 1, 1, tzinfo=UTC)
_ids = count(1)


def days(first, length):
    """From a day of 2001."""
    start = date(2001, 1, 1).toordinal() + first
    return Period(start, start + length)


def year(number):
    return Period(date(number, 1, 1).toordinal(), date(number + 1, 1, 1).toordinal())


def trial(sharpe, period=2001, params=None, **fields):
    """`period` may be a year."""
    params = params or {}
    period = year(period) if isinstance(period, int) else period
    made = Trial(next(_ids), NOW, 30, sharpe, period, params, setting_text(params), "1d", name="s", family="rsi")
    return made._replace(**fields)


def swings(daily=None):
    """From daily returns by run id."""
    return lambda run_id: swings_of((daily or {}).get(run_id, ()))


def family(trials, name="rsi", daily=None, declared=0, traded=None):
    return Family(name, 0, trials, [], {"s": declared}, traded or {}, swings(daily))
