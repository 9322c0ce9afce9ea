"""Trades as the first release stored them."""

import sqlite3
import tarfile
from contextlib import closing

import pytest

from forven_tui.core.listing import Query
from forven_tui.lab.lab import open_lab
from forven_tui.trades.rules import TradeKind
from tests.released.format_9 import ARCHIVE


@pytest.fixture
def released(home, clock, tmp_path):
    def released(*trades):
        with tarfile.open(ARCHIVE) as archive:
            archive.extractall(home.parent, filter="data")
        with closing(sqlite3.connect(home / "forven-tui.db")) as database, database:
            database.execute("DELETE FROM trades")
            database.executemany(
                "INSERT INTO trades (strategy_id, strategy, closed_at, pnl_usd, imported_from, created_at)"
                " VALUES ('S00001', 'RsiDip', ? || 'T00:00:00+00:00', ?, ?, '2026-03-20T00:00:00+00:00')",
                [(*trade, str(tmp_path / "paper.csv")) for trade in trades],
            )
        return open_lab(home, clock=clock)

    return released


def test_misdated_trades_are_still_listed_and_count_toward_nothing(released):
    with released(("1970-01-01", 1), ("2026-03-14", 2), ("2026-04-30", 4), ("9999-12-31", 8)) as lab:
        paper = lab.trades.records(["S00001"])["S00001", TradeKind.PAPER]
        assert (paper.closed, paper.days, paper.max_drawdown) == (1, 0, None)
        assert lab.trades.totals(TradeKind.PAPER)["S00001"].pnl == 2
        assert (lab.trades.listing.count(), lab.trades.listing.count(Query("is:misdated"))) == (4, 3)


def test_importing_the_file_again_mends_what_was_counted_twice_or_before_costs(released, cli, tmp_path):
    rows = "closed_at,pnl,net_pnl\n2026-03-13,9,8\n2026-03-14,10.5,10.5\n2026-03-15,1250.75,1250.75\n"
    (tmp_path / "paper.csv").write_text(rows)
    with released(("2026-03-13", 9), ("2026-03-14", 10.5), ("2026-03-15", 125), ("2026-03-15", 1250.75)) as lab:
        cli("trades", "import", tmp_path / "paper.csv", "--for", "RsiDip")
        assert [each.pnl for each in lab.trades.closed("S00001")] == [8, 10.5, 1250.75]
