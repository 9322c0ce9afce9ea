"""The installed program on a real pty."""

import re
import signal
import sys

import pytest

from tests.builders import write_skill
from tests.terminal import ENTER, ESCAPE, PROGRAM, Terminal

COLOUR = re.compile(rb"\x1b\[(?:[\d;]*;)?(?:3[0-8]|4[0-8]|9[0-7])[;m]")
#: The real dashboard, whose drawing thread gets one more frame out at the last moment.
WITH_A_LATE_FRAME = """
import os
from forven_tui.cli.main import main
leave = os._exit
os._exit = lambda status: (os.write(2, b"a late frame"), leave(status))
main()
"""
#: The real dashboard, with a read that never returns and another that fails while it holds a secret.
WITH_BAD_READS = """
import threading
from forven_tui.cli.main import main
from forven_tui.ui.panes.skills import SkillsView
def links(self, row, secret="sk-" + "secret"):
    raise ValueError("no links")
SkillsView.links, SkillsView.beside_count = links, lambda self: threading.Event().wait()
main()
"""


def test_a_stuck_read_never_prevents_exit_and_a_failed_one_ends_nothing(few):
    with Terminal([sys.executable, "-c", WITH_BAD_READS]) as terminal:
        terminal.go_to("1", "What alpha teaches.")
        terminal.send("o")
        terminal.wait_for("ValueError: no links")
        terminal.send("q")
        assert terminal.wait_for_exit() == 0
    assert b"sk-secret" not in terminal.output


def test_a_session_with_every_kind_of_dialog(few, home):
    with Terminal([PROGRAM]) as terminal:
        terminal.go_to("1", "What alpha teaches.")
        write_skill(home, "newcomer", 0.9)
        terminal.wait_for("newcomer")
        terminal.send(b"\xff\xe9", "/gam", ENTER)
        terminal.wait_for("What gamma teaches.")
        terminal.send(f"{ESCAPE}?")
        terminal.wait_for("not financial")
        terminal.send(ESCAPE, ":theme light", ENTER)
        terminal.wait_for("remembered")
        terminal.resize(130, 30)
        terminal.wait_for("2 Hypotheses")
        terminal.send("xy")
        terminal.wait_for("Archived gamma.")
        terminal.send("q")
        assert terminal.wait_for_exit() == 0
    assert b"A fault" not in terminal.output
    assert (home / "quant-skills" / "_archived" / "gamma").is_dir()


def test_the_first_run_creates_a_lab_only_when_asked(home):
    with Terminal([PROGRAM]) as terminal:
        terminal.wait_for("There is no lab at")
        terminal.send("q")
        assert (terminal.wait_for_exit(), home.exists()) == (0, False)
    with Terminal([PROGRAM]) as terminal:
        terminal.wait_for("There is no lab at")
        terminal.send("2")
        terminal.wait_for("Import a folder")
    assert (home / "forven-tui.db").is_file()


def test_no_color_sends_no_colour_and_still_shows_the_cursor(few):
    with Terminal([PROGRAM, "--theme", "dark"], env={"NO_COLOR": "1"}) as terminal:
        terminal.go_to("1", lambda text: "What alpha teaches." in text and terminal.screen.buffer[3][6].reverse)
        terminal.send(":the")
        terminal.wait_for("Theme: dark")
    assert not COLOUR.search(terminal.output)


@pytest.mark.parametrize(("options", "env"), [(["--ascii"], {}), ([], {"PYTHONIOENCODING": "latin-1"})])
def test_only_ascii_is_sent_when_asked_or_needed(few, options, env):
    with Terminal([PROGRAM, *options], env=env) as terminal:
        terminal.go_to("1", "[Skills]")
        terminal.wait_for_all("+- [Skills]", "What alpha teaches.", "live")
    assert terminal.output.isascii()


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"not a database" * 100, "is corrupt")])
def test_a_bad_database_is_a_message_and_is_left_alone(home, content, cause):
    home.mkdir()
    (home / "forven-tui.db").write_bytes(content)
    with Terminal([PROGRAM], size=(300, 24)) as terminal:
        assert terminal.wait_for_exit() == 1
    assert cause in terminal.text
    assert "Traceback" not in terminal.text
    assert (home / "forven-tui.db").read_bytes() == content


def test_an_unknown_theme_is_refused_with_the_choices(few):
    with Terminal([PROGRAM, "--theme", "neon"], size=(200, 24)) as terminal:
        assert terminal.wait_for_exit() == 1
    assert "Choose from: 16-colour, colour-blind, dark, light." in terminal.text


@pytest.mark.parametrize(
    "command",
    [[PROGRAM], [sys.executable, "-c", WITH_A_LATE_FRAME], ["sh", "-c", 'exec "$0" 2>/dev/null', PROGRAM]],
    ids=["plain", "a late frame", "errors sent elsewhere"],
)
def test_being_told_to_end_restores_the_terminal(few, command):
    with Terminal(command) as terminal:
        terminal.wait_for("alpha")
        terminal.process.terminate()
        assert terminal.wait_for_exit() == 128 + signal.SIGTERM
    assert terminal.output.endswith(b"\x1b[?1049l\x1b[?25h")


@pytest.mark.parametrize("controlling", [True, False], ids=["sighup", "no-signal"])
def test_a_connection_that_drops_inside_the_editor_keeps_what_it_saved(few, controlling):
    editor = """sh -c 'echo "- Saved in time" >> "$1"; echo editing; exec cat' editor"""
    with Terminal([PROGRAM], env={"VISUAL": editor}, controlling=controlling) as terminal:
        terminal.go_to("1", "What alpha teaches.")
        terminal.send("e")
        terminal.wait_for("editing")
        terminal.hang_up()
        assert terminal.wait_for_exit() == 128 + signal.SIGHUP
    assert few.drafts.load("skill-alpha")["text"].endswith("- Saved in time\n")
