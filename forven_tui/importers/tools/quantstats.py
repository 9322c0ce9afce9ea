"""quantstats: the table of `reports.metrics`, saved or printed."""

from __future__ import annotations

from forven_tui.domain.runs import RunResult
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Record, heading_key
from forven_tui.importers.summaries import TRADES, drawdown_of, labels_of

TOOL = "quantstats"

_OURS_ALONE = ("startperiod", "timeinmarket", "riskfreerate", "probsharperatio")
_RETURN = ("cumulativereturn", "totalreturn")
HEADINGS = frozenset({*_OURS_ALONE, *_RETURN, "sharpe", "maxdrawdown"})


def read(document: Document) -> list[RunResult] | None:
    sheet = document.sheet
    if sheet is None or not (sheet.has(*_OURS_ALONE) and sheet.has(*_RETURN)):
        return None
    if not sheet.has("sharpe") or sheet.has(*TRADES):
        return None
    records = [*sheet]
    benchmark = _benchmark(records)
    market_return = benchmark.fraction(*_RETURN) if benchmark else None
    return [_run(record, market_return) for record in records if record is not benchmark]


def _benchmark(records: list[Record]) -> Record | None:
    """The column called Benchmark, or the one beside Strategy, which may bear its ticker."""
    titles = [heading_key(record.title) for record in records]
    if len(records) == 2 and titles.count("strategy") == 1:
        return records[1 - titles.index("strategy")]
    named = (r for r, title in zip(records, titles, strict=True) if title.startswith("benchmark"))
    return next(named, None) if len(records) > 1 else None


def _run(record: Record, market_return: float | None) -> RunResult:
    labels = labels_of(record)
    if heading_key(record.title) == "strategy":
        labels["name_hint"] = None
    # `Win Days` counts days, so there is no win rate.
    return RunResult(
        tool=TOOL,
        **labels,
        sharpe=record.number("sharpe"),
        max_drawdown=drawdown_of(record, "maxdrawdown"),
        total_return=record.fraction(*_RETURN),
        market_return=market_return,
        exposure=record.fraction("timeinmarket"),
    )
