"""Text is selected with the mouse and copied with ctrl+c, which otherwise quits or cancels."""

from textual import events

from forven_tui.ui.dialogs import Confirm
from tests.builders import write_skill


def drag_over(ui, first, last):
    """From the first cell of one text to the last cell of another."""

    def mouse(kind, text, cell):
        y = ui.lines.index(line := ui.line_with(text))
        x = line.index(text) + cell
        return kind(None, x, y, 0, 0, 1, False, False, False, x, y)

    end = last, len(last) - 1
    for event in (mouse(events.MouseDown, first, 0), mouse(events.MouseMove, *end), mouse(events.MouseUp, *end)):
        ui.call(lambda event=event: ui.app.post_message(event))
    return ui


def test_part_of_a_detail_is_copied(dashboard, lab, home):
    write_skill(home, "alpha", 0.9, works=["Buy BTC[/USDT] early", "Leave by noon"])
    ui = drag_over(dashboard(lab, size=(160, 48)), "BTC[/USDT]", "Leave by").press("ctrl+c")
    assert ui.app.clipboard.split() == ["BTC[/USDT]", "early", "+", "Leave", "by"]
    assert (ui.exited, ui.remark) == (False, "Sent the selection to the clipboard.")
    assert ui.press("ctrl+c").exited


def test_a_selection_does_not_pass_to_another_record(dashboard, few):
    ui = drag_over(dashboard(few), "What alpha", "teaches")
    assert ui.app.screen.get_selected_text() == "What alpha teaches"
    assert ui.press("escape j").app.screen.get_selected_text() is None


def test_part_of_a_dialog_is_copied_and_it_stays_open(dashboard, few):
    ui = dashboard(few)
    ui.call(lambda: ui.app.push_screen(Confirm("Sure?", ["It runs snap_back.py as you."])))
    assert drag_over(ui, "snap_back", ".py").press("ctrl+c").app.clipboard == "snap_back.py"
    assert ui.dialog is not None
