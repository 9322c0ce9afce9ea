"""Reads a backtest's list of trades, and makes a run of one where there is nothing else."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from forven_tui.core.periods import DAYS_A_YEAR, is_placeholder
from forven_tui.importers.limits import NotAResultError
from forven_tui.importers.profiles import Profile
from forven_tui.importers.reading.sheet import Record, Sheet
from forven_tui.importers.reading.units import settle_trade_units
from forven_tui.importers.reading.vocabulary import side_in
from forven_tui.importers.trades.profit import Profits
from forven_tui.importers.trades.row_kinds import RowKinds, times_of
from forven_tui.runs.columns import Columns
from forven_tui.runs.questions import asking, which_kind
from forven_tui.runs.records import OWN_FORMAT, RunResult, clean_label, cut_label
from forven_tui.runs.series import RunSeries, TradeList, TradeTags, day_of, is_finite, ratios_of, returns_by_day
from forven_tui.trades.rules import LeftOut

LIST_FIELDS = (
    *("strategy", "run", "asset", "side", "opened_at", "closed_at", "bought_at", "sold_at", "return_on_stake"),
    *("entry_tag", "exit_reason", "quantity", "entry_price", "loss"),
)
OF_AN_ACCOUNT = "Paper or live trades. Read them with `forven-tui trades import`."

#: A backtest has no broker to give it these.
_OF_AN_ACCOUNT = ("closedat", "ticket", "account", "accountname", "positionid", "orderid", "orderno", "kind", "dryrun")
_ASSETS_NAMED = 4


class ListedTrade(NamedTuple):
    #: In money, or in any unit whose sign says whether the trade won.
    profit: float
    #: On the position's own size.
    gain: float | None
    opened: datetime | None
    closed: datetime | None
    is_open: bool = False
    tags: TradeTags = TradeTags()
    #: In money, whichever its side.
    size: float | None = None


def is_trade_list(sheet: Sheet, profile: Profile) -> bool:
    """A bare date and a profit may as well be a day's as a trade's."""
    is_dated = sheet.has("sold_at") or (sheet.has("closed_at") and "closed_at" not in sheet.guessed)
    if not (sheet.has("closed_at", "sold_at") or profile.marks):
        return False
    if not Profits(sheet).columns:
        return is_dated and sheet.has("return", "total_return")
    return is_dated or "net_pnl" in profile.columns or (sheet.has("closed_at") and sheet.has("side", "entry_price"))


def read_lists(sheet: Sheet, profile: Profile) -> tuple[list[RunResult], Columns]:
    """One run for each strategy in the list."""
    profits = Profits(sheet)
    settle_trade_units(sheet, ("return_on_stake",))
    kinds = RowKinds(sheet, profits)
    if not profile.tool and (profile.marks or sheet.has(*_OF_AN_ACCOUNT) or any(map(kinds.states_a_kind, sheet))):
        raise asking(NotAResultError(OF_AN_ACCOUNT), which_kind(sheet.shape))
    groups: dict[tuple[str | None, str], list[Record]] = {}
    for record in sheet:
        groups.setdefault((record.text("strategy"), str(record.raw("run"))), []).append(record)
    runs = []
    for (name, _), records in groups.items() or [((None, ""), [])]:
        trades = listed_trades(records, profits, kinds)
        run = run_of_trades(profile.tool or OWN_FORMAT, trades, balance=_opening_balance(records, trades))
        # Its own statistics count an open trade, and the list must agree with them.
        count = len(trades) if profile.tool == "vectorbt" else run.trades
        runs.append(
            replace(run, strategy=name, trades=count, row=sheet.digests(sheet.rows[each.index] for each in records))
        )
    read = profits.read or dict.fromkeys(sheet.columns("return", "total_return")[:1], "return")
    return runs, sheet.account((*LIST_FIELDS, "balance"), read | kinds.read)


def listed_trades(records: Iterable[Record], profits: Profits, kinds: RowKinds) -> list[ListedTrade]:
    trades = []
    is_dated = profits.sheet.has_dates("opened_at") and profits.sheet.has_dates("closed_at")
    for record in records:
        if (why := kinds.why_left_out(record)) is LeftOut.NOT_A_TRADE:
            continue
        opened, closed = times_of(record) if is_dated and why is not LeftOut.UNDATED else (None, None)
        if why is LeftOut.OPEN:
            trades.append(ListedTrade(0.0, None, opened, closed, is_open=True))
            continue
        profit = profits.of(record) if profits.columns else record.fraction("return", "total_return")
        if profit is None:
            raise record.fault("is missing", "return", "total_return")
        units, price = record.figure("quantity"), record.figure("entry_price")
        # backtesting.py gives a short trade a negative size.
        by_size = ("long" if units > 0 else "short") if units and "return_on_stake" in record.sheet.chosen else None
        asset, entry_tag, exit_reason = (cut_label(record.raw(each)) for each in ("asset", "entry_tag", "exit_reason"))
        tags = TradeTags(asset, side_in(record.raw("side")) or by_size, entry_tag, exit_reason)
        size = units * price if units and price else None
        trades.append(ListedTrade(profit, record.fraction("return_on_stake"), opened, closed, tags=tags, size=size))
    return trades


def _opening_balance(records: Sequence[Record], trades: Sequence[ListedTrade]) -> float | None:
    """From a running balance, if the profits lead from its first value to its last."""
    first, last = (record.figure("balance") for record in (records[0], records[-1])) if records else (None, None)
    if not (first and last and len(trades) == len(records) > 1):
        return None
    is_running = abs(first + sum(trade.profit for trade in trades[1:]) - last) < 0.01 * len(trades)
    opening = first - trades[0].profit
    return opening if is_running and opening > abs(first) * 0.01 else None


def run_of_trades(tool: str, trades: Sequence[ListedTrade], *, balance: float | None = None) -> RunResult:
    """Counts, the win rate and daily ratios. Such a list states no return or drawdown."""
    closed = [trade for trade in trades if not trade.is_open]
    gains = [trade.gain for trade in closed if trade.gain is not None]
    times = [time for trade in trades for time in (trade.opened, trade.closed) if time and not is_placeholder(time)]
    run = RunResult(
        tool=tool,
        asset=asset_of(trade.tags.market for trade in closed),
        start=min(times, default=None),
        end=max(times, default=None),
        trades=len(closed),
        win_rate=sum(trade.profit > 0 for trade in closed) / len(closed) if closed else None,
        best_trade=max(gains, default=None),
        worst_trade=min(gains, default=None),
        balance=balance,
    )
    return with_trades(run, trade_list(closed))


def with_trades(run: RunResult, trades: TradeList) -> RunResult:
    """The run with the daily returns and ratios of its trades, if they are dated."""
    period = run.period
    daily: list[float] = []
    if period and len(trades.closed) > 1 and period.days <= DAYS_A_YEAR * len(trades.closed):
        days = [*map(day_of, trades.closed)]
        # The ratios are the same at any size of a fixed account, and one this large is as good as fixed.
        for balance in filter(None, (run.balance, 1e4 * sum(map(abs, trades.profits)))):
            daily = daily or returns_by_day(period, balance, days, trades.profits)
    sharpe, sortino = ratios_of(daily)
    series = RunSeries(daily_returns=daily, trades=trades)
    return replace(run, daily_sharpe=sharpe or run.daily_sharpe, daily_sortino=sortino, series=series)


def asset_of(symbols: Iterable[object]) -> str | None:
    """One label for all that a run traded."""
    names = sorted({each for each in symbols if isinstance(each, str) and each})
    shown = ", ".join(name[:40] for name in names[:_ASSETS_NAMED])
    more = len(names) - _ASSETS_NAMED
    return clean_label(f"{shown} and {more} more" if more > 0 else shown)


def trade_list(trades: Iterable[ListedTrade]) -> TradeList:
    closed = [trade for trade in trades if not trade.is_open]
    if all(trade.closed for trade in closed):
        closed.sort(key=lambda trade: trade.closed or 0)
    if not (profits := _column(trade.profit for trade in closed)):
        return TradeList()
    return TradeList(
        profits,
        [trade.tags for trade in closed],
        opened=_column(trade.opened.timestamp() if trade.opened else None for trade in closed),
        closed=_column(trade.closed.timestamp() if trade.closed else None for trade in closed),
        gains=_column(trade.gain for trade in closed),
        positions=_column(
            trade.size and abs(trade.size) * (-1 if trade.tags.side == "short" else 1) for trade in closed
        ),
    )


def _column(cells: Iterable[float | None]) -> list[float]:
    """Whole, or not at all."""
    found = [*cells]
    known = [cell for cell in found if cell is not None]
    return known if len(known) == len(found) and is_finite(known) else []
