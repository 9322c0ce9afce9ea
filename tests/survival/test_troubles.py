"""Real troubles under the real dashboard: each is said on screen, and goes when its cause does."""

import os
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.builders import skill_text, write_skill
from tests.terminal import PROGRAM, TAB, Terminal, ctrl

SIZE = (160, 30)
#: Root ignores permissions unless it gives that power up.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
#: Mounts and limits made under this belong to the one process that the test starts.
PRIVATELY = ["unshare", "--map-root-user", "--mount"]
WATCH_LIMIT = "/proc/sys/user/max_inotify_watches"


def require(*command):
    if not shutil.which(command[0]) or subprocess.run(command, capture_output=True, check=False).returncode:
        pytest.skip(f"this system does not allow: {shlex.join(map(str, command))}")


def save_memory(terminal, text):
    terminal.send("4")
    terminal.wait_for("0 / 2000")
    terminal.send("e", text)
    terminal.wait_for(text)
    try_saving(terminal)


def try_saving(terminal):
    terminal.send(ctrl("s"))
    terminal.wait_for("y save")
    terminal.send("y")


def test_a_deleted_skills_folder(home):
    write_skill(home, "first-skill")
    with Terminal([PROGRAM], size=SIZE) as terminal:
        terminal.wait_for(lambda text: "first-skill" in text and "● live" in text)
        shutil.rmtree(home / "quant-skills")
        terminal.wait_for("quant-skills/ is missing")
        write_skill(home, "second-skill")
        terminal.wait_for(lambda text: "second-skill" in text and "● live" in text and "is missing" not in text)


def test_a_busy_database(home):
    write_skill(home, "first-skill")
    with Terminal([PROGRAM], size=SIZE) as terminal:
        terminal.wait_for("● live")
        with closing(sqlite3.connect(home / "forven-tui.db", isolation_level=None, timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            write_skill(home, "second-skill")
            terminal.wait_for("forven-tui.db is busy")
            terminal.send("4")
            terminal.wait_for("Brain memory")
        terminal.send("1")
        terminal.wait_for(lambda text: "second-skill" in text and "is busy" not in text)


def test_changes_that_send_no_event(home, tmp_path):
    path = write_skill(home, "first-skill")
    # Writing through a second name of the file tells no watcher of the first, as on a network share.
    (other_name := tmp_path / "other-name").hardlink_to(path)
    with Terminal([PROGRAM], size=SIZE) as terminal:
        terminal.go_to("1", "● live")
        for words in ("Changed once.", "Changed twice."):
            other_name.write_text(skill_text("first-skill", description=words))
            terminal.wait_for(words)
        terminal.wait_for(lambda text: "No file events" in text and "polling" in text)
        write_skill(home, "first-skill", description="Changed in sight.")
        terminal.wait_for(lambda text: "in sight" in text and "● live" in text and "No file events" not in text)


def test_an_exhausted_inotify_limit(home):
    require(*PRIVATELY, "sh", "-c", f"echo 1 > {WATCH_LIMIT}")
    write_skill(home, "first-skill")
    with Terminal([*PRIVATELY, "sh", "-c", f'echo 1 > {WATCH_LIMIT} && exec "$0"', PROGRAM], size=SIZE) as terminal:
        terminal.wait_for(lambda text: "inotify limit" in text and "polling" in text)
        write_skill(home, "second-skill")
        terminal.wait_for("second-skill")
        inside = ["nsenter", "--user", "--preserve-credentials", f"--target={terminal.process.pid}"]
        subprocess.run([*inside, "sh", "-c", f"echo 1000 > {WATCH_LIMIT}"], check=True)
        terminal.wait_for(lambda text: "● live" in text and "inotify limit" not in text)


@pytest.mark.parametrize("opened_before", [True, False])
def test_a_read_only_home(home, cli, opened_before):
    require(*OBEYING_PERMISSIONS, "true")
    write_skill(home, "first-skill")
    if opened_before:
        cli("skills", "list")
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    with Terminal([*OBEYING_PERMISSIONS, PROGRAM], size=SIZE) as terminal:
        terminal.wait_for(lambda text: "first-skill" in text and "Read-only" in text)
        # The home comes last, so that the dashboard never finds it writable before its database is.
        subprocess.run(["find", home, "-depth", "-exec", "chmod", "u+w", "{}", "+"], check=True)
        terminal.wait_until_gone("Read-only")
        save_memory(terminal, "Writable again.")
        terminal.wait_for("1 change")
    assert cli.json("memory", "show")["body"] == "Writable again."


def test_a_full_disk(home):
    home.mkdir()
    mount = f"mount -t tmpfs -o size=4m small {shlex.quote(str(home))}"
    require(*PRIVATELY, "sh", "-c", mount)
    with Terminal([*PRIVATELY, "sh", "-c", f'{mount} && "$0" init && exec "$0"', PROGRAM], size=SIZE) as terminal:
        terminal.wait_for("● live")
        filler = Path(f"/proc/{terminal.process.pid}/root{home}/filler")
        with suppress(OSError):
            filler.write_bytes(bytes(5_000_000))
        terminal.wait_for("The disk is full")
        save_memory(terminal, "Typed on a full disk.")
        terminal.wait_for_all("nothing was changed", "Your draft is kept.")
        filler.unlink()
        terminal.send(TAB, TAB)
        terminal.wait_until_gone("The disk is full")
        try_saving(terminal)
        terminal.wait_for_all("Typed on a full disk.", "1 change")
