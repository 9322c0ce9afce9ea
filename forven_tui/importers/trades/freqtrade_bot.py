"""The closed trades in a freqtrade bot's `tradesv3` database, which may be in use."""

import marshal
import sqlite3
from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from forven_tui.importers.limits import NotAResultError, UnreadableError
from forven_tui.importers.reading.dates import date_or_none
from forven_tui.importers.reading.numbers import number_or_none
from forven_tui.runs.records import clean_label
from forven_tui.trades.rules import BOT_ID_PREFIX, LARGEST_PNL, LeftOut, TradeEntry, TradeFile, TradeKind

SQLITE_MARK = b"SQLite format 3\0"
#: A wallet record is dated midnight, but taken some minutes later. Times here are in Julian days.
_RECORDED_WITHIN = 15 / (24 * 60)
#: Of each strategy's known trades. They show that it is the same account as before.
_REPEATED = 300
_ESSENTIAL = {"id", "pair", "is_open", "close_date"}
_OPTIONAL = ("open_date", "strategy", "close_profit_abs", "close_profit", "stake_amount")
#: Programs write 1970, 1900, the year 1 or the year 9999 where they have no date.
_IS_DATED = "BETWEEN '1971-01-01' AND '9998-12-31'"
# Early databases have only the profit's ratio to the stake.
_CLOSED = f"""
SELECT * FROM (
    SELECT julianday(close_date) AS closed, coalesce(close_profit_abs, close_profit * stake_amount) AS pnl, strategy,
        id, pair, open_date, close_date, close_profit, close_date {_IS_DATED}
    FROM trade WHERE NOT coalesce(is_open, 0)
) WHERE closed AND pnl BETWEEN -{LARGEST_PNL} AND {LARGEST_PNL} ORDER BY closed, id
"""
_TIME, _PNL, _STRATEGY, _ID = range(4)


@dataclass(frozen=True)
class BotDatabase:
    """Its trades as SQLite gave them. Making entries of them is the slow part, which known trades are spared."""

    #: In closing order. Each is as `_CLOSED` selects it.
    rows: list[tuple[Any, ...]]
    kinds: list[str]
    #: When, and what it was worth.
    wallet: list[tuple[float, float]]
    left_out: Counter[LeftOut]
    notes: tuple[str, ...]
    is_kind_guessed: bool
    #: The strategy of the trades that name none.
    unnamed: str | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names_strategies(self) -> bool:
        return all(row[_STRATEGY] for row in self.rows)

    def facts(self, count: int) -> bytes:
        rows = self.rows[:count]
        wallet = self.wallet[: self._record_before(rows[-1][_TIME]) + 1] if rows else []
        # The later versions write equal objects differently if they are shared.
        return marshal.dumps((rows, self.kinds[:count], wallet), 2)

    def trades(self, known: int = 0) -> TradeFile:
        """Each is measured against the nearest record of the wallet before it, plus what was earned since."""
        times, earned = [row[_TIME] for row in self.rows], [0.0, *accumulate(row[_PNL] for row in self.rows)]

        def size_at(at: int) -> float:
            day, worth = self.wallet[self._record_before(times[at])]
            return float(worth + earned[at] - earned[bisect(times, day)])

        accounts = defaultdict(list)
        for at in range(known):
            accounts[self.rows[at][_STRATEGY], self.kinds[at]].append(at)
        wanted = (*(at for each in accounts.values() for at in each[-_REPEATED:]), *range(known, len(self)))
        entries = [self._entry(at, size_at(at) if self.wallet else 0) for at in wanted]
        return TradeFile(entries, self.left_out, ids_are_global=True, notes=self.notes)

    def _entry(self, at: int, account: float) -> TradeEntry:
        cells: list[Any] = [cell.decode(errors="replace") if type(cell) is bytes else cell for cell in self.rows[at]]
        _, pnl, strategy, number, pair, opened, closed, gain, _ = cells
        try:
            strategy, pair = clean_label(strategy or ""), clean_label(pair or "")
        except ValueError as error:
            raise UnreadableError(f"Trade {number}: its strategy or pair {error}.") from None
        if (closed_at := date_or_none(closed)) is None:
            raise UnreadableError(f"Trade {number}: its closing date is not a day of the calendar.")
        # Every bot counts from 1, so its number alone does not identify a trade.
        opened_at = date_or_none(opened) or closed_at
        return TradeEntry(
            strategy=strategy or self.unnamed,
            closed_at=closed_at,
            pnl=float(pnl),
            external_id=f"{BOT_ID_PREFIX}{strategy or ''}/{pair}/{opened_at:%Y%m%dT%H%M%S}/{number}",
            equity_return=max(-1, round(pnl / account, 12)) if account > 0 else None,
            kind=TradeKind(self.kinds[at]),
            asset=pair,
            gain=number_or_none(gain),
        )

    def _record_before(self, moment: float) -> int:
        return max(0, bisect_left(self.wallet, (moment,)) - 1)


def read_bot_database(path: Path, name: str) -> BotDatabase:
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
    return sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=10)


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    found = database.execute(
        "SELECT c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name = ?",
        (table,),
    )
    return {name for (name,) in found}


def _read(database: sqlite3.Connection, name: str) -> BotDatabase:
    # The bot may write between two queries.
    database.execute("BEGIN")
    columns = _columns(database, "trades")
    if not columns >= _ESSENTIAL or not columns & {"close_profit_abs", "close_profit"}:
        raise NotAResultError(
            "This SQLite file is not a freqtrade bot's: it has no table `trades` with "
            "pair, is_open, close_date and close_profit_abs."
        )
    absent = "".join(f", NULL AS {each}" for each in _OPTIONAL if each not in columns)
    view = f"WITH trade AS (SELECT *{absent} FROM trades)"
    every, still_open = database.execute("SELECT count(*), count(*) FILTER (WHERE is_open) FROM trades").fetchone()
    by_orders = _kinds_by_orders(database)
    usual, notes = _usual_kind(name, by_orders)
    is_guess = bool(notes)
    wallet = _wallet(database, view)
    # Decoded only for an entry, which takes bytes that are not UTF-8 too.
    database.text_factory = bytes
    usable = database.execute(f"{view} {_CLOSED}").fetchall()
    rows = [row for row in usable if row[-1]]
    if lacking := every - still_open - len(usable):
        notes.append(f"Left out {lacking:,} closed without a profit or a closing date.")
    left_out = Counter({LeftOut.OPEN: still_open, LeftOut.UNDATED: len(usable) - len(rows)})
    kinds = [by_orders.get(row[_ID], usual) for row in rows]
    return BotDatabase(rows, kinds, wallet, left_out, tuple(notes), is_guess and bool(rows))


def _wallet(database: sqlite3.Connection, view: str) -> list[tuple[float, float]]:
    """The bot's daily records of what its wallet was worth, which only recent versions keep.

    They include the results of open trades, so those taken with none open are used, or failing that the first.
    """
    if not _columns(database, "wallet_history") >= {"timestamp", "total_quote", "bot_managed"}:
        return []
    records = database.execute(
        "SELECT julianday(timestamp) AS day, total(total_quote) AS worth FROM wallet_history WHERE bot_managed AND day"
        f" AND timestamp {_IS_DATED} GROUP BY day HAVING count(total_quote) = count(*) AND worth > 0 ORDER BY day"
    ).fetchall()
    spans = database.execute(
        f"{view} SELECT julianday(open_date), CASE WHEN is_open THEN NULL ELSE julianday(close_date) END FROM trade"
    ).fetchall()
    opened, closed = (sorted(span[side] for span in spans if span[side]) for side in (0, 1))
    flat = [(day, worth) for day, worth in records if bisect(opened, day + _RECORDED_WITHIN) == bisect(closed, day)]
    return flat or records[:1]


def _kinds_by_orders(database: sqlite3.Connection) -> dict[int, str]:
    """The bot gives its simulated orders ids that begin with `dry_run`."""
    if not _columns(database, "orders") >= {"ft_trade_id", "order_id"}:
        return {}
    kind = "CASE WHEN max(substr(order_id, 1, 7) = 'dry_run') THEN 'paper' ELSE 'live' END"
    return dict(database.execute(f"SELECT ft_trade_id, {kind} FROM orders GROUP BY 1"))


def _usual_kind(name: str, by_orders: dict[int, str]) -> tuple[str, list[str]]:
    """The kind of a trade without orders, and a note if that is a guess."""
    if by_orders:
        return next(iter(by_orders.values())), []
    if "dry" in name.lower():
        return "paper", []
    kind = "live" if name.lower() == "tradesv3.sqlite" else "paper"
    return kind, [f"No orders show whether this was a dry run: {kind}, unless trades import --kind says otherwise."]
