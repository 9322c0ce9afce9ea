"""Textual's terminal driver, with an input reader that survives a real connection."""

from __future__ import annotations

import codecs
import os
import re
import select
import signal
import sys
from collections.abc import Iterator
from functools import cached_property

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

# Nothing is bound to Alt, so ESC before anything but a sequence's second byte is a key of its own.
_ESCAPE_THEN_KEY = re.compile(r"\x1b(?=[^\[O])")
_PASTE_MARK = re.compile(r"(\x1b\[20[01]~)")
_ESCAPE, _ESCAPE_KEY, _PASTE_START = "\x1b", "\x1b[27u", "\x1b[200~"
_TICK_SECONDS = 0.25
_REST_SECONDS = 2.0
_ESCAPE_SECONDS = 0.05
#: The kitty keyboard protocol has its own names for these, most of them on the keypad.
_USUAL_NAMES = {
    "add": "plus",
    "subtract": "minus",
    "multiply": "asterisk",
    "divide": "slash",
    "decimal": "full_stop",
    "shift+space": "space",
}


class InputDecoder:
    """Bytes from the keyboard as text in which the escape key is unambiguous. Unreadable bytes are dropped."""

    def __init__(self, encoding: str) -> None:
        readable = "utf-8" if codecs.lookup(encoding).name == "ascii" else encoding
        self._decoder = codecs.getincrementaldecoder(readable)("ignore")
        self._pasting = False
        #: Whether the input so far ends in an ESC, whose meaning depends on what follows.
        self.undecided = False

    def feed(self, data: bytes) -> str:
        text = _ESCAPE * self.undecided + self._decoder.decode(data)
        parts = _PASTE_MARK.split(text)
        for index, part in enumerate(parts):
            if index % 2:
                self._pasting = part == _PASTE_START
            elif not self._pasting:
                parts[index] = _ESCAPE_THEN_KEY.sub(_ESCAPE_KEY, part)
        self.undecided = text.endswith(_ESCAPE)
        return "".join(parts).removesuffix(_ESCAPE)

    def silence(self) -> str:
        """Nothing followed."""
        if self._pasting or not self.undecided:
            return ""
        self.undecided = False
        return _ESCAPE_KEY


class InputParser(XTermParser):
    """A character is the same key wherever it is on the keyboard."""

    def feed(self, data: str) -> Iterator[Message]:
        for event in super().feed(data):
            if isinstance(event, events.Key) and event.key in _USUAL_NAMES:
                yield events.Key(_USUAL_NAMES[event.key], event.character)
            else:
                yield event


class SturdyDriver(LinuxDriver):
    """Reads any byte without crashing, and treats a dead terminal as a hang-up."""

    @cached_property
    def _alarm(self) -> tuple[int, int]:
        """A pipe that wakes the reader when it is to stop."""
        return os.pipe()

    def disable_input(self) -> None:
        if not self.exit_event.is_set():
            self.exit_event.set()
            os.write(self._alarm[1], b"!")
            if self._key_thread is not None:
                self._key_thread.join()
            self.exit_event.clear()
        super().disable_input()

    def run_input_thread(self) -> None:
        parser = InputParser(self._debug)
        decoder = InputDecoder(sys.__stdin__.encoding if sys.__stdin__ else "utf-8")
        text = ""
        while not self.exit_event.is_set():
            # The parser needs a tick soon after input, to give up on a broken sequence. Otherwise nothing is due.
            patience = _ESCAPE_SECONDS if decoder.undecided else _TICK_SECONDS if text else _REST_SECONDS
            ready = select.select([self.fileno, self._alarm[0]], [], [], patience)[0]
            if self._alarm[0] in ready:
                os.read(self._alarm[0], 64)
                continue
            if not ready:
                text = decoder.silence()
            elif data := self._read():
                text = decoder.feed(data)
            else:
                # No SIGHUP comes when this is not our controlling terminal.
                os.kill(os.getpid(), signal.SIGHUP)
                return
            for event in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(event)

    def _read(self) -> bytes:
        try:
            return os.read(self.fileno, 4096)
        except OSError:
            return b""
