"""What is read from Forven's tables, and what our copy was made from."""

from collections.abc import Mapping
from typing import Any, NamedTuple

BASIS_KEY = "mirror:basis"
#: By strategy, its `store.marks_of` when it was last reviewed.
MARKS_KEY = "mirror:marks"


class Result(NamedTuple):
    """A row of `backtest_results`."""

    place: int
    #: Of `metrics_json`, as SQLite counts it.
    length: int
    result_id: str
    strategy_id: str
    result_type: str
    symbol: str
    timeframe: str
    start_date: str
    metrics_json: str
    config_json: str
    created_at: str


class Setting(NamedTuple):
    """A strategy as Forven has it now."""

    name: str
    type: str
    symbol: str
    timeframe: str
    params: Any


class Basis(NamedTuple):
    """All that the copy was last made from. Each part is cheap to look at again."""

    #: A digest of the counts of Forven's rows, the strategies that await approval, and our settings.
    signature: str = ""
    #: By place, the length of the metrics of each backtest that had not finished.
    unfinished: Mapping[str, int] = {}
    #: Whether some runs still wait for the API to be asked for their trades and curves.
    has_questions: bool = False
