"""What every list does, shown on the Skills pane."""

import csv
import shutil
import threading
from dataclasses import replace

from forven_tui.core.errors import BusyError
from forven_tui.core.paging import SqlListing
from forven_tui.ui.jump import Jump
from tests.builders import write_skill
from tests.ui.harness import TIMELESS


def cursor_line(ui):
    return ui.lines.index(ui.line_with("│>"))


def test_keys_reach_every_row_however_fast_they_come(dashboard, many):
    ui = dashboard(many)
    assert ui.burst("j " * 120).selected.name == "s-120"
    assert len(ui.pane.rows.entries) < 100
    assert ui.burst("G k k").selected.name == "s-147"
    assert "s-147 v1" in ui.text
    assert ui.burst("k " * 200).selected.name == "s-000"
    assert ui.press("space space b").selected.name == "s-005"
    assert ui.press("end").selected.name == "s-149"
    assert ui.press("j g").selected.name == "s-000"


def test_it_scrolls_by_half_a_page(dashboard, many):
    ui = dashboard(many).press("j " * 5)
    assert "s-000" in ui.text
    bottom = cursor_line(ui)
    assert cursor_line(ui.press("j")) == bottom - 2


def test_the_scroll_mark_is_true_to_the_size_before_any_key(dashboard, lab, home):
    for number in range(30):
        write_skill(home, f"s-{number:03}", 0.5)
    ui = dashboard(lab, size=(140, 48))
    assert "┃" not in ui.text
    assert ui.resize(140, 30).text.count("┃") == ui.press("j").text.count("┃") > 0


def test_an_action_waits_for_the_cursor_to_arrive(dashboard, many):
    assert "Archive s-149?" in dashboard(many).burst("G x").words


def test_the_cursor_keeps_its_record_and_its_line_when_the_list_changes(dashboard, many, home):
    ui = dashboard(many).burst("j " * 60)
    line = cursor_line(ui)
    write_skill(home, "newcomer", 0.99)
    write_skill(home, "s-060", 0.3)
    ui.changed()
    assert (ui.selected.name, ui.selected.confidence, cursor_line(ui)) == ("s-060", 0.3, line)
    assert "151 skills" in ui.text


def test_a_new_first_row_is_shown_and_marked(dashboard, few, home):
    ui = dashboard(few)
    write_skill(home, "newcomer", 0.99)
    ui.changed()
    assert ui.selected.name == "alpha"
    assert "•" in ui.line_with("newcomer")
    assert "•" not in ui.line_with("gamma")


def test_the_mark_of_a_change_fades(dashboard, few, home):
    ui = dashboard(few, timings=replace(TIMELESS, fresh=0.01))
    write_skill(home, "newcomer", 0.99)
    assert ui.changed().wait_for(lambda: "•" not in ui.text).line_with("newcomer")


def test_a_row_that_vanishes_stays_until_the_cursor_leaves_and_takes_no_action(dashboard, few, home):
    ui = dashboard(few).press("j")
    shutil.rmtree(home / "quant-skills" / "beta")
    ui.changed().snapshot()
    assert "gone" in ui.line_with("│>")
    assert "…" not in ui.line_with("│>")
    assert "What beta teaches." in ui.text
    assert ui.press("x").dialog is None
    assert ui.remark == "This skill is no longer in the list."
    assert ui.press("j").selected.name == "gamma"
    assert "beta" not in ui.text


def test_a_row_that_stops_matching_says_so(dashboard, few, home):
    ui = dashboard(few).press("/").type("conf>0.5\n")
    write_skill(home, "alpha", 0.1)
    ui.changed()
    assert "no longer matches" in ui.text
    assert ui.selected.confidence == 0.1


def test_the_list_follows_a_filter_as_it_is_typed(dashboard, many, size):
    ui = dashboard(many, size=size).type("/type:combo s-01")
    assert "5 of 150 match" in ui.text
    ui.type(" conf>").snapshot()
    assert "5 of 150 match" in ui.text
    assert "conf> needs a value" in ui.remark
    assert ui.press("enter").is_typing
    assert not ui.type("0.83\n").is_typing
    assert "2 of 150 match" in ui.text
    assert ui.press("j escape").selected.name == "s-013"
    assert "150 skills" in ui.text


def test_escape_while_typing_brings_back_the_list_as_it_was(dashboard, many):
    ui = dashboard(many).press("j j").type("/nothing")
    assert "0 of 150 match nothing. esc clears it." in ui.words
    assert ui.press("escape").selected.name == "s-002"


def test_sorting_by_key_by_menu_and_by_click(dashboard, few):
    ui = dashboard(few)
    assert ui.press("S").selected.name == "gamma"
    assert "by confidence, reversed" in ui.text
    assert "by name" in ui.press("s").text
    assert "by samples" in ui.menu("sort by samples").text
    assert ui.click("SKILL  ").click("SKILL  ").selected.name == "gamma"


def test_the_mouse_selects_scrolls_turns_sections_and_zooms(dashboard, many):
    ui = dashboard(many)
    assert ui.click("s-003").selected.name == "s-003"
    assert ui.wheel("s-003").selected.name == "s-006"
    assert "[History]" in ui.click("History Outcomes").text
    assert "Archive s-006?" in ui.click("x archive").words
    assert ui.click("n cancel").click("s-005", times=2).pane.panels.zoomed


def test_tab_and_zoom_give_the_keys_to_the_detail(dashboard, lab, home):
    write_skill(home, "long", 0.9, works=[f"Point {number}" for number in range(60)])
    write_skill(home, "short", 0.1)
    ui = dashboard(lab)
    assert ui.press("tab j").selected.name == "long"
    assert "Point 59" in ui.press("enter G").text
    assert "SKILL  " not in ui.text
    assert ui.press("escape j").selected.name == "short"


def test_resizing_keeps_the_selection_the_section_and_the_focus(dashboard, many):
    ui = dashboard(many).burst("j " * 40).press("l tab")
    for width, height in ((200, 60), (120, 40), (60, 16), (5, 2), (80, 24)):
        ui.resize(width, height)
        assert (ui.selected.name, ui.pane.panels.section, ui.pane.panels.on_detail) == ("s-040", "Evidence", True)
    assert "s-040" in ui.line_with("│>")


def test_a_small_screen_shows_only_the_region_with_the_keys(dashboard, few):
    ui = dashboard(few, size=(60, 16)).snapshot()
    assert "What alpha teaches." not in ui.text
    assert "What alpha teaches." in ui.press("tab").text
    assert "gamma" not in ui.text


def test_copying(dashboard, few):
    ui = dashboard(few).press("c")
    assert (ui.app.clipboard, ui.remark) == ("alpha", "Sent alpha to the clipboard.")
    assert ui.press("C").app.clipboard.startswith("alpha v1\nWhat alpha teaches.")


def test_export_writes_the_filtered_list_and_never_over_a_file(dashboard, many, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ui = dashboard(many).type("/type:combo\n").menu("export").snapshot()
    assert ui.press("enter").remark == "Wrote 75 skills to ~/skills-20261225-081226.csv."
    with (tmp_path / "skills-20261225-081226.csv").open() as file:
        assert [row["name"] for row in csv.DictReader(file)] == [f"s-{number:03}" for number in range(1, 150, 2)]
    assert "exists already" in ui.menu("export").press("enter").words


def test_export_never_writes_in_a_forven_home(dashboard, served, monkeypatch):
    monkeypatch.chdir(served.home)
    assert "inside Forven's home" in dashboard(served).menu("export").press("enter").words
    assert not list(served.home.glob("*.csv"))


def test_a_failed_read_keeps_the_rows_says_why_and_recovers(dashboard, few, monkeypatch):
    def busy(*_, **__):
        raise BusyError("forven-tui.db is busy.")

    ui = dashboard(few)
    with monkeypatch.context() as patch:
        patch.setattr(SqlListing, "page", busy)
        assert "Showing 08:12 UTC data. forven-tui.db is busy." in ui.changed().words
        assert ui.line_with("gamma")
        assert "This list cannot be read. forven-tui.db is busy." in ui.press("t").words
    assert "Nothing is archived." in ui.changed().text


def test_a_slow_list_blocks_no_key_and_takes_no_action(dashboard, few, monkeypatch):
    released, page = threading.Event(), SqlListing.page
    ui = dashboard(few, timings=replace(TIMELESS, settling=0.01))
    monkeypatch.setattr(SqlListing, "page", lambda *a, **k: released.wait() and page(*a, **k))
    ui.send("S x")
    ui.watch_for(lambda: "still being read" in ui.remark)
    ui.send("?")
    ui.watch_for(lambda: ui.dialog is not None)
    released.set()
    assert ui.press("escape").selected.name == "gamma"


def test_a_slow_jump_to_the_end_says_so_and_reads_what_is_in_view_first(dashboard, many, monkeypatch):
    released, limits, page = threading.Event(), [], SqlListing.page

    def slow_page(*given, **options):
        released.wait()
        limits.append(options["limit"])
        return page(*given, **options)

    ui = dashboard(many)
    monkeypatch.setattr(SqlListing, "page", slow_page)
    ui.send("G").watch_for("reading…")
    released.set()
    assert ui.settle().selected.name == "s-149"
    assert "150 skills" in ui.text
    assert limits[0] == sum(" s-1" in line and "0." in line for line in ui.lines) < limits[1]
    assert ui.burst(*["k"] * 60).selected.name == "s-089"


def test_a_jump_finds_its_row_in_any_view_and_escape_returns(dashboard, few, home):
    write_skill(home, "retired", 0.1, archived=True)
    ui = dashboard(few, "outcomes")
    ui.jump(Jump("skills", "retired", section="History"))
    assert ui.selected.archived
    assert "[History]" in ui.text
    assert type(ui.press("escape").pane).__name__ == "OutcomesPane"
    assert ui.jump(Jump("skills", "absent")).remark == "absent is not among the skills."


def test_a_long_name_takes_the_room_that_other_columns_do_not_use(dashboard, lab, home):
    name = "params-stochastic-1d-lower-20-n-14-up"
    write_skill(home, name)
    assert name in dashboard(lab).line_with("│>")


def test_a_slow_section_answers_its_key_at_once(dashboard, few, monkeypatch):
    ui, may_end = dashboard(few), threading.Event()
    monkeypatch.setattr(type(ui.pane.rows.view), "detail", lambda *_: may_end.wait(60) and ["At last."])
    assert "[Evidence]" in ui.send("l").watch_for("Reading…").text
    may_end.set()
    assert "Reading…" not in ui.wait_for("At last.").text
