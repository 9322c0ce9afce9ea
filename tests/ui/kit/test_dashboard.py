"""What surrounds the panes: the status line, help, menu, keys, themes and the first run."""

import importlib
import pkgutil
import threading
from dataclasses import replace
from functools import partial

import pytest
from textual.binding import Binding

import forven_tui.ui
from forven_tui.core.keymap import KEYS, PANES, Keymap
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.status import ApiState, ApiWord, LabStatus, Mode, Progress
from forven_tui.lab.lab import open_lab
from forven_tui.lab.preferences import Preferences
from forven_tui.ui.bars import status_line
from forven_tui.ui.first_run import FirstRun, Start
from tests.builders import write_skill
from tests.ui.harness import PATIENCE_SECONDS, TIMELESS

HOSTILE = "[/USDT] close[i] \x1b]0;owned\x07\x1b[2J 日本語 🚀 [b]x \\"


def test_the_status_line_and_the_pending_count(dashboard, served):
    served.actions.api_state()
    ui = dashboard(served)
    assert ui.line_with("attached ~/home").endswith("API ok · kill switch armed · ● live")
    assert f"Approvals:{served.approvals.pending_count()} " in ui.lines[0]


@pytest.mark.parametrize("width", [40, 60, 80, 120, 200])
def test_the_mode_the_api_and_a_tripped_kill_switch_never_give_way(width):
    api, progress = ApiState(ApiWord.DOWN), Progress("Indexing skills", 4321, 10_000)
    line = status_line(
        LabStatus(Mode.ATTACHED, "/long" * 30, api, True, False, 3, "RANGE_BOUND", "polling", progress), width
    )
    assert line.cell_length == width
    assert all(words in line.plain for words in ("attached", "API down", "KILL SWITCH ON"))


def test_at_80_columns_every_tab_is_named_and_the_open_one_in_full(dashboard, served):
    ui = dashboard(served)
    for number, name in enumerate(PANES):
        tabs = ui.press(str(number)).lines[0]
        assert f"{number} {name.title()}" in tabs
        assert all(f"{key} {each.title()[:3]}" in tabs for key, each in enumerate(PANES)), tabs


def test_notices_and_progress(dashboard, few, monkeypatch, size):
    ui = dashboard(few, size=size)
    with monkeypatch.context() as patch:
        patch.setattr(type(few.live), "notices", ("The disk is full, so nothing was changed.",))
        patch.setattr(type(few.live), "progress", Progress("Importing", 300, 900))
        ui.changed().snapshot()
        assert ui.lines[1] == " ! The disk is full, so nothing was changed."
        assert "Importing" in ui.lines[-2]
    assert "disk" not in ui.changed().text


def test_help(dashboard, few, size):
    ui = dashboard(few, size=size).press("?").snapshot()
    assert "not financial advice" in ui.words
    assert "is:proven" in ui.press("j " * 8).words
    assert ui.press("G ?").dialog is None


def test_every_pane_has_help_and_a_menu_when_empty(dashboard, lab):
    ui = dashboard(lab)
    for number, name in enumerate(PANES):
        assert f"advice. {name.title()}" in ui.burst(f"{number} ?").words
        assert "Go to Skills" in ui.burst("escape : g o").words
        ui.send("escape")


def test_the_menu_runs_what_is_typed_and_says_why_a_command_is_unavailable(dashboard, served, size):
    ui = dashboard(served, size=size).press(":").snapshot().type("archive\n")
    assert served.why_not(Action.CHANGE) in ui.words
    assert type(ui.press("escape").menu("go lessons").pane).__name__ == "LessonsPane"


def test_the_palette_opens_on_either_key_but_never_over_a_dialog(dashboard, few):
    ui = dashboard(few)
    assert ui.press("ctrl+p").type("go to").press("tab tab ctrl+n ctrl+p enter").pane.id == "hypotheses"
    assert (ui.press(": ctrl+c").dialog, ui.exited) == (None, False)
    assert "Archive alpha?" in ui.press("1 x ctrl+p :").words
    assert ui.press("escape / ctrl+p").dialog is None


def test_the_palettes_cursor_stays_on_a_tiny_screen(dashboard, few):
    assert ">        Theme: light" in dashboard(few, size=(40, 10)).press(": up").text


def test_a_key_with_nothing_to_do_says_so(dashboard, few):
    ui = dashboard(few).press("a")
    assert ui.remark.startswith("a does nothing here")
    assert ui.press("j").remark == ""


def test_remapped_keys_work_and_are_the_ones_shown(dashboard, few, home, clock):
    (home / "forven-tui.toml").write_text('[interface.keys]\ndown = "ctrl+n"\nremove = "D"\n')
    with open_lab(home, clock=clock) as lab:
        ui = dashboard(lab)
        assert ui.press("j ctrl+n").selected.name == "beta"
        assert "D archive" in ui.lines[-1]
        assert "ctrl+n Next row" in ui.press("? space j j j j j j").words
        assert "Archive beta?" in ui.press("escape D").words


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"fly": "F"}, "not a command"),
        ({"down": "k"}, "both on k"),
        ({"down": ""}, "empty"),
        ({"up": "upp"}, "not a key"),
    ],
)
def test_a_bad_keymap_names_its_fault(keys, cause):
    with pytest.raises(ValueError, match=cause):
        Keymap(keys)


def test_the_documented_keys_are_the_real_ones(request):
    page = (request.config.rootpath / "docs/reference/keys.md").read_text("utf-8")
    for key in KEYS:
        assert f"| {' '.join(f'`{each}`' for each in Keymap().keys(key.name))} | `{key.name}` | {key.meaning} |" in page


def test_keys_may_be_swapped_or_put_on_any_character(dashboard, few, home, clock):
    keys = 'edit = "x"\nremove = "e"\ndown = ","\nmenu = "9"\nundo = "z"'
    (home / "forven-tui.toml").write_text(f"[interface.keys]\n{keys}\n")
    with open_lab(home, clock=clock) as lab:
        ui = dashboard(lab)
        assert "x edit  e archive" in ui.lines[-1]
        assert ui.press(", e y").remark == "Archived beta."
        assert ui.type("/z9,").pane.filter_field.value == "z9,"
        assert ui.press("escape z").remark == "Restored beta."
        assert type(ui.type("9go review\n").pane).__name__ == "ReviewPane"


def test_remapping_moves_no_hint_and_leaves_the_fixed_keys(dashboard, few, home, clock):
    keys = 'filter = "§"\nprevious_section = "["\nsave = "W"\nquit = "Q"'
    (home / "forven-tui.toml").write_text(f"[interface.keys]\n{keys}\n", "utf-8")
    with open_lab(home, clock=clock) as lab:
        ui = dashboard(lab, size=(100, 24))
        assert "[/l section  t archived  § filter" in ui.lines[-1]
        assert (ui.press("? ctrl+c").dialog, ui.exited) == (None, False)
        assert ui.click("What alpha", times=2).press("ctrl+c").app.clipboard
        assert ui.type("6+Thin books\tUse limits").press("ctrl+s").remark == "Added lesson 1."


def test_the_palette_acts_only_on_the_row_that_it_opened_over(dashboard, many):
    ui = dashboard(many).type("G:archive\n")
    assert "Archive s-149?" in ui.words
    ui.press("escape :").type("archive").call(lambda: ui.pane.rows.step(-1)).press("enter")
    assert (ui.dialog, ui.remark) == (None, "The cursor has moved to another row since the menu opened.")


def test_a_click_on_a_tab_opens_its_pane_and_gives_it_the_keys(dashboard, few):
    assert "New lesson" in dashboard(few).click("Less").press("+").words


def test_keys_in_one_packet_each_go_where_the_last_has_led(dashboard, few):
    ui = dashboard(few).type("/ay\n4exyz\t6+yes").press("escape escape").type("1:sort name\n:no such\n")
    assert ui.pane.rows.query[:2] == ("ay", "name")
    assert ui.app.screen_stack[0].panes["memory"].editing.text == "xyz"
    assert (few.skills.listing.count(), few.lessons.listing.count()) == (3, 0)


def test_a_dialog_that_comes_after_later_keys_never_opens(dashboard, scene, monkeypatch):
    released, evidence = threading.Event(), scene.lab.approval_evidence.gather
    ui = dashboard(scene.lab, "approvals", timings=replace(TIMELESS, opening=0.01)).press("j")
    monkeypatch.setattr(scene.lab.approval_evidence, "gather", lambda seen: released.wait() and evidence(seen))
    ui.send("a /").watch_for(lambda: ui.is_typing)
    released.set()
    assert (ui.settle().dialog, ui.remark.startswith("That took so long")) == (None, True)


def test_a_slow_query_is_interrupted_when_the_list_is_asked_for_another(dashboard, few, monkeypatch):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n WHERE began()"
    began, ui = threading.Event(), dashboard(few)

    def never_ending(*_, **__):
        few.store.own.connection().create_function("began", 0, began.set)
        few.store.own.execute_sql(endless)

    with monkeypatch.context() as patch:
        patch.setattr(type(few.skills.listing), "page", never_ending)
        ui.send("S").watch_for(began.is_set)
    assert ui.press("S").selected.name == "alpha"


def test_a_write_outlives_the_screen_and_quitting_asks_first(dashboard, lab, monkeypatch):
    released, cycles = threading.Event(), []
    monkeypatch.setattr(lab.brain, "run", lambda: released.wait() and cycles.append(1))
    ui = dashboard(lab, "pipeline").send("R q").watch_for("still being made")
    ui.send("y").watch_for(lambda: ui.exited)
    released.set()
    ui.app.threads.close(PATIENCE_SECONDS)
    assert cycles == [1]


def test_quitting_asks_first_when_text_is_unsaved(dashboard, lab):
    ui = dashboard(lab, "memory").type("eHalf a thought").press("ctrl+c")
    assert "Quit?" in ui.words
    assert not ui.press("enter n").exited
    assert ui.press("ctrl+q y").exited


def test_a_fault_in_a_command_is_shown_and_ends_nothing(dashboard, few, monkeypatch):
    ui = dashboard(few)
    monkeypatch.setattr(ui.pane, "copy", lambda *_: 1 / 0)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        ui.press("c")
    assert "A fault in forven-tui" in ui.text
    assert ui.press("j").selected.name == "beta"


def test_every_binding_has_the_documented_keys_of_its_id():
    for module in pkgutil.walk_packages(forven_tui.ui.__path__, "forven_tui.ui."):
        for widget in vars(importlib.import_module(module.name)).values():
            own = vars(widget).get("BINDINGS", ()) if getattr(widget, "__module__", "") == module.name else ()
            for binding in (each for each in own if each.id):
                documented = ",".join(Keymap().keys(binding.id)).replace("esc", "escape")
                keys = [
                    {each.key for each in Binding.make_bindings([("comma" if k == "," else k, "")])}
                    for k in (binding.key, documented)
                ]
                assert keys[0] <= keys[1], (widget, binding)
                assert keys[0] == keys[1] or binding.action == "cancel", (widget, binding)


def test_a_theme_of_ones_own_is_offered_used_and_remembered(dashboard, few, tmp_path):
    folder = tmp_path / "user-config" / "forven-tui" / "themes"
    folder.mkdir(parents=True)
    (folder / "my sea.toml").write_text('primary = "#00aaff"\nbackground = "#001122"\n')
    (folder / "broken.toml").write_text('primary = "no colour"\n')
    ui = dashboard(few)
    assert ui.menu("theme broken").remark.startswith("Theme broken.toml was skipped")
    ui.menu("theme sea")
    assert Preferences().get("theme") == "my sea"
    assert {segment.style.bgcolor.name for segment in ui.strips()[-4]} == {"#001122"}
    (folder / "my sea.toml").write_text('primary = "#0055aa"\nbackground = "#ffffff"\n')
    pane, _, status, _ = ui.menu("theme sea").press("j").strips()[-4:]
    assert [{segment.style.bgcolor.name for segment in line} for line in (pane, status)] == [{"#ffffff"}, {"#efefef"}]


def test_hostile_text_is_only_ever_text(dashboard, lab, home):
    write_skill(
        home, "[red]名前", description=HOSTILE, works=[HOSTILE], evidence=[{"strategy_id": HOSTILE, "sharpe": "NaN"}]
    )
    lab.skills.refresh()
    lab.memory.set(HOSTILE, Actor.USER)
    ui = dashboard(lab)
    assert "[/USDT] close[i] ␛]0;owned␇␛[2J 日本語 🚀 [b]x \\" in ui.text
    for step in (
        *(partial(ui.press, keys) for keys in ("l", "l", "x", "n /")),
        partial(ui.paste, HOSTILE),
        partial(ui.press, "escape 4"),
        partial(ui.press, "e"),
    ):
        step()
        assert not {"\x1b", "\x07"} & set(ui.text)
        assert {strip.cell_length for strip in ui.strips()} == {80}


def test_ascii_only(dashboard, served):
    write_skill(served.home, "zz-wide", 0.99, description="Café 日本語 🚀")
    ui = dashboard(served, ascii_only=True).snapshot()
    assert "Cafe ?????? ??" in ui.text
    for keys in ("?", "escape 2", "3", "4", "5", "6", "7", "8", ":"):
        assert ui.press(keys).text.isascii()


@pytest.mark.parametrize(
    ("keys", "start"), [("enter", Start.DEMO), ("j enter", Start.NEW_LAB), ("2", Start.NEW_LAB), ("q", Start.QUIT)]
)
def test_the_first_run_offers_a_start(open_app, keys, start):
    assert open_app(FirstRun("~/.forven")).press(keys).app.return_value is start


def test_the_first_run_screen(open_app, size):
    ui = open_app(FirstRun("~/.forven"), size=size).snapshot()
    assert "There is no lab at ~/.forven yet." in ui.text
    assert "> 2  Start a lab here" in ui.press("j").text
    assert ui.click("Start a lab here").app.return_value is Start.NEW_LAB
