"""Rows that mirror stored trades correct them, and trades that are only alike by chance all count."""

from datetime import UTC, datetime, timedelta

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.trades.rules import TradeKind

PROFITS = [51.237, 48.111, -200.456, -190.555, 101.5, 102.25, 103.333, -104.777, 105.1, 101.5, 107.3, 108.4]
NET = [round(pnl - 1 - n % 3 / 10, 3) for n, pnl in enumerate(PROFITS)]
OTHERS = [-7.5, 12.25, 30.1, -4.4, -18.0, 9.9, -2.75, 41.0, 6.5, -11.2, 3.3, -0.8]
GRID = [1.5] * 12
TARGETS = [30, -10, 25, -12, 40, 15] * 2
START = datetime(2026, 1, 1, 12, 34, 56, tzinfo=UTC)
TIMES = [START + timedelta(days=n) for n in range(12)]
UNEVEN = [START + timedelta(days=n, minutes=7 * n * n) for n in range(12)]
CANDLES = [each.replace(minute=0, second=0) for each in TIMES]
IDS = [*range(1, 13)]
DENSE = [START + timedelta(minutes=30 * n) for n in range(12)]


def moved(times, **by):
    return [each + timedelta(**by) for each in times]


def file(closed_at=TIMES, pnl=PROFITS, *, rows=12, **others):
    """A column that is given as text holds that in every row."""
    columns = {"closed_at": closed_at, "pnl": pnl, **others}
    cells = ([each] * rows if isinstance(each, str) else each[:rows] for each in columns.values())
    return "\n".join(",".join(map(str, row)) for row in (columns, *zip(*cells, strict=True)))


@pytest.fixture
def load(lab, cli, tmp_path):
    lab.strategies.add("Alpha", Actor.USER)

    def load(text, name="paper.csv", *options):
        (tmp_path / name).write_text(text)
        return cli("trades", "import", name if name == "-" else tmp_path / name, "--for", "Alpha", *options, input=text)

    return load


def profits(lab, kind=TradeKind.PAPER):
    return [each.pnl for each in lab.trades.closed("S00001", kind)]


ROUNDED = [round(pnl, 2) for pnl in PROFITS]
MINUTES = moved(TIMES, seconds=-56)
CORRECTIONS = {
    "year": (file(moved(TIMES, days=-365)), file(), PROFITS),
    "year of a grid bot": (file(moved(UNEVEN, days=-365), GRID), file(UNEVEN, GRID), GRID),
    "year of round profits": (file(moved(TIMES, days=-365), TARGETS, id=IDS), file(pnl=TARGETS, id=IDS), TARGETS),
    "year and costs": (file(moved(UNEVEN, days=-365)), file(UNEVEN, NET), NET),
    "day and month": (file([each.replace(2025, each.day, 1) for each in TIMES]), file(), PROFITS),
    "zone": (file(), file(moved(TIMES, hours=-2)), PROFITS),
    "summer time": (file(), file(moved(TIMES[:6], hours=-1) + moved(TIMES[6:], hours=-2)), PROFITS),
    "zone and costs": (file(id=IDS), file(moved(TIMES, hours=-2), NET, id=IDS), NET),
    "zone and costs without ids": (file(), file(moved(TIMES, hours=-2), NET), NET),
    "zone and costs of a busy bot": (file(DENSE), file(moved(DENSE, hours=-2), NET), NET),
    "seconds dropped": (file(), file(MINUTES), PROFITS),
    "seconds rounded": (file(), file(moved(TIMES, seconds=4)), PROFITS),
    "seconds restored and grown": (file(MINUTES, rows=5), file(), PROFITS),
    "seconds of a grid bot": (file(pnl=GRID), file(MINUTES, GRID), GRID),
    "seconds of one trade": (file(rows=1), file(MINUTES, rows=1), PROFITS[:1]),
    "seconds and decimals": (file(), file(MINUTES, ROUNDED), ROUNDED),
    "time of day dropped": (file(), file([each.date() for each in TIMES]), PROFITS),
    "costs": (file(), file(pnl=NET), NET),
    "costs and grown": (file(CANDLES, rows=4), file(CANDLES, NET), NET),
    "asset respelled": (file(pnl=GRID, pair="BTCUSDT", rows=10), file(pnl=GRID, pair="BTC/USDT"), GRID),
    "asset renamed": (file(pair="XBTUSD", rows=10), file(pair="BTC/USD"), PROFITS),
    "renumbered": (file(id=IDS[9::-1], rows=10), file(id=IDS[::-1]), PROFITS),
}


@pytest.mark.parametrize("name", ["paper.csv", "copy.csv", "-"])
@pytest.mark.parametrize("case", CORRECTIONS)
def test_a_corrected_file_counts_each_trade_once(lab, load, case, name):
    first, second, expected = CORRECTIONS[case]
    load(first)
    assert (load(second, name).exit_code, profits(lab)) == (0, expected)
    assert load(second, name).stdout.startswith(f"0 new trades, {len(expected)} already known.")


def test_the_history_keeps_what_a_mirrored_trade_was(cli, load):
    load(file())
    assert "taken as their corrections: 12" in load(file(pnl=NET), "net.csv").stderr
    assert sorted(each["was"]["pnl"] for each in cli.json("trades", "history")) == sorted(PROFITS)


LATER = moved(TIMES, days=12)
STEPS = [1.01, 0.99, 1.02] * 4


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        pytest.param(file(id=IDS), file(LATER, OTHERS, id=IDS), "paper.csv", id="rotated, ids restart"),
        pytest.param(file(pnl=GRID, id=IDS), file(LATER, GRID, id=IDS), "paper.csv", id="grid bot"),
        pytest.param(file(pnl=GRID), file(moved(TIMES, days=-365), GRID), "old.csv", id="grid bot a year ago"),
        pytest.param(file(pnl=GRID), file(moved(TIMES, hours=1), GRID), "b.csv", id="two grid bots"),
        pytest.param(file(CANDLES, GRID, pair="BTC"), file(CANDLES, GRID, pair="ETH"), "b.csv", id="two pairs"),
        pytest.param(file(CANDLES, pair="BTC"), file(CANDLES, NET, pair="ETH"), "b.csv", id="two pairs in step"),
        pytest.param(file(CANDLES), file(CANDLES, OTHERS), "b.csv", id="two bots that name no pair"),
        pytest.param(file(domain="spot"), file(domain="perps"), "b.csv", id="two domains"),
        pytest.param(file(pnl=STEPS), file(LATER, STEPS), "paper.csv", id="grid bot with three steps"),
        pytest.param(file(pnl=TARGETS, id=IDS), file(LATER, TARGETS, id=IDS), "b.csv", id="fixed targets"),
    ],
)
def test_trades_that_are_alike_by_chance_all_count(lab, load, first, second, name):
    load(first)
    assert (load(second, name).exit_code, len(profits(lab))) == (0, 24)


HALF = [pnl / 2 for pnl in PROFITS]


@pytest.mark.parametrize(
    ("options", "expected"), [(["--same"], HALF), (["--separate"], PROFITS + HALF), (["--domain", "b"], PROFITS + HALF)]
)
def test_what_may_be_a_second_account_is_refused_until_that_is_said(lab, load, options, expected):
    load(file(rows=8))
    refused = load(file(pnl=HALF, rows=8), "b.csv")
    assert (refused.exit_code, "--same or --separate" in refused.stderr, profits(lab)) == (1, True, PROFITS[:8])
    load(file(pnl=HALF, rows=8), "b.csv", *options)
    if options != ["--same"]:
        load(file())
    load(file(pnl=HALF), "b.csv", *(options if "--domain" in options else ()))
    assert sorted(profits(lab)) == sorted(expected)


def test_separate_overrules_a_likeness(lab, load):
    load(file())
    load(file(pnl=NET), "b.csv", "--separate")
    assert sorted(profits(lab)) == sorted(PROFITS + NET)


def test_a_copy_that_says_live_moves_its_trades_and_the_silent_original_leaves_them_there(lab, load):
    load(file(rows=10))
    load(file(mode="live"), "copy.csv")
    assert (profits(lab), profits(lab, TradeKind.LIVE)) == ([], PROFITS)
    load(file(rows=10))
    assert (profits(lab), profits(lab, TradeKind.LIVE)) == ([], PROFITS)


def test_a_log_of_both_kinds_that_names_neither_keeps_each_trade_as_it_was(lab, load):
    load(file(mode=["paper"] * 6 + ["live"] * 6))
    for _ in range(2):
        load(file(), "log.csv")
        assert (profits(lab), profits(lab, TradeKind.LIVE)) == (PROFITS[:6], PROFITS[6:])


def test_a_live_account_beside_the_paper_one_has_its_own_trades(lab, load):
    load(file())
    load(file(pnl=NET, mode="live"), "live.csv")
    assert (profits(lab), profits(lab, TradeKind.LIVE)) == (PROFITS, NET)
