"""Our own format, for any other tool: `strategy`, `trades` and `sharpe`, and more if known."""

import re
from functools import partial
from typing import Any

from forven_tui.importers.limits import NotAResultError, UnreadableError
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.numbers import NumberReader, has_percent_sign
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.summaries import LABEL_HEADINGS, SHARPE, STRATEGY, TRADES, drawdown_of, labels_of, ratio_of
from forven_tui.runs.records import OWN_FORMAT, RunResult
from forven_tui.runs.series import RunSeries

FALLBACK = True

_DRAWDOWN = ("maxdrawdown", "drawdown", "maxdd")
_RETURN = ("totalreturn", "return")
_MARKET = ("marketreturn", "benchmarkreturn", "buyholdreturn")
_EXPOSURE = ("exposure", "exposuretime")
_FIGURES = (*TRADES, *SHARPE, *_DRAWDOWN, *_RETURN, *_MARKET, *_EXPOSURE, "winrate")
HEADINGS = LABEL_HEADINGS | {*_FIGURES, "tradereturns", "closedat", "pnl"}


def read(document: Document) -> list[RunResult] | None:
    sheet = document.sheet
    if sheet is None:
        return None
    if sheet.has("closedat") and sheet.has("pnl"):
        raise NotAResultError("Paper or live trades. Read them with `forven-tui trades import`.")
    lacking = [names[0] for names in (TRADES, SHARPE) if not sheet.has(*names)]
    if len(lacking) > 1 or (lacking and not sheet.has(*STRATEGY[:2])):
        return None
    if lacking:
        raise UnreadableError(f"There is no `{lacking[0]}` column. A table of runs needs strategy, trades and sharpe.")
    _check_namesakes(sheet)
    return [_run(record) for record in sheet]


def _check_namesakes(sheet: Sheet) -> None:
    """Tables pasted side by side repeat their headings, and only the first would be read."""
    first: dict[tuple[str, bool], int] = {}
    for column in sheet.columns(*_FIGURES):
        earlier = first.setdefault((sheet.keys[column], sheet.percent[column]), column)
        for record in sheet if earlier != column else ():
            if len({record.number(earlier), record.number(column)} - {None}) > 1:
                raise record.fault("disagrees with an earlier column of that name; remove or rename one", column)


def _run(record: Record) -> RunResult:
    trades, sharpe = record.count(*TRADES), record.number(*SHARPE)
    labels = labels_of(record)
    labels["name_hint"] = record.text("namehint") or labels["name_hint"]
    if trades is None and sharpe is None and not record.sheet.has("tool"):
        raise record.fault("is missing, and so is the Sharpe ratio", *TRADES)
    in_percent = record.is_percent("tradereturns")
    returns = record.read(partial(_returns, record.sheet.numbers, in_percent), "tradereturns")
    win_rate = _share(record, "winrate")
    is_export = record.sheet.has("tool") and record.sheet.has("fingerprint")
    return RunResult(
        # An export of runs says which tool each came from, and is known by that when it returns.
        tool=record.text("tool") or OWN_FORMAT,
        **labels,
        trades=trades,
        sharpe=sharpe,
        daily_sharpe=record.number("dailysharpe"),
        max_drawdown=_drawdown(record),
        win_rate=None if trades == 0 else win_rate,
        total_return=_return(record, *_RETURN),
        market_return=_return(record, *_MARKET),
        exposure=record.fraction(*_EXPOSURE) if is_export else _share(record, *_EXPOSURE),
        best_trade=record.fraction("besttrade"),
        worst_trade=record.fraction("worsttrade"),
        net_exposure=record.fraction("netexposure") if is_export else None,
        profit_factor=ratio_of(record, "profitfactor"),
        sortino=ratio_of(record, "sortino", "sortinoratio"),
        daily_sortino=ratio_of(record, "dailysortino"),
        annual_return=record.fraction("annualreturn") if is_export else None,
        balance=record.number("balance") if is_export else None,
        smoothing=record.number("smoothing") if is_export else None,
        series=RunSeries(trade_returns=returns or ()),
        exported_as=record.text("fingerprint"),
    )


def _share(record: Record, *names: str) -> float | None:
    share = record.fraction(*names)
    if share is not None and not 0 <= share <= 1:
        raise _not_a_fraction(record, "is not between 0 and 1", *names)
    return share


def _drawdown(record: Record) -> float | None:
    drawdown = drawdown_of(record, *_DRAWDOWN)
    if drawdown is not None and drawdown > 1 and not _is_sure(record, *_DRAWDOWN):
        raise _not_a_fraction(record, "would be more than the whole account", *_DRAWDOWN)
    return drawdown


def _return(record: Record, *names: str) -> float | None:
    gain = record.fraction(*names)
    if gain is not None and gain < -1 and not _is_sure(record, *names):
        raise _not_a_fraction(record, "would lose more than everything", *names)
    return gain


def _is_sure(record: Record, *names: str) -> bool:
    """With leverage a loss can pass 100%, but a missing percent sign is far likelier."""
    return record.is_percent(*names) or record.sheet.has("tool")


def _not_a_fraction(record: Record, reason: str, *names: str) -> UnreadableError:
    if record.is_percent(*names):
        return record.fault("is not between 0 and 100 percent", *names)
    return record.fault(f"{reason}; for percent, put % after the value or in its heading", *names)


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
