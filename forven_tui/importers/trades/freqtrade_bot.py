"""The closed trades in a freqtrade bot's `tradesv3` database, which may be in use."""

import sqlite3
from bisect import bisect, bisect_left
from collections import Counter
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path

from forven_tui.core.times import means_no_date
from forven_tui.importers.limits import NotAResultError, UnreadableError
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.runs.records import clean_label
from forven_tui.trades.rules import BOT_ID_PREFIX, LARGEST_PNL, LeftOut, TradeEntry, TradeFile, TradeKind

SQLITE_MARK = b"SQLite format 3\0"
#: A wallet record is dated midnight, but taken some minutes later.
_RECORDED_WITHIN = timedelta(minutes=15)
_ESSENTIAL = {"id", "pair", "is_open", "close_date"}
_READ = (
    *_ESSENTIAL,
    *("open_date", "strategy", "close_profit_abs", "close_profit", "stake_amount"),
)


def read_bot_database(path: Path, name: str) -> TradeFile:
    """Read the database at `path`, whose owner knows it as `name`."""
    try:
        with closing(_connect(path)) as database:
            return _read(database, name)
    except OSError as error:
        raise UnreadableError(f"It cannot be read: {error.strerror or error}.") from None
    except sqlite3.Error as error:
        raise UnreadableError(f"The database cannot be read: {error}.") from None


def _connect(path: Path) -> sqlite3.Connection:
    path = path.resolve()
    # With no journal beside it, nobody is writing. Opening it as unchanging then leaves no side
    # files in the bot's folder, and works where that folder is read-only.
    in_use = any(Path(f"{path}-{side}").exists() for side in ("wal", "journal"))
    with path.open("rb") as file:
        header = file.read(19)
    if not header.startswith(SQLITE_MARK):
        raise NotAResultError("Not a SQLite database.")
    mode = "immutable=1" if header[18:] == b"\x02" and not in_use else "mode=ro"
    database = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=10)
    database.row_factory = sqlite3.Row
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    found = database.execute(
        "SELECT c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name = ?",
        (table,),
    )
    return {name for (name,) in found}


def _read(database: sqlite3.Connection, name: str) -> TradeFile:
    columns = _columns(database, "trades")
    if not columns >= _ESSENTIAL or not columns & {"close_profit_abs", "close_profit"}:
        raise NotAResultError(
            "This SQLite file is not a freqtrade bot's: it has no table `trades` with "
            "pair, is_open, close_date and close_profit_abs."
        )
    wanted = ", ".join(each if each in columns else f"NULL AS {each}" for each in _READ)
    rows = database.execute(f"SELECT {wanted} FROM trades ORDER BY id").fetchall()
    by_orders = _kinds_by_orders(database)
    usual, notes = _usual_kind(name, by_orders)
    closed = [row for row in rows if not row["is_open"]]
    entries = [entry for row in closed if (entry := _entry(row, by_orders.get(row["id"], usual)))]
    dated = [entry for entry in entries if not means_no_date(entry.closed_at)]
    if len(entries) < len(closed):
        lacking = len(closed) - len(entries)
        notes.append(f"Left out {lacking:,} closed without a profit or a closing date.")
    left_out = Counter({LeftOut.OPEN: len(rows) - len(closed), LeftOut.UNDATED: len(entries) - len(dated)})
    measured = _with_returns(dated, _wallet(database, rows))
    return TradeFile(measured, left_out, ids_are_global=True, notes=tuple(notes))


def _wallet(database: sqlite3.Connection, trades: list[sqlite3.Row]) -> list[tuple[datetime, float]]:
    """The bot's daily records of what its wallet was worth, which only recent versions keep.

    They include the results of open trades, so those taken with none open are used, or failing that the first.
    """
    if not _columns(database, "wallet_history") >= {"timestamp", "total_quote", "bot_managed"}:
        return []
    rows = database.execute(
        "SELECT timestamp, total(total_quote) FROM wallet_history WHERE bot_managed GROUP BY 1"
        " HAVING count(total_quote) = count(*) AND total(total_quote) > 0"
    )
    records = sorted((day, worth) for stamp, worth in rows if (day := date_or_none(stamp)) and not means_no_date(day))
    opened = sorted(filter(None, (date_or_none(row["open_date"]) for row in trades)))
    closed = sorted(filter(None, (date_or_none(row["close_date"]) for row in trades if not row["is_open"])))
    flat = [(day, worth) for day, worth in records if bisect(opened, day + _RECORDED_WITHIN) == bisect(closed, day)]
    return flat or records[:1]


def _with_returns(entries: list[TradeEntry], wallet: list[tuple[datetime, float]]) -> list[TradeEntry]:
    """Measure each trade against the nearest record before it, plus what was earned since."""
    if not wallet:
        return entries
    entries = sorted(entries, key=lambda entry: entry.closed_at)
    times, days = [entry.closed_at for entry in entries], [day for day, _ in wallet]
    earned = [0.0, *accumulate(entry.pnl for entry in entries)]

    def measured(at: int, entry: TradeEntry) -> TradeEntry:
        day, worth = wallet[max(0, bisect_left(days, entry.closed_at) - 1)]
        size = worth + earned[at] - earned[bisect(times, day)]
        return replace(entry, equity_return=max(-1, round(entry.pnl / size, 12))) if size > 0 else entry

    return [measured(at, entry) for at, entry in enumerate(entries)]


def _kinds_by_orders(database: sqlite3.Connection) -> dict[int, TradeKind]:
    """The bot gives its simulated orders ids that begin with `dry_run`."""
    if not _columns(database, "orders") >= {"ft_trade_id", "order_id"}:
        return {}
    rows = database.execute("SELECT ft_trade_id, max(substr(order_id, 1, 7) = 'dry_run') FROM orders GROUP BY 1")
    return {trade: TradeKind.PAPER if dry else TradeKind.LIVE for trade, dry in rows}


def _usual_kind(name: str, by_orders: dict[int, TradeKind]) -> tuple[TradeKind, list[str]]:
    """The kind of a trade without orders, and a note if that is a guess."""
    if by_orders:
        return next(iter(by_orders.values())), []
    if "dry" in name.lower():
        return TradeKind.PAPER, []
    kind = TradeKind.LIVE if name.lower() == "tradesv3.sqlite" else TradeKind.PAPER
    return kind, [f"No orders show whether this was a dry run: {kind}, unless trades import --kind says otherwise."]


def _entry(row: sqlite3.Row, kind: TradeKind) -> TradeEntry | None:
    closed_at, pnl = date_or_none(row["close_date"]), _profit(row)
    if closed_at is None or pnl is None or abs(pnl) > LARGEST_PNL:
        return None
    try:
        strategy, pair = clean_label(row["strategy"] or ""), clean_label(row["pair"] or "")
    except ValueError as error:
        raise UnreadableError(f"Trade {row['id']}: its strategy or pair {error}.") from None
    # Every bot counts from 1, so its number alone does not identify a trade.
    opened_at = date_or_none(row["open_date"]) or closed_at
    return TradeEntry(
        strategy=strategy,
        closed_at=closed_at,
        pnl=pnl,
        external_id=f"{BOT_ID_PREFIX}{strategy or ''}/{pair}/{opened_at:%Y%m%dT%H%M%S}/{row['id']}",
        kind=kind,
        asset=pair,
        gain=number_or_none(row["close_profit"]),
    )


def _profit(row: sqlite3.Row) -> float | None:
    """In the stake currency. Early databases have only the ratio to the stake."""
    if (money := number_or_none(row["close_profit_abs"])) is not None:
        return money
    ratio, stake = number_or_none(row["close_profit"]), number_or_none(row["stake_amount"])
    return None if ratio is None or stake is None else ratio * stake
