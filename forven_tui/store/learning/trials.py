"""A family's runs, read as the trials that vote."""

import json
from datetime import datetime
from functools import cache

from forven_tui.domain.learning.periods import Period, period_between
from forven_tui.domain.learning.trials import Trial, setting_text
from forven_tui.domain.times import parse_time
from forven_tui.store.database import Database

_TRIALS = """
    SELECT runs.id, recorded_at, trades, effective_sharpe, start_at, end_at, timeframe, params, regime,
        total_return, market_return, exposure, max_drawdown, win_rate, coalesce(strategy, name_hint), asset, excluded
    FROM run_decisions AS sorted JOIN runs ON runs.id = sorted.run_id
    WHERE sorted.family = ? ORDER BY sorted.run_id
"""


def trials_of(database: Database, family: str) -> dict[int, Trial]:
    # A sweep repeats a few dates and settings thousands of times.
    moment, period, setting = cache(datetime.fromisoformat), cache(_period), cache(_setting)
    return {
        run_id: Trial(run_id, moment(recorded), trades, sharpe, period(start, end), timeframe, setting(params), *rest)
        for rows in database.stream(_TRIALS, (family,))
        for run_id, recorded, trades, sharpe, start, end, timeframe, params, *rest in rows
    }


def _period(start: str | None, end: str | None) -> Period | None:
    return period_between(parse_time(start), parse_time(end))


def _setting(params: str) -> str:
    return setting_text(json.loads(params))
