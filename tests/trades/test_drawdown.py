"""The gates measure a fall against the real account, or not at all."""

import sqlite3
from contextlib import closing
from itertools import accumulate

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.gates.rules import dethrone_gate, live_gates
from forven_tui.gates.settings import GatesSettings
from forven_tui.lab.lab import open_lab
from forven_tui.runs.series import deepest_fall
from forven_tui.strategies.paper import equity_curve
from forven_tui.trades.rules import TradeKind
from tests.trades.files import bot_database

#: Half of 1,000 is lost, and then more than regained.
PROFITS = [-100, -80, -120, -110, -90, 100, 150, 50, 120, 80, 110, 90]
SIZES = [*accumulate(PROFITS, initial=1000)]
RETURNS = [pnl / size for pnl, size in zip(PROFITS, SIZES, strict=False)]


@pytest.fixture
def alpha(lab):
    return lab.strategies.add("Alpha", Actor.USER).id


@pytest.fixture
def load(cli, alpha, tmp_path):
    def load(*options, **columns):
        columns = {"closed_at": [f"2026-03-{2 * n + 1:02}" for n in range(12)], "pnl": PROFITS} | columns
        rows = [columns, *zip(*columns.values(), strict=True)]
        (tmp_path / "paper.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
        return cli("trades", "import", tmp_path / "paper.csv", "--for", alpha, *options)

    return load


def record(lab, kind=TradeKind.PAPER):
    return lab.trades.records(["S00001"])["S00001", kind]


def gate(lab, name="paper_drawdown"):
    return next(each for each in live_gates(record(lab), lab.settings.gates) if each.name == name)


def test_without_a_balance_the_gate_and_the_watch_are_missing_and_say_how_to_give_it(lab, cli, load):
    assert "trades import --for S00001 --kind paper --balance AMOUNT" in load().stderr
    for each in (gate(lab), dethrone_gate("paper", record(lab), 0.15)):
        assert (each.result, each.value, "balance at the first paper trade" in each.note) == ("missing", None, True)
    paper = cli.json("strategies", "show", "Alpha")["paper"]
    assert (paper["total_return"], paper["max_drawdown"], paper["equity"]) == (None, None, [])
    assert "return and drawdown unknown" in cli("strategies", "show", "Alpha").stdout


def test_a_balance_is_kept_for_its_kind_and_can_be_corrected_with_or_without_the_file(lab, cli, load):
    load("--balance", "10000")
    assert gate(lab).result == "pass"
    assert "12 already known" in load("--balance", "1000.00").stdout
    load()
    assert (gate(lab).result, gate(lab).value) == ("fail", 0.5)
    cli("trades", "import", "--for", "Alpha", "--kind", "live", "--balance", "5")
    cli("trades", "import", "--for", "Alpha", "--balance", "2000")
    assert gate(lab).value == 0.25
    changes = cli.json("trades", "history", "--filter", "change:balance")
    assert [(each["was"]["balance"], each["now"]["balance"]) for each in changes][::2] == [(1000, 2000), (10000, 1000)]


def test_a_balance_names_its_kind_and_the_account_that_still_lacks_one(cli, load):
    load("--kind", "live")
    result = cli("trades", "import", "--for", "Alpha", "--balance", "1000")
    assert "Balance of the paper account: 1,000." in result.stdout
    assert "The live drawdown of Alpha is unknown" in result.stderr
    assert "--kind live --balance AMOUNT" in result.stderr
    report = cli.json("trades", "import", "--for", "Alpha", "--kind", "live", "--balance", "1000")
    assert (report["balance_kind"], report["notes"]) == ("live", [])


def test_a_balance_goes_with_the_last_of_its_trades(lab, cli, load):
    load("--balance", "10000")
    cli("trades", "remove", "--filter", "source:paper.csv", "--yes")
    load()
    assert gate(lab).result == "missing"


@pytest.mark.parametrize("amount", ["0", "-5", "nan", "inf", "lots", "1e99", "1,000", "5%"])
def test_a_balance_that_is_no_amount_stores_nothing(lab, load, amount):
    result = load("--balance", amount)
    assert (result.exit_code > 0, "balance" in result.stderr, lab.trades.listing.count()) == (True, True, 0)


def test_a_balance_is_for_one_kind(lab, load):
    assert "Say with --kind" in load("--balance", "1000", kind=["paper", "live"] * 6).stderr
    load("--balance", "1000", "--kind", "live", kind=["paper", "live"] * 6)
    assert (record(lab).balance, record(lab, TradeKind.LIVE).balance) == (None, 1000)


def test_the_setting_counts_once_it_is_written_and_gives_way_to_a_balance(lab, load, home, clock):
    load()
    (home / "forven-tui.toml").write_text("[gates]\nstarting_balance = 2000\n")
    with open_lab(home, clock=clock) as configured:
        assert gate(configured).value == 0.25
        load("--balance", "5000")
        assert gate(configured).value == 0.1


@pytest.mark.parametrize(
    "columns",
    [
        {"return": RETURNS},
        {"return": [""] * 11 + RETURNS[-1:]},
        {"return": RETURNS[:1] + [""] * 11},
        {"return": RETURNS[:1] + [0] * 11},
        {"return": [abs(each) for each in RETURNS]},
        {"balance": SIZES[1:]},
        {"equity": SIZES[:-1]},
        {"balance": SIZES[1:], "return_pct": RETURNS},
    ],
)
def test_the_files_own_figures_give_the_account(lab, load, columns):
    load(**columns)
    assert (gate(lab).result, gate(lab).value) == ("fail", pytest.approx(0.5))


@pytest.mark.parametrize(
    "columns",
    [
        {"return": [0] * 12},
        {"return_pct": RETURNS},
        {"return": [pnl / 20_000 for pnl in PROFITS], "notional": [20_000] * 12},
        {"return": [pnl / 20_000 for pnl in PROFITS], "qty": [200] * 12, "entry_price": [100] * 12},
        {"equity": [*accumulate(PROFITS)]},
    ],
)
def test_returns_that_are_not_on_the_account_pass_nothing(lab, load, columns):
    load(**columns)
    assert gate(lab).result == "missing"
    load("--balance", "1000", **columns)
    assert gate(lab).value == 0.5


GROSS = [pnl + 60 for pnl in PROFITS]
GROSS_RETURNS = [round(pnl / size, 5) for pnl, size in zip(GROSS, SIZES, strict=False)]


@pytest.mark.parametrize("returns", [GROSS_RETURNS, RETURNS])
@pytest.mark.parametrize(
    "columns",
    [
        {"gross_pnl": GROSS},
        {"pnl": GROSS, "net_pnl": PROFITS},
        {"pnl": [""] * 12, "gross_pnl": GROSS, "fee": [60] * 12},
    ],
)
def test_drawdown_is_after_costs_whichever_profit_the_returns_are_of(lab, load, columns, returns):
    result = load(**columns, **{"return": returns})
    assert gate(lab).value == pytest.approx(0.5, abs=0.001)
    assert ("before costs" in result.stderr) == (returns is GROSS_RETURNS)


@pytest.mark.parametrize(("gross", "net", "given", "taken"), [(-10, -20, -0.01, -0.02), (20, 10, 0.02, 0.01)])
def test_a_return_that_may_be_of_either_profit_is_the_lower(cli, alpha, gross, net, given, taken):
    text = f"closed_at,gross_pnl,net_pnl,return\n2026-03-01,{gross},{net},{given}"
    assert "the lower was taken" in cli("trades", "import", "-", "--for", alpha, input=text).stderr
    assert cli.json("trades", "list")[0]["return"] == pytest.approx(taken)


def test_of_a_balance_and_returns_that_disagree_the_deeper_fall_stands(lab, load):
    load("--balance", "1000000", **{"return": RETURNS})
    assert gate(lab).value == pytest.approx(0.5)


def test_returns_can_be_declared_to_be_on_the_stake_afterwards(lab, load):
    load("--balance", "10000", **{"return": RETURNS})
    load(return_on_stake=RETURNS)
    assert gate(lab).value == pytest.approx(0.05)


def test_a_deposit_or_a_withdrawal_is_neither_a_fall_nor_a_fault():
    results = [(10, 0.01), (10.1, 0.01), (100, 0.01), (101, 0.01), (-1020.1, None), (10, 0.01), (-50.5, -0.05)]
    assert deepest_fall(equity_curve(results, None)) == pytest.approx(1 - 0.9 * 1.01 * 0.95)


def test_a_bot_staked_in_bitcoin_falls_as_far(lab, cli, alpha, tmp_path):
    path = bot_database(tmp_path / "bot.sqlite", [pnl / 100_000 for pnl in PROFITS])
    cli("trades", "import", path, "--for", alpha)
    assert gate(lab).result == "missing"
    cli("trades", "import", path, "--for", alpha, "--balance", "0.01")
    assert gate(lab).value == pytest.approx(0.5)


@pytest.mark.parametrize("days", [range(12), [7]])
def test_a_bots_wallet_history_gives_the_account(lab, cli, alpha, tmp_path, days):
    path = bot_database(tmp_path / "bot.sqlite", PROFITS)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE wallet_history (timestamp, currency, total_quote, bot_managed)")
        for day in days:
            held = (("USDT", SIZES[day], 1), ("ETH", 50_000, 0))
            database.executemany(f"INSERT INTO wallet_history VALUES ('2026-03-{day + 1:02} 00:00:00', ?, ?, ?)", held)
    cli("trades", "import", path, "--for", alpha)
    assert gate(lab).value == pytest.approx(0.5)
    assert cli.json("trades", "import", path, "--for", alpha)["known"] == 12


@pytest.mark.parametrize(("days", "result"), [(4, "missing"), (5, "pass")])
def test_time_on_paper_needs_trades_on_five_different_days(lab, load, days, result):
    load(closed_at=["2026-01-01"] + [f"2026-03-{1 + n % (days - 1):02} 10:{n:02}" for n in range(11)])
    assert gate(lab, "paper_days").result == result
    assert live_gates(record(lab), GatesSettings(min_paper_trading_days=4))[1].passed


def test_a_real_dry_run_falls_as_its_wallet_did(lab, cli, alpha, shared):
    path = shared / "freqtrade-workflow/dry-runs/nfi.dryrun.sqlite"
    cli("trades", "import", path, "--for", alpha, "--balance", "1000")
    assert gate(lab).value == pytest.approx(0.155, abs=0.001)
