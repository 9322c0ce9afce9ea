"""A file that is imported again, grown, corrected or rotated, counts each trade once and loses none."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forven_tui.core.errors import ForbiddenError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.trades.rules import TradeKind, TradeLabels
from tests.trades.files import bot_database

HEAD = "closed_at,pnl"


@pytest.fixture
def alpha(lab):
    return lab.strategies.add("Alpha", Actor.USER).id


def csv(rows, head=HEAD):
    """`rows` is such as "01T10,5 02,-3": the day and hour in March, then the other cells."""
    return "\n".join([head, *(f"2026-03-{row}" for row in rows.split())])


@pytest.fixture
def load(lab, alpha, tmp_path):
    def load(rows, head=HEAD, name="paper.csv", **labels):
        (tmp_path / name).write_text(csv(rows, head))
        return lab.trades.import_file(tmp_path / name, TradeLabels(**{"strategy": alpha} | labels), actor=Actor.USER)

    return load


def post(lab, rows, actor=Actor.BOT, *, named=False, strategy="Alpha"):
    return lab.trades.import_data(csv(rows).encode(), "post", TradeLabels(strategy), actor=actor, is_one_file=named)


def profits(lab, strategy="S00001", kind=None):
    return [each.pnl for each in lab.trades.closed(strategy, kind)]


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        pytest.param(["14T15,10.5 15T15,125", "14T15,10.5 15T15,1250.75"], [10.5, 1250.75], id="cut short"),
        pytest.param(["14T15,125", "14T15,1250 15T15,3"], [1250, 3], id="only row cut short"),
        pytest.param(["01,1 02,2 03,3", "01,-2 02,-1 03,0"], [-2, -1, 0], id="every profit"),
        pytest.param(["01,1 02,2 03,3", "01T02,1 02T02,2 03T02,3 04T02,4"], [1, 2, 3, 4], id="every time"),
        pytest.param(["01T10,1 01T11,2", "01T15,1 01T16,2"], [1, 2], id="another zone"),
        pytest.param(["01,1 05,2 06,3", "04,1 05,2 06,3"], [1, 2, 3], id="first time"),
        pytest.param(["01,1 02,2 09,3", "01,1 02,2 03,3"], [1, 2, 3], id="last time"),
        pytest.param(["01,1 02,2 05,3", "01,1 03,9 05,3"], [1, 9, 3], id="time and profit"),
        pytest.param(["01,1 02,2 03,3", "01,1 03,3"], [1, 3], id="row removed"),
        pytest.param(["01,1 02,2 02,2 03,3", "01,1 02,2 03,3"], [1, 2, 3], id="repeated row removed"),
        pytest.param(["01,1 02,2", "03,1 04,2"], [1, 2, 1, 2], id="rotated"),
        pytest.param(["01,1 02,2", "02,3 03,4", "02,3 03,4 04,5"], [1, 2, 3, 4, 5], id="rotated within a day"),
        pytest.param(["01,1 01,2", "01,3 01,4"], [1, 2, 3, 4], id="rotated on its only day"),
        pytest.param(["01,1 02,2", "03,12", "03,125"], [1, 2, 125], id="rotated, then cut short"),
        pytest.param(["01,1 01,2 01,3", "01,2 01,3 01,4"], [1, 2, 3, 4], id="latest three"),
        pytest.param(["05,1 06,2", "01,1 02,2"], [1, 2, 1, 2], id="older month"),
        pytest.param(["01,1 03,2 05,3", "02,7 04,8"], [1, 7, 2, 8, 3], id="another export"),
        pytest.param(["01,1 02,2 03,3", "02,2"], [1, 2, 3], id="narrower export"),
        pytest.param(["01,1 02,-1 03,-2 04,-3 05,2", "01,1 05,2"], [1, -1, -2, -3, 2], id="only the winners"),
    ],
)
def test_versions_of_a_file_without_ids(lab, load, versions, expected):
    for rows in versions:
        load(rows)
    assert profits(lab) == expected
    again = load(versions[-1])
    assert (again.imported, again.updated, again.removed, profits(lab)) == (0, 0, 0, expected)


@pytest.mark.parametrize(
    ("head", "versions", "expected"),
    [
        ("id", ["01,1,1 02,2,2 03,3,3", "02,2,1 03,3,2 04,4,3"], [1, 2, 3, 4]),
        ("id", ["01,1,a 02,2,b", "01,1,a 09,5,b"], [1, 5]),
        ("id", ["01,1,1 02,2,2", "03,1,1 04,2,2"], [1, 2, 1, 2]),
        ("asset", ["01,1,BTC 02,2,ETH 03,3,BTC", "01,1,BTC 03,3,BTC"], [1, 2, 3]),
        ("asset", ["01,1,BTC 02,2,BTC", "01,3,ETH 02,4,ETH"], [1, 3, 2, 4]),
        ("asset", ["01,1,BTC 02,2,BCT", "01,1,BTC 02,2,BTC"], [1, 2]),
        ("is_open", ["01,1,0 02,55,0", "01,1,0 02,55,1"], [1]),
    ],
)
def test_versions_of_a_file_with_another_column(lab, load, head, versions, expected):
    for rows in versions:
        load(rows, f"{HEAD},{head}")
    assert profits(lab) == expected


STEPS = st.lists(st.tuples(st.sampled_from(["grow", "rotate", "correct", "trim"]), st.integers(0, 99)), max_size=10)


@given(STEPS, st.booleans())
def test_a_log_through_any_life_holds_what_the_bot_did(lab, load, steps, with_ids):
    lab.trades.remove(Query(), actor=Actor.USER)
    fresh = itertools.count(1)
    made, start = [next(fresh)], 0
    for step, number in [("grow", 0), *steps]:
        if step == "correct":
            made[start + number % (len(made) - start)] = next(fresh)
        else:
            start = {"grow": start, "rotate": len(made), "trim": min(start + 1, len(made) - 1)}[step]
            made += [next(fresh) for _ in range(1 + number % 3)]
        rows = (
            f"{1 + n // 24:02}T{n % 24:02},{made[n]},{n - start if with_ids else ''}" for n in range(start, len(made))
        )
        load(" ".join(rows), f"{HEAD},id")
        assert profits(lab) == made


def test_a_corrected_copy_under_any_name_corrects_the_trades(lab, load):
    load("01T10,1 02T10,2 03T10,3")
    load("01T10,7 02T10,2 03T10,3", name="fixed.csv")
    post(lab, "01T10,7 02T10,2 03T10,30 04T10,4")
    assert profits(lab) == [7, 2, 30, 4]


def test_unrelated_posts_and_files_replace_nothing(lab, load):
    for rows in ("01T10,1 03T10,2", "01T10,3 03T10,4", "03T10,5", "02T10,6"):
        post(lab, rows)
    load("05T10,7", name="one.csv")
    load("06T10,8", name="other.csv")
    load("05T10,7 06T10,9", name="one.csv")
    assert sorted(profits(lab)) == [*range(1, 10)]


def test_the_same_file_with_another_for_or_kind_moves_its_trades(lab, load):
    beta = lab.strategies.add("Beta", Actor.USER).id
    load("01,1 02,2", balance=100)
    assert load("01,1 02,2 03,3", strategy=beta).summary == "1 new trade, 2 updated"
    load("01,1 02,2 03,3", strategy=beta, kind=TradeKind.LIVE)
    load("01,1 02,2 03,3 04,4", strategy=beta)
    assert (profits(lab, beta, TradeKind.LIVE), lab.trades.listing.count()) == ([1, 2, 3, 4], 4)


def test_rows_that_turn_out_to_be_live_leave_the_paper_record(lab, load):
    load("01,1 02,2 03,3")
    load("01,1,paper 02,2,live 03,3,paper", f"{HEAD},mode")
    assert (profits(lab, kind=TradeKind.PAPER), profits(lab, kind=TradeKind.LIVE)) == ([1, 3], [2])


def test_strategies_that_a_file_names_keep_their_equal_trades(lab, load):
    beta = lab.strategies.add("Beta", Actor.USER).id
    for strategy in ("Alpha", "Beta"):
        load("01,1,Alpha 01,1,Beta", f"{HEAD},strategy", strategy=strategy)
    assert (profits(lab), profits(lab, beta)) == ([1], [1])


def test_a_bots_database_and_its_export_hold_the_same_trades(lab, load, tmp_path):
    lab.trades.import_file(bot_database(tmp_path / "bot.sqlite", [1, 2]), TradeLabels("Alpha"), actor=Actor.USER)
    assert load("01T15:08:45,1,1 02T15:08:45,2,2", f"{HEAD},id").known == 2


def test_a_correction_keeps_what_the_trade_was_and_names_its_own_source(lab, cli, load, tmp_path):
    load("01,-5,a", f"{HEAD},id")
    lab.trades.import_data(csv("01,50,a", f"{HEAD},id").encode(), "http:x", TradeLabels("Alpha"), actor=Actor.BOT)
    (listed,) = cli.json("trades", "list")
    assert (listed["pnl"], listed["source"], listed["imported_by"]) == (50, "http:x", "bot")
    load("01,50,a", f"{HEAD},id", kind=TradeKind.LIVE)
    cli("trades", "remove", "--filter", "kind:live", "--yes")
    removed, moved, corrected = cli.json("trades", "history", "--filter", f"trade:{listed['id']}")
    assert [corrected["was"][key] for key in ("pnl", "source", "imported_by")] == [
        -5,
        str(tmp_path / "paper.csv"),
        "user",
    ]
    assert (corrected["changed_by"], corrected["source"], corrected["now"]["pnl"]) == ("bot", "http:x", 50)
    assert (moved["change"], moved["was"]["kind"], moved["now"]["kind"]) == ("moved", "paper", "live")
    assert (removed["change"], removed["changed_by"], removed["now"]) == ("removed", "user", None)
    assert "pnl -5 to 50" in cli("trades", "history").stdout


@pytest.mark.parametrize("actor", [Actor.AGENT, Actor.MODEL, Actor.BRAIN])
def test_only_an_operator_or_a_bot_reports_trades(lab, alpha, actor):
    with pytest.raises(ForbiddenError):
        post(lab, "01,1", actor)
    with pytest.raises(ForbiddenError):
        lab.trades.set_balance(alpha, TradeKind.PAPER, 1e6, actor)
    assert (lab.trades.listing.count(), lab.trades.history.count()) == (0, 0)


def test_a_bot_neither_removes_trades_nor_hands_them_over(lab, alpha, tmp_path):
    lab.strategies.add("Beta", Actor.USER)
    post(lab, "01,1 02,-9 03,3", named=True)
    assert "still count" in post(lab, "01,1 03,3", named=True).notes[0]
    database = bot_database(tmp_path / "bot.sqlite", [4], month=4)
    lab.trades.import_file(database, TradeLabels("Alpha"), actor=Actor.BOT)
    for attempt in (
        lambda: lab.trades.remove(Query(), actor=Actor.BOT),
        lambda: post(lab, "01,1 03,3", named=True, strategy="Beta"),
        lambda: lab.trades.import_file(database, TradeLabels("Beta"), actor=Actor.BOT),
    ):
        with pytest.raises(ForbiddenError):
            attempt()
    assert profits(lab) == [1, -9, 3, 4]
