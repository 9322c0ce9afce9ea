import sys

import pytest

from forven_tui.core.keymap import KEYS
from tests.builders import write_hypothesis, write_skill
from tests.survival.remote import inside_tmux, processes_on, through_ssh
from tests.terminal import (
    BACKSPACE,
    DOWN,
    END,
    ENTER,
    ESCAPE,
    HOME,
    LEFT,
    PAGE_DOWN,
    PAGE_UP,
    PROGRAM,
    RIGHT,
    TAB,
    UP,
    Terminal,
    ctrl,
    until,
)

SENT_AS = {
    "down": DOWN,
    "up": UP,
    "left": LEFT,
    "right": RIGHT,
    "home": HOME,
    "end": END,
    "space": " ",
    "pagedown": PAGE_DOWN,
    "pageup": PAGE_UP,
    "tab": TAB,
    "shift+tab": "\x1b[Z",
    "enter": ENTER,
    "escape": ESCAPE,
}
#: The real dashboard, but for showing what each key meant instead of acting on it.
KEY_ECHO = """
from forven_tui.cli.main import main
from forven_tui.ui.app import ForvenApp
seen = []
async def echo(app, event):
    seen.append(event)
    app.notify(f"key {len(seen)} is {app.keymap.meaning(event.key, event.character).name}.")
ForvenApp._deliver = echo
main()
"""


@pytest.fixture(params=["ssh", "tmux"])
def route(request, tmp_path, home):
    for number in range(30):
        write_skill(home, f"skill-{number:02}", 0.9 - number / 100, description=f"Number {number:02} holds.")
    write_hypothesis(home, "h-001", "weekend-gaps")
    with through_ssh(tmp_path) if request.param == "ssh" else inside_tmux() as wrap:
        yield wrap


def test_every_key_arrives_with_its_meaning(route):
    with Terminal(route([sys.executable, "-c", KEY_ECHO])) as terminal:
        terminal.wait_for("skill-00")
        for count, (name, key) in enumerate(((each.name, key) for each in KEYS for key in each.defaults.split()), 1):
            terminal.send(ctrl(key[-1]) if key.startswith("ctrl+") else SENT_AS.get(key, key))
            terminal.wait_for(f"key {count} is {name}.")


def test_moving_filtering_resizing_a_stray_byte_and_quitting(route, home):
    with Terminal(route([PROGRAM])) as terminal:
        terminal.go_to("1", "Number 00 holds")
        tour = [(DOWN, "Number 01"), (END, "Number 29"), (b"\xe9", "Number 29"), (UP, "Number 28"), (HOME, "Number 00")]
        tour += [("/skill-177" + BACKSPACE + ENTER, "Number 17"), ("2", "weekend-gaps"), ("1", "Number 17")]
        for keys, shown in tour:
            terminal.send(keys)
            terminal.wait_for(shown)
        for columns, lines in ((160, 48), (60, 20)):
            terminal.resize(columns, lines)
            terminal.wait_for(lambda text, width=columns: text.split("\n")[1].rfind("╮") == width - 1)
        terminal.send("q")
        assert terminal.wait_for_exit() == 0
    until(lambda: not processes_on(home), "every process to end")


def type_a_draft(terminal):
    terminal.wait_for("● live")
    terminal.send("4")
    terminal.wait_for("0 / 2000")
    terminal.send("e", "Half a thought")
    terminal.wait_for_all("Half a thought", "14 / 2000")


def assert_the_draft_comes_back(command, home):
    until(lambda: not processes_on(home), "every process to end")
    with Terminal(command) as terminal:
        terminal.wait_for("Skills")
        terminal.send("4")
        terminal.wait_for("Half a thought")


def test_a_dropped_connection_leaves_no_process_and_keeps_the_draft(route, home):
    with Terminal(route([PROGRAM])) as terminal:
        type_a_draft(terminal)
        # tmux outlives its connection by design, so there it is tmux that goes.
        getattr(route, "end", terminal.process.kill)()
    assert_the_draft_comes_back(route([PROGRAM]), home)


def test_so_does_one_that_sends_no_hang_up_signal(route, home):
    # In a session of its own the program has no controlling terminal, so the kernel signals nothing.
    with Terminal(route(["setsid", "--wait", PROGRAM])) as terminal:
        type_a_draft(terminal)
        getattr(route, "end", terminal.process.kill)()
    assert_the_draft_comes_back(route([PROGRAM]), home)
