"""Reads a table with a run in each record, whichever tool or script wrote it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from forven_tui.core.periods import is_placeholder
from forven_tui.importers.parameters import setting_columns, settings_in
from forven_tui.importers.profiles import Profile
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.numbers import NumberReader, has_percent_sign
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.reading.units import OPTIONAL, SETTLED, settle_units
from forven_tui.importers.reading.vocabulary import heading_key
from forven_tui.runs.columns import Columns, Unit
from forven_tui.runs.parameters import read_parameters
from forven_tui.runs.records import LONGEST_LABEL, OWN_FORMAT, RunResult, clean_label, clean_regime, clean_timeframe
from forven_tui.runs.series import RunSeries

LABELS = ("strategy", "family", "asset", "timeframe", "regime", "start", "end", "params")
FIGURES = ("trades", "sharpe", *SETTLED, "profit_factor", "sortino", "annual_return")
#: These give a figure that is not stated, or settle the unit of one that is.
_HELPING = ("wins", "losses", "starting_balance", "final_balance", "net_profit")
RUN_FIELDS = (*LABELS, *dict.fromkeys((*FIGURES, *OPTIONAL)), *_HELPING, "trade_returns")
#: What an export of runs holds besides.
_EXPORTED = ("daily_sharpe", "daily_sortino", "net_exposure", "balance", "smoothing")

_SPANS = ("startingendingdate", "period")
_SPAN = re.compile(r"(\d{4}-\d\d-\d\d) ?(?:/|to|\.\.|-|~|→|=>) ?(\d{4}-\d\d-\d\d)")
_CALL = re.compile(r"(?:<Strategy )?([^(<>]+?)(?:\(([^=]*=.*)\)>?|>)", re.DOTALL)
#: A ratio of fewer months is noise, or a placeholder.
_FEWEST_DAYS_OF_MONTHS = 90

#: What only one tool's figures need.
Refine = Callable[[Record, RunResult], RunResult]


@dataclass(frozen=True, slots=True)
class Reading:
    runs: list[RunResult]
    #: Something that the user should check, if anything.
    warning: str = ""
    #: Of each table that was read.
    columns: Sequence[Columns] = ()
    #: Its text was not Unicode, so its names may be garbled.
    is_legacy: bool = False


def is_run_table(sheet: Sheet) -> bool:
    """A return and a drawdown are not enough, since a curve or a list of trades has those."""
    figures = sum(map(sheet.has, FIGURES))
    if sheet.has("sharpe"):
        return figures > 1 or sheet.has("strategy", "params")
    is_by_day = len(sheet) > 1 and sheet.has("closed_at") and not sheet.has("strategy")
    is_named = sheet.has("strategy") and "strategy" not in sheet.guessed
    return sheet.has("trades", "win_rate", "annual_return") and not is_by_day and figures + is_named >= 3


def read_runs(sheet: Sheet, profile: Profile, refine: Refine | None = None) -> tuple[list[RunResult], Columns]:
    is_export = sheet.has("tool") and sheet.has("fingerprint")
    if is_export:
        sheet.units = dict.fromkeys((*SETTLED, *OPTIONAL), Unit.FRACTION) | sheet.units
    _check_namesakes(sheet)
    settle_units(sheet)
    own = sheet.columns("tool", "namehint", "dailysharpe", "dailysortino")
    own = [*own, *(at for at in sheet.columns(*_SPANS) if _SPAN.fullmatch(str(sheet.first(at))))]
    taken = {*sheet.columns(*RUN_FIELDS), *own}
    settings = [] if is_export else sheet.settings
    if settings is None:
        settings = setting_columns(sheet, taken, LABELS, FIGURES, is_grid=profile.grid)
    records = [*sheet]
    benchmark = _benchmark(records)
    runs = []
    for record in records:
        if record is not benchmark:
            run = _run(record, profile, settings)
            if benchmark and run.market_return is None:
                run = replace(run, market_return=benchmark.fraction("total_return"))
            if is_export:
                exported: dict[str, Any] = {name: record.number(heading_key(name)) for name in _EXPORTED}
                run = replace(run, **exported, exported_as=record.text("fingerprint"))
            runs.append(refine(record, run) if refine else run)
    return runs, sheet.account(RUN_FIELDS, {at: sheet.keys[at] for at in own}, settings)


def _run(record: Record, profile: Profile, settings: list[int]) -> RunResult:
    trades, wins, losses = record.count("trades"), record.figure("wins"), record.figure("losses")
    sharpe, drawdown, gain = record.number("sharpe"), record.fraction("max_drawdown"), _return(record)
    win_rate = _share(record, "win_rate")
    if trades is None and wins is not None and losses is not None and wins + losses < 1e12:
        trades = max(0, round(wins + losses))
    if win_rate is None and trades and wins is not None and wins.is_integer() and 0 <= wins <= trades:
        win_rate = wins / trades
    start, end = _period_of(record)
    name, params = record.read(_split_call, "strategy") or (None, {})
    params = settings_in(record, settings) | params | (record.read(read_parameters, "params") or {})
    is_long_enough = not (start and end) or (end - start).days >= _FEWEST_DAYS_OF_MONTHS
    returns = partial(_returns, record.sheet.numbers, record.is_percent("trade_returns"))
    optional: dict[str, Any] = {name: record.figure(name) and record.fraction(name) for name in OPTIONAL}
    return RunResult(
        # An export of runs says which tool each came from, and is known by that when it returns.
        tool=record.text("tool") or profile.tool or OWN_FORMAT,
        strategy=name,
        name_hint=record.text("namehint") or _title_of(record),
        family=record.text("family"),
        asset=record.text("asset"),
        timeframe=record.read(clean_timeframe, "timeframe"),
        regime=record.read(clean_regime, "regime"),
        start=start,
        end=end,
        params=dict(sorted(params.items())),
        trades=trades,
        sharpe=sharpe,
        daily_sharpe=sharpe and sharpe * math.sqrt(12)
        if profile.monthly and is_long_enough
        else record.figure("dailysharpe"),
        max_drawdown=drawdown and abs(drawdown),
        win_rate=None if trades == 0 else win_rate,
        total_return=gain,
        market_return=record.fraction("market_return"),
        profit_factor=record.figure("profit_factor"),
        sortino=record.figure("sortino"),
        daily_sortino=record.figure("dailysortino"),
        **optional,
        balance=record.figure("starting_balance"),
        series=RunSeries(trade_returns=record.read(returns, "trade_returns") or ()),
        row=record.sheet.digests([record.sheet.rows[record.index]]),
    )


def _split_call(value: object) -> tuple[str | None, dict[str, Any]]:
    """The name and the settings in `SmaCross(fast=10,slow=20)`."""
    call = _CALL.fullmatch(value.strip()) if isinstance(value, str) and len(value) < 2000 else None
    return (clean_label(call[1]), read_parameters(call[2] or "")) if call else (clean_label(value), {})


def _return(record: Record) -> float | None:
    if record.sheet.has("total_return"):
        return record.fraction("total_return")
    start, final, profit = map(record.figure, ("starting_balance", "final_balance", "net_profit"))
    if start and start > 0 and (final, profit) != (None, None):
        return (profit or 0) / start if final is None else final / start - 1
    return None


def _share(record: Record, field: str) -> float | None:
    share = record.fraction(field)
    if share is not None and not 0 <= share <= 1.000001:
        raise record.fault("is not between 0 and 100 percent", field)
    return share


def _check_namesakes(sheet: Sheet) -> None:
    """Tables pasted side by side repeat their headings, and only the first would be read."""
    for first, *others in filter(None, map(sheet.columns, FIGURES)):
        for column in others:
            for record in sheet:
                if len({record.number(first), record.number(column)} - {None}) > 1:
                    raise record.fault("disagrees with an earlier column of that name; remove or rename one", column)


def _period_of(record: Record) -> tuple[datetime | None, datetime | None]:
    if not record.sheet.has_dates("start"):
        return None, None
    start, end = record.time("start"), record.time("end")
    if not (start or end) and (span := _SPAN.fullmatch(str(record.raw(*_SPANS)))):
        start, end = date_or_none(span[1]), date_or_none(span[2])
    if start and end and end < start and not (is_placeholder(start) or is_placeholder(end)):
        raise record.fault("is before the start", "end")
    return start, end


def _title_of(record: Record) -> str | None:
    """In a table of several runs, the index often names them."""
    title = record.title[:LONGEST_LABEL]
    is_a_name = len(record.sheet) > 1 and title[:1].isalpha() and heading_key(title) != "strategy"
    return clean_label(title) if is_a_name else None


def _benchmark(records: list[Record]) -> Record | None:
    """The record titled Benchmark, or the one beside Strategy, which may bear its ticker."""
    titles = [heading_key(record.title) for record in records]
    if len(records) == 2 and titles.count("strategy") == 1:
        return records[1 - titles.index("strategy")]
    named = (record for record, title in zip(records, titles, strict=True) if title.startswith("benchmark"))
    return next(named, None) if len(records) > 1 else None


def _returns(numbers: NumberReader, in_percent: bool, value: Any) -> list[float]:
    if isinstance(value, str):
        text = re.sub(r" +%", "%", value.strip().strip("[]()"))
        value = re.split(r"[;|]" if re.search(r"[;|]", text) else r"[,\s]+", text)
    if not isinstance(value, list):
        value = [value]
    # A sign on some items says nothing of the others. One in the heading speaks for all.
    for_all = in_percent and not any(map(has_percent_sign, value))
    try:
        read = [(numbers.read(each), for_all or has_percent_sign(each)) for each in value]
    except ValueError:
        raise ValueError("is not a list of numbers") from None
    returns = [gain / 100 if percent else gain for gain, percent in read if gain is not None]
    if not in_percent and min(returns, default=0) < -1:
        raise ValueError("loses more than everything; for percent, put % in the heading")
    return returns
