"""A program on a real pseudo-terminal, with its screen as a person would see it."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pyte

#: The installed command, beside the interpreter that runs the tests.
PROGRAM = str(Path(sys.executable).with_name("forven-tui"))
#: Only a test that is failing waits this long.
PATIENCE_SECONDS = 60

ENTER, ESCAPE, TAB, BACKSPACE = "\r", "\x1b", "\t", "\x7f"
UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
HOME, END, PAGE_UP, PAGE_DOWN = "\x1b[H", "\x1b[F", "\x1b[5~", "\x1b[6~"


def ctrl(letter):
    return chr(ord(letter) & 0x1F)


def until(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """Poll for something that another process does and that offers nothing to wait on."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        select.select([], [], [], 0.01)
    return result


class _Screen(pyte.Screen):
    """pyte knows neither the private forms of these requests nor how to answer them."""

    def select_graphic_rendition(self, *attributes, private=False):
        if not private:
            super().select_graphic_rendition(*attributes)

    def report_device_status(self, *_, **__):
        pass


class Terminal:
    """`controlling=False` gives a terminal whose loss sends no SIGHUP."""

    def __init__(self, command, *, size=(80, 24), env=None, cwd=None, controlling=True):
        self.screen = _Screen(*size)
        self.output = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self._master, slave = pty.openpty()
        self._set_size(size)
        environment = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | (env or {})
        for name in ("COLUMNS", "LINES", "LC_ALL"):
            if name not in (env or {}):
                environment.pop(name, None)
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=cwd,
            env={name: str(value) for name, value in environment.items()},
            start_new_session=True,
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if controlling else None,  # noqa: PLW1509
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.hang_up()

    @property
    def text(self):
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)).rstrip() for row in rows)

    def send(self, *keys):
        for key in keys:
            os.write(self._master, key if isinstance(key, bytes) else key.encode())

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        self._set_size((columns, lines))

    def read(self, seconds, *, draw=True):
        """Take in what arrives within that time, returning at the first of it. None once the program has ended."""
        if not select.select([self._master], [], [], seconds)[0]:
            return b""
        try:
            data = os.read(self._master, 1 << 16)
        except OSError:
            return None
        self.output += data
        if draw:
            self.draw(data)
        return data or None

    def draw(self, data):
        """Put on the screen what was read without drawing."""
        self._stream.feed(data)

    def wait_for(self, wanted, seconds=PATIENCE_SECONDS):
        """Until the screen shows some text, or a function of the screen's text is true. Returns that text.

        The rest of the screen may be half drawn by then, so wait for all that the test looks at.
        """
        holds = wanted if callable(wanted) else lambda text: wanted in text
        deadline = time.monotonic() + seconds
        while not holds(text := self.text):
            left = deadline - time.monotonic()
            assert left > 0, f"never saw {wanted!r} in:\n{text}"
            assert self.read(left) is not None, f"the program ended before {wanted!r} in:\n{text}"
        return text

    def wait_for_all(self, *wanted):
        """Until one screen shows all of these phrases, wherever its lines break."""
        return self.wait_for(lambda text: all(each in " ".join(text.split()) for each in wanted))

    def go_to(self, pane_key, shown):
        """From the overview, on which the dashboard opens."""
        self.wait_for("Needs you")
        self.send(pane_key)
        return self.wait_for(shown)

    def wait_until_gone(self, unwanted):
        return self.wait_for(lambda text: unwanted not in text)

    def wait_for_exit(self):
        """The exit status, once all that the program wrote is on the screen."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._master is not None and self.process.poll() is None and self.read(0.1) is not None:
            assert time.monotonic() < deadline, f"the program is still running:\n{self.text}"
        status = self.process.wait(PATIENCE_SECONDS)
        while self._master is not None and self.read(0):
            pass
        return status

    def hang_up(self):
        """Drop the connection."""
        if self._master is not None:
            os.close(self._master)
            self._master = None

    def _set_size(self, size):
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
