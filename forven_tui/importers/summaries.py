"""What tables of statistics have in common: labels that users add, a period, parameters."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any

from forven_tui.core.periods import is_placeholder
from forven_tui.importers import limits
from forven_tui.importers.limits import UnreadableError
from forven_tui.importers.parameters import parameter_value, read_parameters
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.numbers import has_percent_sign, is_missing, number_or_none
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.runs.records import LONGEST_LABEL, ParamValue, clean_label, clean_regime, clean_timeframe

STRATEGY = ("strategy", "strategyname", "name")
_FAMILY = ("family",)
_ASSET = ("asset", "symbol", "ticker", "pair")
_TIMEFRAME = ("timeframe", "interval")
_REGIME = ("regime",)
_PARAMS = ("params", "parameters")
START = ("start", "startdate", "startperiod", "startindex", "from", "fromdate", "datefrom", "periodstart", "begin")
END = ("end", "enddate", "endperiod", "endindex", "to", "todate", "dateto", "periodend", "until")
TRADES = ("trades", "totaltrades", "numtrades", "ntrades", "tradecount", "#trades")
SHARPE = ("sharpe", "sharperatio")
#: Figures that lie within 1 as fractions, and hardly ever do in percent.
_BOUNDED = ("maxdrawdown", "winrate", "exposure", "exposuretime")
_RETURNS = ("return", "totalreturn", "buyholdreturn", "marketreturn")

LABEL_HEADINGS = frozenset(STRATEGY + _FAMILY + _ASSET + _TIMEFRAME + _REGIME + _PARAMS + START + END)

_NOT_A_PARAMETER = re.compile(
    r"_.*|id|index|level_\d|run(?:_?id|_?no)?|no|rank|score|fold|seed|notes?|comments?|file|date"
    r"|time|tool|duration|sqn|cagr|sharpe.*|sortino.*|calmar.*|profit_factor|expectancy"
)
_STATISTIC = re.compile(r".*_ratio|(?:max|avg|total|equity|kelly)_.*|alpha|beta")
_SPAN = re.compile(r"(\d{4}-\d\d-\d\d) ?(?:/|to|\.\.|-) ?(\d{4}-\d\d-\d\d)")
_LAST_BAR_NUMBER = 10_000
_ASSETS_NAMED = 4


def labels_of(record: Record) -> dict[str, Any]:
    """The fields of a run that say what was tested, and when."""
    start, end = _period_of(record)
    return {
        "strategy": record.text(*STRATEGY),
        "name_hint": _title_of(record),
        "family": record.text(*_FAMILY),
        "asset": record.text(*_ASSET),
        "timeframe": record.read(clean_timeframe, *_TIMEFRAME),
        "regime": record.read(clean_regime, *_REGIME),
        "start": start,
        "end": end,
        "params": record.read(read_parameters, *_PARAMS) or {},
    }


def _period_of(record: Record) -> tuple[datetime | None, datetime | None]:
    if _is_bar_number(record.raw(*START)):
        return None, None
    start, end = record.time(*START), record.time(*END)
    if not (start or end) and (span := _SPAN.fullmatch(str(record.raw("period")))):
        start, end = date_or_none(span[1]), date_or_none(span[2])
    if start and end and end < start and not (is_placeholder(start) or is_placeholder(end)):
        raise record.fault("is before the start", *END)
    return start, end


def has_dates(sheet: Sheet, *names: str) -> bool:
    """False if the column counts bars, as it does when the prices had no dates."""
    return not any(_is_bar_number(record.raw(*names)) for record in islice(sheet, 1))


def _is_bar_number(value: object) -> bool:
    if isinstance(value, str) and len(value) > len("9999.0"):
        return False
    number = number_or_none(value)
    # What may be a year is left to be refused as a date, with advice.
    return number is not None and 0 <= number < _LAST_BAR_NUMBER and not 1900 <= number <= 2100


def _title_of(record: Record) -> str | None:
    """In a table of several runs, the index often names them."""
    title = record.title[:LONGEST_LABEL]
    return clean_label(title) if len(record.sheet) > 1 and title[:1].isalpha() else None


def is_in_fractions(sheet: Sheet) -> bool:
    """True of a table in our own format that shares some headings with a tool that writes percent."""
    if not (sheet.has(*TRADES) and sheet.has(*SHARPE)):
        return False
    if sheet.has("trades") and sheet.has("sharpe"):
        return not any(sheet.percent) or bool(_unmarked(sheet, (*_BOUNDED, *_RETURNS)))
    return 0 < max(map(abs, _unmarked(sheet, _BOUNDED)), default=0) <= 1


def _unmarked(sheet: Sheet, keys: Iterable[str]) -> list[float]:
    """The figures under these headings, other than 0, that no percent sign speaks for."""
    columns = [found[0] for key in keys if (found := sheet.columns(key)) and not sheet.percent[found[0]]]
    cells = (row[at] for at in columns for row in sheet.rows if not has_percent_sign(row[at]))
    return [number for number in map(number_or_none, cells) if number]


def drawdown_of(record: Record, *names: str) -> float | None:
    drawdown = record.fraction(*names)
    return None if drawdown is None else abs(drawdown)


def ratio_of(record: Record, *names: str | int) -> float | None:
    """A figure that a run can do without, so that one which cannot be read costs only itself."""
    with suppress(UnreadableError):
        return record.number(*names)
    return None


def percent_of(record: Record, *names: str) -> float | None:
    """A figure that the tool always states in percent, even if its heading has lost the sign."""
    number = record.number(*names)
    return None if number is None else number / 100


def share_of(record: Record, *names: str) -> float | None:
    """The same, for a figure that must lie between 0 and 100."""
    share = percent_of(record, *names)
    if share is not None and not 0 <= share <= 1.000001:
        raise record.fault("is not between 0 and 100 percent", *names)
    return share


def parameter_columns(sheet: Sheet, known: frozenset[str]) -> list[int]:
    """The columns of a grid that hold its parameters.

    They come before the statistics, or else are numbers under a name in lower case, which no
    tool's statistics have. A statistic that we do not know must not be taken for a parameter.
    """
    if sheet.has(*_PARAMS):
        return []
    statistics = [at for at, key in enumerate(sheet.keys) if key in known - LABEL_HEADINGS]
    first = min(statistics + sheet.columns(*START), default=0)
    columns = []
    for at, heading in enumerate(sheet.headings):
        name = _parameter_name(heading)
        if sheet.keys[at] in known or sheet.keys[at] in LABEL_HEADINGS or not name.isidentifier():
            continue
        if _NOT_A_PARAMETER.fullmatch(name) or (_STATISTIC.fullmatch(name) and heading != name):
            continue
        cells = [row[at] for row in sheet.rows]
        numeric = all(number_or_none(cell) is not None for cell in cells)
        leading = at < first and len(sheet) > 1 and not any(map(is_missing, cells))
        if (leading and (numeric or name != "period")) or (numeric and heading == name):
            columns.append(at)
    return columns[: limits.PARAMETERS]


def _parameter_name(heading: str) -> str:
    return "_".join(heading[:LONGEST_LABEL].lower().split())


def parameters_in(record: Record, columns: list[int]) -> dict[str, ParamValue]:
    values = {}
    for column in columns:
        value = record.raw(column)
        if isinstance(value, str) and value[:1].isdigit() and "," in value:
            value = number_or_none(value) or value
        values[_parameter_name(record.sheet.headings[column])] = parameter_value(value)
    return dict(sorted(values.items()))


def asset_of(symbols: Iterable[object]) -> str | None:
    """One label for all that a run traded."""
    names = sorted({each for each in symbols if isinstance(each, str) and each})
    shown = ", ".join(name[:40] for name in names[:_ASSETS_NAMED])
    more = len(names) - _ASSETS_NAMED
    return clean_label(f"{shown} and {more} more" if more > 0 else shown)
