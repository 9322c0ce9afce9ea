"""freqtrade: the table of `hyperopt-list --export-csv`. It has no name, dates or Sharpe ratio."""

from itertools import accumulate

from forven_tui.importers import limits
from forven_tui.importers.parameters import parameter_value
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Record
from forven_tui.importers.summaries import parameters_in, ratio_of
from forven_tui.runs.records import FREQTRADE, ParamValue, RunResult

HEADINGS = frozenset({"epoch", "objective", "avgprofit", "totalprofit", "stakecurrency"})

_ROI_MINUTES, _ROI_STEPS = ("roi_t3", "roi_t2", "roi_t1"), ("roi_p1", "roi_p2", "roi_p3")


def read(document: Document) -> list[RunResult] | None:
    sheet = document.sheet
    if sheet is None or not all(map(sheet.has, ("epoch", "objective", "trades", "totalprofit"))):
        return None
    after = range(sheet.columns("objective")[0] + 1, len(sheet.headings))
    settings = [column for column in after if sheet.headings[column].isidentifier()][: limits.PARAMETERS]
    return [_run(record, settings) for record in sheet]


def _run(record: Record, settings: list[int]) -> RunResult:
    in_percent = [column for column in record.sheet.columns("maxdrawdown") if record.is_percent(column)]
    numbers = {record.sheet.headings[column]: ratio_of(record, column) for column in settings}
    params = parameters_in(record, settings)
    params |= {name: parameter_value(number) for name, number in numbers.items() if name in params and number}
    drawdown = record.fraction(*in_percent)
    return RunResult(
        tool=FREQTRADE,
        params=_with_roi_table(params),
        trades=record.count("trades"),
        # It leaves a profit of zero blank.
        total_return=record.fraction("totalprofit") or 0.0,
        max_drawdown=drawdown and abs(drawdown),
    )


def _with_roi_table(params: dict[str, ParamValue]) -> dict[str, ParamValue]:
    """The six steps that hyperopt searches, as the table that a backtest states."""
    numbers = [value for name in (*_ROI_MINUTES, *_ROI_STEPS) if isinstance(value := params.get(name), int | float)]
    if len(numbers) < 6:
        return params
    minutes, profits = accumulate(numbers[:3], initial=0), [*accumulate(numbers[3:], initial=0)][::-1]
    table = parameter_value(dict(zip(minutes, profits, strict=True)))
    rest = {name: value for name, value in params.items() if name not in (*_ROI_MINUTES, *_ROI_STEPS)}
    return dict(sorted((rest | {"minimal_roi": table}).items()))
