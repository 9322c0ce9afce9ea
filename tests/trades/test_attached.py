import os
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from forven_tui.core.errors import StoreError, UnavailableError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.effectiveness import recount
from forven_tui.lab.lab import open_lab
from forven_tui.trades.rules import TradeKind
from tests.forven.small_home import build_forven_home
from tests.trades.files import trade
from tests.trades.test_records import briefs, tick_until, writes

CHANNEL = "regime-trend-up-channel"


@pytest.fixture
def small(home, clock):
    with open_lab(build_forven_home(home, clock.now), clock=clock) as lab:
        yield lab


def as_forven(lab, script):
    with closing(sqlite3.connect(lab.home / "forven.db")) as database:
        database.executescript(script)


def channel(lab):
    return [each.brief for each in lab.effectiveness.for_skill(CHANNEL)]


def test_paper_totals_equal_forvens(attached, forven_facts):
    totals = attached.trades.totals(TradeKind.PAPER)
    facts = {each["strategy_id"]: each for each in forven_facts["computed_by_query"]["closed_paper_trades"]}
    assert totals.keys() == facts.keys()
    for strategy_id, found in totals.items():
        fact = facts[strategy_id]
        assert (found.closed, found.wins) == (fact["closed"] - fact["without_pnl"], fact["wins"])
        assert (found.pnl, found.net_return) == pytest.approx((fact["pnl_usd"], fact["net_pnl_pct_sum"]), abs=1e-4)
    assert attached.trades.listing.count(Query("kind:live")) == 20


def test_paper_records_follow_from_forvens_trades_and_citations(attached, forven_facts):
    cited = {each["id"]: each["cited_skills"] for each in forven_facts["strategies"]}
    applied, successes = Counter(), Counter()
    for fact in forven_facts["computed_by_query"]["closed_paper_trades"]:
        for skill in cited[fact["strategy_id"]]:
            applied[skill] += fact["wins"] + fact["losses"]
            successes[skill] += fact["wins"]
    attached.effectiveness.refresh()
    found = {each.skill: (each.successes, each.applied) for each in attached.effectiveness.records(domain="paper")}
    assert found == {skill: (successes[skill], applied[skill]) for skill in applied}


def test_records_need_no_write_to_the_home_and_imports_are_refused(small):
    before = (small.home / "forven.db").read_bytes()
    small.effectiveness.refresh()
    assert briefs(small) == ["indicator-slow-macd paper 8/12 proven", f"{CHANNEL} paper 8/12 proven"]
    with pytest.raises(UnavailableError):
        trade(small, "a", "W", "one")
    with pytest.raises(UnavailableError):
        small.trades.remove(Query(), actor=Actor.USER)
    assert (small.home / "forven.db").read_bytes() == before


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("status = 'OPEN'", ["paper 7/11"]),
        ("execution_type = 'simulation'", ["paper 7/11"]),
        ("source = 'bot:3'", ["paper 7/11"]),
        ("pnl = 0, pnl_usd = NULL, pnl_pct = NULL, net_pnl_pct = NULL", ["paper 7/11"]),
        ("net_pnl_pct = -0.0001", ["paper 7/12"]),
        ("execution_type = 'live'", ["paper 7/11", "live 1/1"]),
        ("execution_type = 'paper_challenger', source = NULL, strategy_id = ''", ["paper 8/12"]),
        ("closed_at = 'unknown', net_pnl_pct = NULL", ["paper 8/12"]),
        ("strategy_id = 'S00003'", ["paper 7/11"]),
    ],
)
def test_what_counts_as_a_closed_trade_is_followed_live(small, change, expected):
    small.effectiveness.tick()
    as_forven(small, f"UPDATE trades SET {change} WHERE id = 'E1001'")
    small.effectiveness.refresh()
    assert [" ".join(brief.split()[:2]) for brief in channel(small)] == expected


def test_a_changed_citation_is_followed_and_other_commits_cost_no_write(small):
    small.effectiveness.refresh()
    before = writes(small)
    as_forven(small, "UPDATE brain_memory SET body = 'Something else'")
    small.effectiveness.refresh()
    assert writes(small) == before
    as_forven(small, "UPDATE agent_tasks SET output_data = replace(output_data, 'channel', 'tunnels')")
    small.effectiveness.refresh()
    assert (channel(small), len(small.effectiveness.for_skill("regime-trend-up-tunnels"))) == ([], 1)


def test_a_long_history_is_counted_by_a_child_and_not_read_again_while_forven_is_quiet(small, clock, monkeypatch):
    monkeypatch.setattr(recount, "MANY_TRADES", 1)
    os.utime(small.home / "forven.db", (1e9, 1e9))
    tick_until(small, lambda: channel(small))
    with open_lab(small.home, clock=clock) as later:
        statements = []
        later.store.source.connection().set_trace_callback(statements.append)
        later.effectiveness.refresh()
        later.effectiveness.tick()
        assert (statements, channel(later)) == ([], ["paper 8/12 proven"])


def test_a_missing_optional_column_costs_nothing(small):
    as_forven(small, "".join(f"ALTER TABLE trades DROP COLUMN {name};" for name in ("net_pnl_pct", "source", "asset")))
    small.effectiveness.refresh()
    assert (channel(small), small.trades.listing.count(Query("S00001"))) == (["paper 8/12 proven"], 12)


def test_a_missing_table_is_named(small):
    as_forven(small, "DROP TABLE trades")
    small.effectiveness.tick()
    assert (briefs(small), small.trades.closed("S00001")) == ([], [])
    with pytest.raises(StoreError, match="no table trades"):
        small.trades.require_readable()


def test_returns_on_margin_give_no_drawdown(small):
    assert small.strategies.detail("S00001").paper.max_drawdown > 0
    as_forven(small, "UPDATE trades SET signal_data = '{}'")
    paper = small.strategies.detail("S00001").paper
    assert (paper.closed, paper.total_return, paper.max_drawdown, paper.equity) == (12, None, None, ())
