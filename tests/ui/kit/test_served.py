"""The installed program as `textual serve` runs it: on pipes, with Textual's web driver."""

import json
import os
import select
import subprocess

from tests.terminal import PATIENCE_SECONDS, PROGRAM

SERVED = {"TEXTUAL_DRIVER": "textual.drivers.web_driver:WebDriver", "COLUMNS": "100", "ROWS": "30"}


def send(process, kind, payload):
    process.stdin.write(kind + len(payload).to_bytes(4, "big") + payload)


def wait_for(process, text):
    seen = b""
    while text.encode() not in seen:
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0], seen
        seen += (more := process.stdout.read(65536))
        assert more, seen
    return seen


def test_it_draws_takes_keys_has_no_editor_and_keeps_a_draft_when_the_page_closes(few):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([PROGRAM], env=os.environ | SERVED, **pipes) as process:
        try:
            assert wait_for(process, "alpha").startswith(b"__GANGLION__\n")
            for keys, shown in (
                (b"1", "What alpha teaches."),
                (b"j", "What beta teaches."),
                (b"e", "in a browser"),
                (b"4eHalf", "unsaved draft"),
            ):
                send(process, b"D", keys)
                wait_for(process, shown)
            send(process, b"M", json.dumps({"type": "quit"}).encode())
            process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
    assert process.returncode == 0
    assert [path for path in few.home.rglob("*memory*") if b'"H' in path.read_bytes()]


def test_with_no_lab_it_says_so_and_creates_nothing(home):
    done = subprocess.run([PROGRAM], env=os.environ | SERVED, input="", capture_output=True, text=True, check=False)
    assert (done.returncode, home.exists()) == (1, False)
    assert "No lab at" in done.stderr
