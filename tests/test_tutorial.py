"""The README and the tutorial, followed as a reader would: in a shell, and by keys on a real pty."""

import os
import re
import shlex
import subprocess

import pytest

from forven_tui.core.stages import Stage
from forven_tui.lab.lab import open_lab
from tests.terminal import ENTER, PROGRAM, Terminal
from tests.test_docs import DOCS, README, blocks, commands

TUTORIAL = DOCS / "tutorial.md"


def follow_the_commands(program, folder):
    """Each must print what the page shows, in which … stands for any lines."""
    environment = os.environ | {"PATH": f"{os.path.dirname(program)}:{os.environ['PATH']}", "PWD": str(folder)}
    exports, steps = "", re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", "".join(blocks(TUTORIAL, "console")), re.MULTILINE)
    for line, shown in steps:
        done = subprocess.run(
            exports + line, shell=True, cwd=folder, env=environment, capture_output=True, text=True, check=True
        )
        pattern = re.escape(shown).replace(re.escape("…\n"), "(?:.*\n)*")
        assert re.fullmatch(pattern, done.stdout), f"{line}\n{done.stdout}"
        exports += f"{line}; " if line.startswith("export ") else ""


def follow_the_keys(program, folder):
    (start,) = blocks(TUTORIAL, "sh")
    steps = re.findall(r"^\| (`.+`) \| .+ \| (.+) \|$", TUTORIAL.read_text("utf-8"), re.MULTILINE)
    with Terminal([program, *shlex.split(start)[1:]], cwd=folder) as terminal:
        terminal.wait_for("There is no lab at")
        for keys, shown in steps:
            terminal.send(*({"enter": ENTER}.get(key, key) for key in re.findall("`(.+?)`", keys)))
            terminal.wait_for_all(shown)
        terminal.send("q")
        assert terminal.wait_for_exit() == 0
    assert b"A fault" not in terminal.output


def test_the_commands_print_what_the_tutorial_shows(tmp_path):
    follow_the_commands(PROGRAM, tmp_path)
    with open_lab(tmp_path / "tutorial-lab") as lab:
        assert [each.goes_live for each in lab.approvals.pending.rows()] == [True]


def test_keys_alone_go_from_no_lab_to_a_decided_approval(cli, tmp_path):
    assert cli("sample", tmp_path / "research").exit_code == 0
    follow_the_keys(PROGRAM, tmp_path)
    with open_lab(tmp_path / "tutorial-lab-2") as lab:
        assert (lab.runs.listing.count(), lab.review.get("SnapBack_2").verdict) == (21, "holds")
        assert lab.strategies.get("SnapBack_2").stage is Stage.PAPER
        assert [(each.status, each.actor) for each in lab.approvals.decided.rows()] == [("approved", "ui")]


@pytest.mark.usefixtures("served")
def test_the_readmes_commands_work_in_its_order(tmp_path, home):
    (tmp_path / ".forven").symlink_to(home)
    environment = os.environ | {"HOME": str(tmp_path), "FORVEN_HOME": str(tmp_path / "new-lab")}
    first_screens = {(): "There is no lab at", ("demo",): "paper → live", ("--home", "~/.forven"): "attached"}
    for arguments in [[], *commands(README)]:
        line = ["sh", "-c", f'exec "$0" {" ".join(arguments)}', PROGRAM]
        if shown := first_screens.pop(tuple(arguments), None):
            with Terminal(line, env=environment, cwd=tmp_path) as terminal:
                terminal.wait_for(shown)
                terminal.send("q")
                assert terminal.wait_for_exit() == 0
        else:
            assert subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout
    assert first_screens == {}


def test_the_report_calls_no_column_unread_that_gave_the_trades(cli, tmp_path):
    cli("sample", tmp_path / "research")
    assert "Not read: role.\n" in cli("ingest", tmp_path / "research/results/SnapBack_2.jsonl").output
