"""Textual's terminal driver, with an input reader that survives a real connection."""

from __future__ import annotations

import codecs
import os
import re
import select
import signal
import sys
from functools import cached_property

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from forven_tui.ui.terminal.painter import Painter

# Nothing is bound to Alt, so ESC before an ordinary character is two keys that arrived together.
_ESCAPE_THEN_KEY = re.compile(r"\x1b(?=[^\[O\x1b])")
_ESCAPE_KEY = "\x1b[27u"
_POLL_SECONDS = 0.1


class InputDecoder:
    """Bytes from the keyboard as text. A byte that the encoding cannot read is dropped."""

    def __init__(self, encoding: str) -> None:
        readable = "utf-8" if codecs.lookup(encoding).name == "ascii" else encoding
        self._decoder = codecs.getincrementaldecoder(readable)("ignore")

    def feed(self, data: bytes) -> str:
        return self._decoder.decode(data)


class SturdyDriver(LinuxDriver):
    """Reads any byte without crashing, and treats a dead terminal as a hang-up."""

    @cached_property
    def painter(self) -> Painter:
        return Painter()

    def start_application_mode(self) -> None:
        self.painter.forget()
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def run_input_thread(self) -> None:
        parser = XTermParser(self._debug)
        decoder = InputDecoder(sys.__stdin__.encoding if sys.__stdin__ else "utf-8")
        pasting = False
        while not self.exit_event.is_set():
            if select.select([self.fileno], [], [], _POLL_SECONDS)[0]:
                data = self._read()
                if not data:
                    # No SIGHUP comes when this is not our controlling terminal.
                    os.kill(os.getpid(), signal.SIGHUP)
                    return
                text = decoder.feed(data)
                pasting = pasting or "\x1b[200~" in text
                if text:
                    keys = text if pasting else _ESCAPE_THEN_KEY.sub(_ESCAPE_KEY, text)
                    for event in parser.feed(keys):
                        self.process_message(event)
                pasting = pasting and "\x1b[201~" not in text
            for event in parser.tick():
                self.process_message(event)

    def _read(self) -> bytes:
        try:
            return os.read(self.fileno, 4096)
        except OSError:
            return b""
