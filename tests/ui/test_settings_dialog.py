import pytest

from forven_tui.core.permissions import Actor
from forven_tui.lab.settings import Settings, value_at
from forven_tui.lab.settings_catalogue import catalogue
from tests.ui.harness import Typed


@pytest.fixture
def file(home):
    return home / "forven-tui.toml"


def change(ui, search, text):
    return ui.press(",").type(search).press("enter ctrl+u").type(text).press("enter")


def test_every_setting_has_a_meaning_and_its_own_text_changes_nothing():
    for setting in catalogue():
        assert setting.meaning.endswith("."), setting.name
        if setting.name != "models.providers":
            typed = setting.parsed(setting.text(setting.default))
            assert setting.after(Settings(), typed) == value_at(Settings(), setting.name), setting.name


def test_a_search_finds_names_before_meanings(dashboard, lab, size):
    lab.change_setting("gates.max_drawdown", 0.25, Actor.UI)
    ui = dashboard(lab, size=size).press(",").snapshot("all").type("drawdown")
    assert "Now 0.25 Default 0.3" in ui.words
    ui.snapshot("found").type(" zebra")
    assert "No setting has these words" in ui.press("enter down ctrl+r").words
    ui.snapshot("empty")


def test_in_colour(picture, lab):
    lab.change_setting("risk.kill_switch_drawdown", 0.08, Actor.UI)
    picture(lab, ",", Typed("risk"), shows=["risk.kill_switch_drawdown", "Default 0.1"])


def test_a_bad_value_is_refused_and_stays_to_be_mended(dashboard, lab, file, size):
    ui = change(dashboard(lab, size=size), "memory.cap", "1,500")
    assert "memory.cap must be a whole number, at least 1" in ui.words
    assert not file.exists()
    ui.snapshot().press("left left left backspace enter")
    assert (lab.memory.note().cap, file.read_text()) == (1500, "[memory]\ncap = 1500\n")
    assert "in use now" in ui.words
    ui.press("ctrl+r")
    assert (lab.memory.note().cap, "cap" in file.read_text()) == (2000, False)


def test_loosening_the_kill_switch_asks_first_and_a_no_keeps_what_was_typed(dashboard, lab, size):
    lab.risk.report_equity(1000, Actor.BOT)
    ui = change(dashboard(lab, size=size), "kill_switch", "35%")
    assert "Loosen risk.kill_switch_drawdown?" in ui.words
    ui.snapshot().press("enter n")
    assert (ui.dialog.values, lab.settings.risk.kill_switch_drawdown) == ({"value": "35%"}, 0.1)
    ui.press("enter y")
    assert not lab.risk.report_equity(700, Actor.BOT).kill_switch_active


def test_a_reset_that_loosens_asks_too(dashboard, lab):
    lab.change_setting("gates.min_sharpe", 1, Actor.UI)
    ui = dashboard(lab).press(",").type("gates.min_sharpe").press("ctrl+r")
    assert "Loosen gates.min_sharpe?" in ui.words
    ui.press("y")
    assert lab.settings.gates.min_sharpe == 0.3


def test_a_program_is_confirmed_and_its_arguments_are_never_shown(dashboard, lab):
    lab.change_setting("risk.flatten_command", ["close-all", "--token", "s3cret"], Actor.UI)
    ui = dashboard(lab).press(",").type("flatten_command")
    assert "close-all and 2 arguments" in ui.words
    assert "s3cret" not in ui.text + ui.press("enter").text
    assert "is needed" in ui.press("enter").words
    ui.type("./close 'my n3w'").press("enter")
    assert ("is run, as you" in ui.words, "n3w" in ui.text) == (True, False)
    ui.press("y")
    assert lab.settings.risk.flatten_command == ("./close", "my n3w")


def test_a_switch_a_list_and_a_provider(dashboard, lab):
    ui = dashboard(lab).press(",").type("weekly").press("enter right enter ctrl+u")
    ui.type("models.task_types").press("enter").type("\nreview").press("ctrl+s ctrl+u")
    ui.type("models.providers").press("enter ctrl+s")
    assert "input_price must be a number" in ui.words
    ui.press("up end ctrl+u").type("output_price = 2").press("up end ctrl+u").type("input_price = 1")
    ui.press("up end left").type("m").press("up up end left").type("local").press("ctrl+s y")
    models = lab.settings.models
    assert (lab.settings.consolidation.weekly, models.task_types[-1]) == (False, "review")
    assert [(each.name, each.model) for each in models.providers] == [("local", "m")]
    assert "Nothing changed" in ui.press("enter ctrl+s").words


def test_a_hand_edit_meanwhile_is_not_written_over(dashboard, lab, file):
    ui = dashboard(lab).press(",").type("memory.cap").press("enter").type("0")
    file.write_text("[memory]\ncap = 7\n")
    assert "just been changed in the file" in ui.press("enter").words
    assert (ui.dialog.values, file.read_text()) == ({"value": "20000"}, "[memory]\ncap = 7\n")


def test_a_hand_edit_shows_without_a_key_and_no_question_starts_from_the_old_value(dashboard, lab, file):
    ui = dashboard(lab, live=True).press(",").type("gates.min_trades").press("enter").type("0")
    file.write_text("[gates]\nmin_trades = 777\n")
    ui.wait_for("• 777")
    assert "just been changed in the file" in ui.press("enter").words
    assert "Loosen gates.min_trades?" in ui.press("enter").words


def test_a_theme_and_a_key_take_effect_at_once(dashboard, lab):
    ui = dashboard(lab).press(",").type("interface.theme").press("enter").type("nothing").press("enter")
    assert (ui.dialog.values, lab.settings.interface.theme) == ({"value": "nothing"}, "")
    ui.press("ctrl+u").type("light").press("enter escape")
    assert not ui.app.current_theme.dark
    change(ui, "keys.pause", "z").press("escape")
    assert ui.press("Z").dialog is None
    assert "Pause trading?" in ui.press("z").words


def test_the_running_brain_judges_by_a_changed_gate(dashboard, scene):
    lab = scene.lab
    ui = dashboard(lab, "pipeline", live=True)
    change(ui, "min_paper_trades", "777").press("y escape")
    ui.wait_for(lambda: any("777" in (each.blocker or "") for each in lab.strategies.listing.rows()))


def test_in_a_forven_home(dashboard, attached, forven_home):
    ui = change(dashboard(attached), "read_timeout", "2")
    assert (attached.settings.forven.read_timeout_seconds, list(forven_home.glob("*.toml"))) == (2, [])
    assert "No setting has these words" in ui.press("ctrl+u").type("gates.min_trades").words
