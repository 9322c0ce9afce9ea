"""quantstats: the table of `reports.metrics`, saved or printed."""

from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Record, heading_key
from forven_tui.importers.summaries import TRADES, labels_of, ratio_of
from forven_tui.runs.records import RunResult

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
    in_percent = any(map(_is_in_percent, records))
    market_return = _fraction(benchmark, in_percent, *_RETURN) if benchmark else None
    return [_run(record, in_percent, market_return) for record in records if record is not benchmark]


def _is_in_percent(record: Record) -> bool:
    """With `as_pct` it writes percent, and no sign. These two figures can then pass 1, as no fraction can."""
    shares = (name for name in ("timeinmarket", "probsharperatio") if not record.is_percent(name))
    return any((ratio_of(record, name) or 0) > 1 for name in shares)


def _fraction(record: Record, in_percent: bool, *names: str) -> float | None:
    number = record.number(*names)
    return number and (number / 100 if in_percent or record.is_percent(*names) else number)


def _benchmark(records: list[Record]) -> Record | None:
    """The column called Benchmark, or the one beside Strategy, which may bear its ticker."""
    titles = [heading_key(record.title) for record in records]
    if len(records) == 2 and titles.count("strategy") == 1:
        return records[1 - titles.index("strategy")]
    named = (r for r, title in zip(records, titles, strict=True) if title.startswith("benchmark"))
    return next(named, None) if len(records) > 1 else None


def _run(record: Record, in_percent: bool, market_return: float | None) -> RunResult:
    labels = labels_of(record)
    if heading_key(record.title) == "strategy":
        labels["name_hint"] = None
    drawdown = _fraction(record, in_percent, "maxdrawdown")
    # `Win Days` counts days, so there is no win rate.
    return RunResult(
        tool=TOOL,
        **labels,
        sharpe=record.number("sharpe"),
        max_drawdown=drawdown and abs(drawdown),
        total_return=_fraction(record, in_percent, *_RETURN),
        market_return=market_return,
        exposure=_fraction(record, in_percent, "timeinmarket"),
        profit_factor=ratio_of(record, "profitfactor"),
        sortino=ratio_of(record, "sortino"),
    )
