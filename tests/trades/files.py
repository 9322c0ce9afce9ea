"""Trade files, as other programs would write them."""

import sqlite3
from contextlib import closing
from datetime import timedelta

from forven_tui.core.permissions import Actor
from tests.conftest import NOW

# The columns that freqtrade's documentation lists, less those about prices and fees.
BOT_SCHEMA = """
CREATE TABLE trades (id INTEGER PRIMARY KEY, exchange VARCHAR, pair VARCHAR NOT NULL, is_open BOOLEAN NOT NULL,
  close_profit FLOAT, close_profit_abs FLOAT, stake_amount FLOAT, open_date DATETIME NOT NULL, close_date DATETIME,
  strategy VARCHAR);
CREATE TABLE orders (id INTEGER PRIMARY KEY, ft_trade_id INTEGER, order_id VARCHAR);
"""


def bot_database(path, profits, *, strategy="TrendBot", order_id="dry_run_buy_BTC/USDT_1.5", month=3):
    """One trade a day, with a stake of 100. A profit of None is an open trade."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"PRAGMA journal_mode = WAL; {BOT_SCHEMA}")
        for number, profit in enumerate(profits, 1):
            add_bot_trade(database, number, profit, strategy, month)
            if order_id:
                database.execute("INSERT INTO orders VALUES (NULL, ?, ?)", (number, order_id))
    return path


def add_bot_trade(database, number, profit, strategy="TrendBot", month=3):
    opened, closed = (f"2026-{month:02}-{number:02} {time}" for time in ("01:00:00.000000", "15:08:45.103418"))
    result = (1, None, None, None) if profit is None else (0, profit / 100, profit, closed)
    database.execute(
        "INSERT OR REPLACE INTO trades (id, pair, stake_amount, open_date, strategy, is_open, close_profit, "
        "close_profit_abs, close_date) VALUES (?, 'BTC/USDT', 100, ?, ?, ?, ?, ?, ?)",
        (number, opened, strategy, *result),
    )


def trade(lab, strategy, results, skills="", **columns):
    """Import a history such as "WWL": one trade a day, the last of them yesterday."""
    rows = [
        {
            "strategy": strategy,
            "closed_at": (NOW - timedelta(days=len(results) - number)).isoformat(),
            "pnl": 10 if result == "W" else -10,
            "skills": skills,
            **columns,
        }
        for number, result in enumerate(results)
    ]
    return lab.trades.import_value(rows, "test", actor=Actor.USER)
