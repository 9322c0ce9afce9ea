"""The editor as the installed program runs it, on a real pty."""

from tests.terminal import PROGRAM, TAB, Terminal


def test_a_dropped_connection_loses_nothing(lab, home):
    with Terminal([PROGRAM, "--home", home]) as terminal:
        terminal.wait_for("4 Mem")
        terminal.send("4")
        terminal.wait_for("0 / 2000")
        terminal.send("eHalf a thought")
        terminal.wait_for("14 / 2000")
        assert "fault" not in terminal.text
        terminal.hang_up()
        terminal.process.wait()
    editor = {"VISUAL": """sh -c 'echo ", finished." >> "$1"' editor"""}
    with Terminal([PROGRAM, "--home", home], env=editor) as terminal:
        terminal.wait_for("4 Mem")
        terminal.send("4")
        terminal.wait_for("Half a thought")
        terminal.send("E")
        terminal.wait_for("Half a thought, finished.")
        terminal.send("e Really.", TAB, "w")
        terminal.wait_for("y save")
        terminal.send("y")
        terminal.wait_for("Saved.")
        terminal.send("q")
        terminal.wait_for_exit()
    assert lab.memory.note().body == "Half a thought, finished. Really."
    assert lab.drafts.names() == []
