import pytest

from forven_tui.core.listing import Query


@pytest.fixture
def forven(forven):
    """Without the small home's own backtests, which state no dates."""
    forven.sql("DELETE FROM backtest_results WHERE result_type = 'backtest'")
    return forven


@pytest.fixture
def runs(served):
    """Catches up, and gives the runs by Forven's id."""

    def read(text=""):
        served.mirror.refresh()
        return {run.forven.result_id: run for run in served.runs.listing.rows(Query(text))}

    return read
