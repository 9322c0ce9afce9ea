import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.core.places import bundled
from forven_tui.ingest.outcome import Occasion, without_options
from forven_tui.lab.lab import open_lab
from forven_tui.trades.rules import TradeKind
from tests.ui.harness import TextSnapshot

RUNS = "strategy,timeframe,start,end,trades,sharpe\nRsiDip,1h,2021-01-01,2022-01-01,80,1.4\n"
ODD_HEADINGS = "strategy,start,end,trades,win_rate,quality,notes\n{},2021-01-01,2022-01-01,80,0.55,{},fine\n"
JOURNAL = "symbol,side,exit time,pnl\nBTC,long,2024-03-01 10:00,120\nETH,long,2024-03-04 10:00,-300\n"


@pytest.fixture
def write(tmp_path):
    def written(name, text, encoding="utf-8"):
        path = tmp_path / "results" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return written


@pytest.fixture
def pictured(snapshot):
    """The dialog alone, since the pane behind it shows times from the importing process's own clock."""

    def compare(ui, name=None):
        left, top, right, bottom = ui.settle().dialog.body.region.corners
        text = "".join(f"{strip.crop(left, right).text}\n" for strip in ui.strips()[top:bottom])
        assert text == snapshot(name=name, extension_class=TextSnapshot)
        return ui

    return compare


def imported(ui, path="~/results"):
    return ui.press("i").type(f"{path}\n")


def choose(ui, label):
    assert not re.search(r" --[a-z]|forven-tui [a-z]", ui.words)
    for _ in range(12):
        if f"> {label}" in ui.press("j").text:
            return ui.press("enter")
    raise AssertionError(ui.text)


def runs(lab):
    return {run.name: run for run in lab.runs.listing.rows()}


def trades(lab):
    return sorted((each.strategy, each.kind.value, each.pnl) for each in lab.trades.listing.rows())


def test_a_folder_is_imported_and_reported_and_leads_to_review(dashboard, lab, write, tmp_path, size, pictured):
    write("cut.json", '{"strategy": ')
    write("notes.py", "")
    write("journal.csv", JOURNAL)
    shutil.copy(bundled("sample_data") / "sweeps" / "indexes-1999-2000.csv", tmp_path / "results")
    ui = pictured(dashboard(lab, "runs", size=size).press("+").type("~/results/"), "form")
    assert "56 new runs from 4 files." in ui.press("enter").words
    pictured(pictured(ui, "report").press("enter"), "question").press("escape 9")
    assert (ui.dialog, ui.pane.id, lab.runs.listing.count()) == (None, "review", 56)
    assert [(os.path.basename(each.path), each.has_question) for each in lab.imports.waiting()] == [
        ("cut.json", False),
        ("journal.csv", True),
    ]


def test_runs_of_a_registered_name_are_offered_to_it(dashboard, lab, write, cli):
    strategy = lab.strategies.add("RsiDip", Actor.USER)
    path = write("a.csv", RUNS)
    assert "On offer 1 run to RsiDip." in imported(dashboard(lab)).words
    assert f"On offer to {strategy.id} RsiDip: 1 run." in cli("ingest", path, "--home", lab.home).output
    offers = cli.json("ingest", path, "--home", lab.home)["offers"]
    assert offers == [{"strategy_id": strategy.id, "name": "RsiDip", "runs": 1, "trades": 0}]


def test_an_empty_folder(dashboard, lab, tmp_path, size, pictured):
    (tmp_path / "results").mkdir()
    ui = imported(dashboard(lab, "memory", size=size))
    assert "There are no files there." in ui.words
    assert lab.imports.waiting() == []
    pictured(ui)


def test_a_wrong_path_keeps_the_form_and_odd_names_are_imported(dashboard, lab, write):
    write("a [b] \x1b[31m\udcff/ok.csv", RUNS)
    write("a [b] \x1b[31m\udcff/[b]\udcff.csv", JOURNAL)
    ui = imported(dashboard(lab), "'~/results/a")
    assert "There is no file or folder ~/results/a" in ui.words
    assert "1 new run from 2 files." in ui.type("\t\n").words
    assert len(lab.imports.waiting()) == 1
    choose(ui.press("enter"), "A backtest's trades")
    assert (lab.runs.listing.count(), lab.imports.waiting()) == (2, [])


def test_one_answer_serves_every_file_with_those_headings_and_is_remembered(dashboard, lab, write):
    write("a.csv", ODD_HEADINGS.format("A", 1.5))
    write("b.csv", ODD_HEADINGS.format("B", 0.4))
    ui = imported(dashboard(lab)).press("enter enter enter")
    assert "Which column holds the Sharpe ratio?" in ui.words
    assert "1.5" in ui.line_with("quality")
    assert runs(lab) == {}
    choose(ui, "quality")
    lab.ingest.paths([write("c.csv", ODD_HEADINGS.format("C", 0.7))], Actor.USER)
    assert {name: run.sharpe for name, run in runs(lab).items()} == {"A": 1.5, "B": 0.4, "C": 0.7}


def test_a_wrong_unit_can_be_answered_again(dashboard, lab, write):
    write("a.csv", "strategy,start,end,trades,sharpe,max_drawdown_pct\nA,2021-01-01,2022-01-01,80,1.4,0.12345\n")
    ui = choose(imported(dashboard(lab)).press("enter"), "Percent")
    assert runs(lab)["A"].max_drawdown == pytest.approx(0.0012345)
    choose(ui.press("e enter"), "Fractions")
    assert [run.max_drawdown for run in lab.runs.listing.rows()] == [0.12345]


def test_the_encoding_is_chosen_by_how_its_words_read(dashboard, lab, write):
    write("a.csv", RUNS.replace("RsiDip", "Пробой"), "cp1251")
    ui = imported(dashboard(lab)).press("enter")
    assert "Пробой" in ui.line_with("Russian")
    choose(ui, "Russian")
    assert [*runs(lab)] == ["Пробой"]


def test_an_unknown_table_is_read_as_the_operator_says(dashboard, lab, write):
    write("a.csv", "strategy,start,end,how many,quality\nA,2021-01-01,2022-01-01,80,1.4\n")
    ui = imported(dashboard(lab)).press("e enter")
    for answer in ("Backtests' results", "how many", "quality"):
        choose(ui, answer)
    assert (runs(lab)["A"].trades, runs(lab)["A"].sharpe) == (80, 1.4)


def test_runs_without_a_name_or_dates_are_given_them(dashboard, lab, write):
    for name, sharpe in (("a", 1.4), ("b", 0.3)):
        write(f"{name}.csv", f"trades,sharpe\n80,{sharpe}\n")
    ui = imported(dashboard(lab)).press("enter").type("Mine\n2022-01-01\n2021-01-01\n")
    assert "The end is before the start." in ui.words
    ui.press("ctrl+u").type("2023-01-01\n").press("escape")
    assert (runs(lab)["Mine"].sharpe, runs(lab)["Mine"].end.year, runs(lab)[None].start) == (1.4, 2023, None)


def test_a_journal_is_asked_about_until_its_gates_can_read_it(dashboard, lab, write, size, pictured):
    strategy = lab.strategies.add("Alpha", Actor.USER)
    write("mine.csv", "symbol,side,exit time,pnl,fee\nBTC,long,01/03/2024,120,5\nETH,long,04/03/2024,-300,5\n")
    ui = imported(dashboard(lab, "memory", size=size)).press("enter")
    for answer in ("The day", "Before costs", "Live trades", "Alpha"):
        choose(ui, answer)
    assert trades(lab) == [("Alpha", "live", -305), ("Alpha", "live", 115)]
    assert ({each.closed_at.month for each in lab.trades.listing.rows()}, runs(lab)) == ({3}, {})
    pictured(ui.press("enter")).press("escape escape")
    assert lab.trades.records([strategy.id])[strategy.id, TradeKind.LIVE].max_drawdown is None
    assert "Write the amount plainly" in ui.menu("balance").type("10.000\n").words
    ui.press("ctrl+u").type("10,000\n")
    record = lab.trades.records([strategy.id])[strategy.id, TradeKind.LIVE]
    assert record.max_drawdown == pytest.approx(305 / 10115)


def test_a_bots_database_that_does_not_show_its_kind_is_asked(dashboard, lab, tmp_path):
    with closing(sqlite3.connect(tmp_path / "bot.sqlite")) as bot, bot:
        bot.execute("CREATE TABLE trades (id, pair, is_open, open_date, close_date, close_profit_abs)")
        bot.execute("INSERT INTO trades VALUES (1, 'BTC/USDT', 0, '2024-03-01 09:00:00', '2024-03-01 10:00:00', 5)")
    ui = choose(imported(dashboard(lab), "~/bot.sqlite").press("enter"), "Type a name").type("Alpha\n")
    assert trades(lab) == []
    choose(ui, "Live trades")
    assert trades(lab) == [("Alpha", "live", 5)]
    choose(choose(ui.press("e enter"), "Type a name").type("Alpha\n"), "Paper trades")
    assert trades(lab) == [("Alpha", "paper", 5)]


def test_trades_that_mirror_stored_ones_are_asked_about(dashboard, lab, write):
    def rows(scale):
        days = enumerate((120, -300, 45, 80, -15, 210, -60, 33), 1)
        lines = (f"Alpha,paper,BTC,2024-03-0{day} 10:00,{pnl * scale}\n" for day, pnl in days)
        return f"strategy,kind,asset,closed_at,pnl\n{''.join(lines)}"

    lab.strategies.add("Alpha", Actor.USER)
    lab.trades.import_file(write("../first.csv", rows(1)), actor=Actor.USER)
    write("second.csv", rows(3))
    choose(imported(dashboard(lab)).press("enter"), "Another account's")
    assert len(trades(lab)) == 16


def test_a_file_that_changed_is_not_taken_for_the_same_account(dashboard, lab, write):
    write("export.csv", JOURNAL)
    ui = choose(choose(imported(dashboard(lab)).press("enter"), "Paper trades"), "Type a name").type("Alpha\n")
    assert "Nothing new from 1 file." in imported(ui.press("escape")).words
    write("export.csv", JOURNAL.replace("2024", "2025"))
    assert "1 waiting for an answer" in imported(ui.press("escape")).words
    assert len(trades(lab)) == 2


def test_the_trades_of_one_file_can_be_removed(dashboard, lab, write, size, pictured):
    ui = dashboard(lab, size=size).menu("remove the trades")
    assert ui.remark == "No trades have been imported."
    for name in ("Alpha", "Beta"):
        lab.strategies.add(name, Actor.USER)
    for file, name in (('a "b".csv', "Alpha"), ('A "B".csv', "Beta")):
        lab.trades.import_file(write(file, f"strategy,closed_at,pnl\n{name},2024-03-01,5\n"), actor=Actor.USER)
    assert "Remove 1 trade?" in pictured(ui.menu("remove the trades")).press("enter enter").words
    ui.press("y")
    assert trades(lab) == [("Alpha", "paper", 5)]


def test_leaving_an_import_leaves_the_keys_free_and_nothing_pops_up(dashboard, lab, write):
    write("journal.csv", JOURNAL)
    ui = dashboard(lab).press("i").type("~/results")
    with lab.store.write():  # Holds the import back.
        ui.send("enter").watch_for("go on working").send("Z").watch_for("Pause trading?")
    ui.watch_for(lambda: lab.imports.last).settle()
    assert "Pause trading?" in ui.words
    assert "1 question to answer" in ui.remark
    ui.press("y")
    assert (lab.risk.state().paused, ui.dialog) == (True, None)
    assert "journal.csv" in ui.menu("last").words


def test_an_import_can_be_stopped(dashboard, lab, write):
    write("a.csv", RUNS)
    os.mkfifo(pipe := lab.home / "never-written")  # The child waits on it for ever.
    with open_lab(lab.home) as earlier:
        earlier.imports.begin(str(pipe))
    ui = dashboard(lab).press(":").type("answer for files").send("enter")
    ui.watch_for(lambda: lab.imports.progress and lab.imports.progress.total).send("x").watch_for(
        "Stop the import?"
    ).send("y")
    ui.wait_for(lambda: not lab.imports.running)
    assert (ui.dialog, lab.imports.waiting(), ui.settle().remark) == (None, [], "The import is stopped.")
    assert "1 new run" in imported(ui).words


def test_an_import_that_was_cut_short_is_taken_up_at_the_next_start(dashboard, lab, write, clock):
    folder = write("a.csv", RUNS).parent
    with open_lab(lab.home, clock=clock) as earlier:
        earlier.imports.begin(str(folder))
    assert [each.why for each in lab.imports.waiting()] == ["Its import was cut short."]
    dashboard(lab).menu("answer for files")
    assert ([*runs(lab)], lab.imports.waiting()) == (["RsiDip"], [])


def test_what_is_left_out_stays_out_until_it_changes(dashboard, lab, write):
    path = write("a.json", "{")
    imported(dashboard(lab)).press("x")
    lab.imports.run([str(path)], Occasion.WATCHED)
    assert lab.imports.waiting() == []
    write("a.json", '{"strategy": "A", "trades": 30, "sharpe": 1}')
    assert lab.imports.run([str(path)], Occasion.WATCHED).new_runs == 1


def test_watched_folders_are_listed(dashboard, lab, size, pictured):
    ui = dashboard(lab, size=size).menu("watched folders")
    assert ui.remark.startswith("No folder is watched.")
    lab.change_setting("ingest.watch", ["~/results", "inbox"], Actor.UI)
    pictured(ui.menu("watched folders").press("enter j j")).press("enter")
    assert lab.settings.ingest.watch == ("~/results",)


def test_a_watched_folder_lasts_asks_and_follows_a_growing_journal(dashboard, lab, write):
    lab.change_setting("ingest.quiet_seconds", 0, Actor.UI)
    write("a.csv", RUNS)
    ui = dashboard(lab, live=True).press("i").type("~/results").press("down y enter").wait_for("Watching")
    assert '"~/results"' in (lab.home / "forven-tui.toml").read_text()
    ui.press("escape")
    write("journal.csv", JOURNAL)
    ui.wait_for(lab.imports.waiting).menu("answer for files")
    choose(choose(ui, "Paper trades"), "RsiDip").press("escape")
    write("journal.csv", f"{JOURNAL}SOL,long,2024-03-09 10:00,7\n")
    ui.wait_for(lambda: len(trades(lab)) == 3)
    assert ({each[:2] for each in trades(lab)}, [*runs(lab)]) == ({("RsiDip", "paper")}, ["RsiDip"])
    choose(ui.menu("watched folders"), "~/results")
    assert lab.settings.ingest.watch == ()


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("It holds 0.5. Give it with --unit a=percent or --unit a=money.", "It holds 0.5."),
        ("2 runs got no verdict: give one with --strategy. Review of 5.", "2 runs got no verdict. Review of 5."),
        ("Hypotheses: 2 opened. See: forven-tui hypotheses list", "Hypotheses: 2 opened."),
        ("Line 2, a--b: '--' is not a number.", "Line 2, a--b: '--' is not a number."),
    ],
)
def test_advice_for_a_command_line_is_left_out(text, plain):
    assert without_options(text) == plain
