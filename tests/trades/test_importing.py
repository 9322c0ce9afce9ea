import sqlite3
import threading
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forven_tui.core.errors import InvalidInputError, NotFoundError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.trades.rules import TradeKind, TradeLabels
from forven_tui.trades.store import TradeStore
from tests.conftest import NOW
from tests.trades.files import add_bot_trade, bot_database, trade


@pytest.fixture
def alpha(lab):
    return lab.strategies.add("Alpha", Actor.USER).id


def load(lab, *rows, head="id,strategy,closed_at,pnl", name="trades.csv", **labels):
    return lab.trades.import_data(
        "\n".join((head, *rows)).encode(), name, TradeLabels(**{"balance": 1000} | labels), actor=Actor.USER
    )


def counts(report):
    return report.imported, report.known, report.updated


def profits(lab, strategy_id, kind=None):
    return [each.pnl for each in lab.trades.closed(strategy_id, kind)]


def test_a_strategy_is_found_by_id_or_name_and_its_trades_come_in_closing_order(lab, alpha):
    load(lab, "1,ALPHA,2026-03-03,3", f"2,{alpha.lower()},2026-03-01,-1", "3,Alpha,2026-03-02,0")
    assert [(each.pnl, each.won, each.domain) for each in lab.trades.closed(alpha)] == [
        (-1, False, "paper"),
        (0, False, "paper"),
        (3, True, "paper"),
    ]
    totals = lab.trades.totals(TradeKind.PAPER)[alpha]
    assert (totals.closed, totals.wins, totals.pnl, totals.in_profit) == (3, 1, 2, True)
    assert lab.trades.totals(TradeKind.LIVE) == {}


def test_importing_again_changes_nothing_under_any_name_or_format(lab, alpha):
    rows = ("1,Alpha,2026-03-01 10:00:00.25,5", "2,Alpha,2026-03-02,-3")
    assert counts(load(lab, *rows)) == (2, 0, 0)
    revision = TradeStore(lab.store).revision()
    assert counts(load(lab, *reversed(rows), name="copy.csv")) == (0, 2, 0)
    without_ids = [{"strategy": alpha, "closed_at": "2026-03-01T11:00:00+01:00", "pnl": 5.0}]
    assert counts(lab.trades.import_value(without_ids, "api", actor=Actor.USER)) == (0, 1, 0)
    assert (TradeStore(lab.store).revision(), profits(lab, alpha)) == (revision, [5, -3])


def test_equal_rows_are_separate_trades_unless_they_share_an_id(lab, alpha):
    twins = [",Alpha,2026-03-01,5"] * 2
    assert [counts(load(lab, *twins)) for _ in range(2)] == [(2, 0, 0), (0, 2, 0)]
    assert counts(load(lab, *["9,Alpha,2026-03-02,5"] * 2)) == (1, 1, 0)


def test_a_corrected_profit_or_a_shifted_time_updates_the_trade(lab, alpha):
    load(lab, "1,Alpha,2026-03-01 10:00,5", "2,Alpha,2026-03-02 10:00,7")
    assert counts(load(lab, "1,Alpha,2026-03-01 10:00,-0.5", "2,Alpha,2026-03-02 12:00,7")) == (0, 0, 2)
    assert profits(lab, alpha) == [-0.5, 7]


def test_an_export_that_counts_from_one_again_loses_nothing(lab, alpha):
    load(lab, "1,Alpha,2026-03-01,5")
    report = load(lab, "1,Alpha,2026-03-01 09:00,6")
    assert (profits(lab, alpha), "Both count" in report.notes[0]) == ([5, 6], True)


WINDOWS = st.lists(st.tuples(st.integers(0, 12), st.integers(1, 12), st.booleans()), max_size=4)


@given(st.lists(st.integers(-2, 2), min_size=1, max_size=12), WINDOWS)
def test_overlapping_exports_count_each_trade_once(lab, alpha, gains, windows):
    lab.trades.remove(Query(), actor=Actor.USER)

    def export(start, length, with_ids):
        rows = [f"{n if with_ids else ''},Alpha,2026-03-01 {n:02}:00,{gain}" for n, gain in enumerate(gains)]
        load(lab, *rows[start : start + length])

    for window in (*windows, (0, 12, False), *windows):
        export(*window)
    assert profits(lab, alpha) == gains


def test_simultaneous_imports_count_each_trade_once(lab, alpha):
    rows = [f",Alpha,2026-03-01 10:{minute:02},1" for minute in range(60)]
    threads = [threading.Thread(target=load, args=(lab, *rows)) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert len(profits(lab, alpha)) == 60


def test_an_unknown_strategy_refuses_the_whole_file(lab, alpha):
    with pytest.raises(InvalidInputError, match=r"trades\.csv: The lab has no strategy 'Alpah'.*Nothing was imported"):
        load(lab, "1,Alpha,2026-03-01,5", "2,Alpah,2026-03-02,5")
    assert lab.trades.listing.count() == 0


def test_skills_record_an_unknown_strategy_outside_the_pipeline_until_it_is_registered(lab):
    trade(lab, "My  Bot", "WL", "RSI Fade|wide-stops")
    assert lab.strategies.listing.count() == 0
    strategy = lab.strategies.add("my bot", Actor.USER)
    assert profits(lab, strategy.id) == [10, -10]
    assert lab.strategies.get(strategy.id).cited_skills == ("rsi-fade", "wide-stops")
    assert counts(trade(lab, "My Bot", "WL", "rsi-fade")) == (0, 2, 0)


def test_for_names_the_strategy_that_a_file_lacks_or_calls_otherwise(lab, alpha):
    load(lab, "2026-03-01,1", head="closed_at,pnl", strategy="alpha")
    report = load(lab, "2,AlphaBotV2,2026-03-02,2", strategy=alpha)
    assert (profits(lab, alpha), report.notes) == ([1, 2], ("The trades of 'AlphaBotV2' now count for Alpha.",))
    with pytest.raises(InvalidInputError, match="--for"):
        load(lab, "2026-03-01,1", head="closed_at,pnl")
    with pytest.raises(NotFoundError, match="No strategy 'Gamma'"):
        load(lab, "2026-03-01,1", head="closed_at,pnl", strategy="Gamma")


def test_for_never_takes_another_strategys_trades(lab, alpha):
    lab.strategies.add("Beta", Actor.USER)
    with pytest.raises(InvalidInputError, match="made by 'Beta', not Alpha"):
        load(lab, "1,Beta,2026-03-01,1", strategy="Alpha")
    report = load(lab, "1,Beta,2026-03-01,1", "2,Alpha,2026-03-01,2", strategy="Alpha")
    assert (profits(lab, alpha), "Left out the trades of 'Beta'" in report.notes[0]) == ([2], True)


def test_trades_recorded_outside_move_with_for(lab, alpha):
    load(lab, "1,bot,2026-03-01,1", allow_unknown=True)
    assert counts(load(lab, "1,bot,2026-03-01,1", strategy="Alpha")) == (0, 1, 0)
    assert [each.strategy_id for each in lab.trades.listing.rows()] == [alpha]


def test_labels_fill_gaps_and_a_domain_keeps_its_first_spelling(lab, alpha):
    head = "strategy,closed_at,pnl,kind,domain"
    load(
        lab,
        "Alpha,2026-03-01,1,paper,Spot",
        "Alpha,2026-03-02,1,,",
        head=head,
        balance=None,
        kind=TradeKind.LIVE,
        domain="perps",
    )
    load(lab, "Alpha,2026-03-03,1,,SPOT", "Alpha,2026-03-04,1,,Paper", head=head)
    assert [(each.kind, each.domain) for each in lab.trades.closed(alpha)] == [
        ("paper", "Spot"),
        ("live", "perps"),
        ("paper", "Spot"),
        ("paper", "paper"),
    ]


def test_a_growing_bot_database_adds_only_what_has_closed_since(lab, alpha, tmp_path):
    path, labels = bot_database(tmp_path / "bot.sqlite", [1, None]), TradeLabels("Alpha")
    assert lab.trades.import_file(path, labels, actor=Actor.USER).summary == "1 new trade, 1 still open"
    with closing(sqlite3.connect(path)) as database, database:
        add_bot_trade(database, 2, 2)
    assert lab.trades.import_file(path, labels, actor=Actor.USER).summary == "1 new trade, 1 already known"
    lab.trades.import_file(bot_database(tmp_path / "restarted.sqlite", [3], month=4), labels, actor=Actor.USER)
    assert profits(lab, alpha) == [1, 2, 3]


def test_a_bots_trades_move_when_their_owner_or_kind_is_corrected(lab, alpha, tmp_path):
    path, beta = bot_database(tmp_path / "bot.sqlite", [1, 2]), lab.strategies.add("Beta", Actor.USER).id
    lab.trades.import_file(path, TradeLabels("Alpha"), actor=Actor.USER)
    assert counts(lab.trades.import_file(path, TradeLabels("Beta", TradeKind.LIVE), actor=Actor.USER)) == (0, 0, 2)
    assert (profits(lab, alpha), profits(lab, beta, TradeKind.LIVE)) == ([], [1, 2])


def test_a_trade_more_than_a_day_ahead_refuses_the_file(lab, alpha):
    soon, later = (NOW + timedelta(hours=hours) for hours in (23, 25))
    with pytest.raises(InvalidInputError, match=f"in the future: 1, the first on {later:%Y-%m-%d}.*Nothing was"):
        load(lab, f"1,Alpha,{soon},1", f"2,Alpha,{later},2")
    load(lab, f"1,Alpha,{soon},1")
    assert profits(lab, alpha) == [1]


def test_the_report_counts_what_was_left_out(lab, alpha):
    rows = ("2026-03-01,1,buy,no", "2026-03-02,5,buy,yes", "2026-03-03,900,deposit,no", "1970-01-01,2,buy,no")
    report = load(lab, *rows, head="closed_at,pnl,type,is_open", strategy=alpha)
    assert report.summary == "1 new trade, 1 still open, 1 not trades, 1 without a real date"
    assert [report.as_json()[key] for key in ("still_open", "not_trades", "undated")] == [1, 1, 1]


def test_removing_an_import_takes_its_outside_citations_along(lab, alpha):
    load(lab, "1,Alpha,2026-03-01,1", name="right.csv")
    load(lab, "1,bot,2026-03-01,1", name="wrong.csv", skills=("one",))
    assert lab.trades.remove(Query("source:wrong"), actor=Actor.USER) == 1
    load(lab, "1,bot,2026-03-01,1", skills=("two",))
    lab.effectiveness.refresh()
    assert ([each.skill for each in lab.effectiveness.records()], profits(lab, alpha)) == (["two"], [1])


@pytest.mark.parametrize("ids", [("1", "2", "3"), ("", "", "")])
def test_taking_over_an_outside_strategy_does_not_double_the_trades_that_both_have(lab, alpha, ids):
    rows = [f"{each},bot,2026-03-01,{pnl}" for each, pnl in zip(ids, (5, -3, -3), strict=True)]
    load(lab, *rows[:2], strategy=alpha)
    load(lab, *rows, allow_unknown=True)
    load(lab, rows[0], strategy=alpha)
    assert (profits(lab, alpha), lab.trades.listing.count()) == ([5, -3, -3], 3)


def test_a_row_that_overrules_another_of_its_file_is_pointed_out(lab, alpha):
    assert not load(lab, "1,Alpha,2026-03-01,10", "1,Alpha,2026-03-01,10").notes
    (note,) = load(lab, "2,Alpha,2026-03-02,10", "2,Alpha,2026-03-02,-50").notes
    assert ("id and closing time" in note, profits(lab, alpha)) == (True, [10, -50])


def test_a_return_that_contradicts_its_profit_is_pointed_out(lab, alpha):
    head = "strategy,closed_at,pnl,return"
    assert not load(lab, "Alpha,2026-03-01,10,0.01", "Alpha,2026-03-02,-0.01,0", head=head).notes
    (note,) = load(lab, "Alpha,2026-03-03,-900,0.09", head=head).notes
    assert "opposite signs: 1" in note


@pytest.mark.parametrize("order", [1, -1])
def test_trades_of_one_day_keep_their_order_in_a_file_that_lists_the_newest_first(lab, alpha, order):
    load(lab, *[f"{n},Alpha,2026-03-0{1 + n // 3},{n}" for n in range(6)][::order])
    assert profits(lab, alpha) == [0, 1, 2, 3, 4, 5]


def test_the_labs_own_list_of_trades_adds_and_changes_nothing(lab, alpha):
    load(lab, "a7,Alpha,2026-03-01,5", "a8,Alpha,2026-03-01,5", ",Alpha,2026-03-02,-3")
    listed = [each.as_json() for each in lab.trades.listing.rows()]
    assert counts(lab.trades.import_value(listed, "list.json", actor=Actor.USER)) == (0, 3, 0)


def cited(lab, strategy_id):
    return lab.strategies.get(strategy_id).cited_skills


def test_removing_an_import_takes_back_the_citations_that_only_it_made(lab, alpha):
    lab.strategies.edit(alpha, Actor.USER, cite=["own"])
    load(lab, "1,Alpha,2026-03-01,1", name="right.csv", skills=("shared",))
    rows = ("2,Alpha,2026-03-02,2", "3,Alpha,2026-03-03,3")
    load(lab, *rows, name="wrong.csv", skills=("own", "shared", "wrong", "confirmed"))
    lab.strategies.edit(alpha, Actor.USER, cite=["confirmed"])
    lab.trades.remove(Query("pnl>2"), actor=Actor.USER)
    assert "wrong" in cited(lab, alpha)
    lab.trades.remove(Query("source:wrong"), actor=Actor.USER)
    lab.effectiveness.refresh()
    assert cited(lab, alpha) == ("own", "shared", "confirmed")
    assert {each.skill for each in lab.effectiveness.records()} == {"own", "shared", "confirmed"}
    lab.trades.remove(Query("source:right"), actor=Actor.USER)
    assert cited(lab, alpha) == ("own", "confirmed")


def test_citations_follow_a_bots_trades_to_their_right_owner(lab, alpha, tmp_path):
    beta = lab.strategies.add("Beta", Actor.USER).id
    path = bot_database(tmp_path / "tradesv3.dryrun.sqlite", [5.0])
    for owner in (alpha, beta):
        lab.trades.import_file(path, TradeLabels(strategy=owner, skills=("one",)), actor=Actor.USER)
    assert (cited(lab, alpha), cited(lab, beta)) == ((), ("one",))
