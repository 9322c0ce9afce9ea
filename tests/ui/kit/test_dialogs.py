import pytest

from forven_tui.core.errors import ConflictError
from forven_tui.ui.dialogs import Choice, Confirm, Field, Form, Option
from tests.ui.harness import PATIENCE_SECONDS


@pytest.fixture
def ask(dashboard, few):
    """Opens a dialog; its answers, but not a cancellation, gather in `ui.answers`."""

    def open_dialog(dialog, **options):
        ui = dashboard(few, **options)
        ui.answers = []

        def answered(answer):
            if answer is not None:
                ui.answers.append(answer)

        return ui.call(lambda: ui.app.push_screen(dialog, answered))

    return open_dialog


def test_only_y_confirms_and_only_once(ask):
    ui = ask(Confirm("Sure?", ["It matters."])).press("enter space a w tab 1 q").paste("y")
    assert (ui.answers, ui.dialog is None) == ([], False)
    assert ui.burst("y y").answers == [""]


@pytest.mark.parametrize("key", ["n", "escape", "ctrl+c"])
def test_cancelling(ask, key):
    ui = ask(Confirm("Sure?", [])).press(key)
    assert (ui.answers, ui.dialog, ui.exited) == ([], None, False)


def test_letters_in_a_note_are_text(ask):
    ui = ask(Confirm("Deny?", [], note="Reason", note_required=True)).press("enter y")
    assert "Write a note first." in ui.words
    assert ui.type("not yet\ny").answers == ["not yet"]


def test_a_dialog_whose_record_changed_refuses_yes(ask):
    reasons = [None]
    ui = ask(Confirm("Sure?", [], stale=lambda: reasons[-1]))
    reasons.append("It has changed.")
    assert ui.changed().press("y").answers == []
    assert "It has changed." in ui.words


def test_a_typed_confirmation_takes_only_its_phrase(ask, size):
    ui = ask(Form("Prune", body=["It removes things."], phrase="PRUNE", submit="prune"), size=size)
    assert ui.type("prune\n").snapshot().answers == []
    assert ui.press("ctrl+u").type("PRUNE\n").answers == [{"phrase": "PRUNE"}]


def test_a_refused_form_keeps_what_was_typed(ask):
    def refuse(_):
        raise ConflictError("Somebody was quicker.")

    ui = ask(Form("Note", [Field("text", "Text", lines=3)], save=refuse)).type("one\ntwo").press("ctrl+s")
    assert "Somebody was quicker." in ui.words
    assert ui.press("escape").dialog.values == {"text": "one\ntwo"}
    assert ui.press("escape").dialog is None


def test_a_long_body_scrolls_and_the_answers_stay_in_view(ask):
    ui = ask(Confirm("Sure?", [f"Line {number}" for number in range(100)]))
    assert "Line 99 y yes" in ui.press("G").words


def test_a_choice_skips_nothing_and_refuses_what_is_unavailable(ask):
    ui = ask(Choice("Pick", [Option("One", 1, why_not="Not today."), Option("Two", 2)])).press("enter")
    assert "Not today." in ui.words
    assert ui.press("j j enter").answers == [2]


def test_a_fields_cursor_shows_in_the_terminals_own_colours(dashboard, few):
    ui = dashboard(few, theme="16-colour").press("/")
    (cursor,) = (part.style for part in ui.strips()[2] if part.style and part.style.reverse)
    assert cursor.color.is_default
    assert cursor.bgcolor.is_default


def test_escape_cancels_whatever_the_key_map_says(ask):
    ui = ask(Confirm("Sure?", []))
    ui.call(lambda: ui.app.set_keymap({"back": "z", "yes": "Y"}))
    assert ui.press("y").dialog is not None
    assert (ui.press("escape").dialog, ui.answers) == (None, [])


@pytest.mark.parametrize("clicks", [1, 2])
def test_a_click_that_ends_a_note_does_not_answer(ask, monkeypatch, clicks):
    ui = ask(Confirm("Deny?", [], note="Reason", note_first=True))
    monkeypatch.setattr(ui.app, "CLICK_CHAIN_TIME_THRESHOLD", PATIENCE_SECONDS)
    for place in ("enter done", "y yes")[:clicks]:
        ui.click(place)
    assert (ui.answers, ui.dialog.typing_in) == ([], None)
    assert ui.click("yes").answers == [""]


def test_a_double_click_chooses_nothing_in_the_dialog_that_it_opens(ask, monkeypatch):
    ui = ask(Choice("First", [Option("paper", 1)]))
    monkeypatch.setattr(ui.app, "CLICK_CHAIN_TIME_THRESHOLD", PATIENCE_SECONDS)
    ui.click("paper").call(lambda: ui.app.push_screen(Choice("Second", [Option("live", 2)]), ui.answers.append))
    assert ui.click("live").answers == [1]


def test_paging_skips_no_line_behind_the_fields(ask):
    ui = ask(Form("Prune", body=[f"Line {number}." for number in range(40)], phrase="PRUNE"))
    assert "scroll for more" in ui.text
    seen = " ".join([ui.words, *(ui.press("pagedown").words for _ in range(3))])
    assert all(f"Line {number}." in seen for number in range(40))
    assert "Line 39." in ui.press("tab tab").words


def test_a_stale_form_saves_nothing(ask):
    saved = []
    ui = ask(Form("Prune", phrase="PRUNE", save=saved.append, stale=lambda: "It has changed.")).type("PRUNE\n")
    assert (saved, ui.answers) == ([], [])
    assert "It has changed." in ui.words


def test_stored_text_is_never_markup_in_a_dialog(ask):
    text = "[/USDT] close[i] $gain"
    assert ask(Choice(text, [Option(text, 1, text)], [text])).text.count(text) == 4
    assert ask(Form(text, [Field("name", text, placeholder=text)], submit=text)).text.count(text) == 4


def test_the_cursor_of_a_list_and_of_a_menu_shows_in_sixteen_colours(dashboard, few):
    def marked(effect):
        return "".join(part.text for strip in ui.strips()[1:] for part in strip if getattr(part.style, effect, False))

    ui = dashboard(few, theme="16-colour").press("j")
    assert "beta" in marked("reverse")
    assert "alpha" not in marked("reverse")
    ui.press(":").type("quit")
    assert "Quit" in marked("underline")
    assert "> 0      Go to Overview" in ui.press("escape :").type("go to").text
    assert "> 1      Go to Skills" in ui.press("down").text
    assert "  0      Go to Overview" in ui.text
