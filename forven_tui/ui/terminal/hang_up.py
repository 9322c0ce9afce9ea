"""Leaving at once, with drafts saved, when the connection drops or the process is told to end."""

from __future__ import annotations

import contextlib
import os
import signal
import termios
import threading
from collections.abc import Callable, Iterator

_PATIENCE_SECONDS = 3.0
_RESTORE_SECONDS = 1.0
# Mouse, focus and resize reports, bracketed paste, a frame's hold on drawing and the keyboard protocol off;
# then line wrap, the main screen and the cursor back on.
_RESTORE = b"\x1b[?1000;1003;1004;1006;1015;1016;2004;2026;2048l\x1b[<u\x1b[?7h\x1b[?1049l\x1b[?25h"


@contextlib.contextmanager
def leaving_on_signals(rescue: Callable[[], object]) -> Iterator[None]:
    """On SIGHUP or SIGTERM, run `rescue` and end the process.

    A graceful exit would write to a terminal that may be gone, and can then wait for ever.
    """
    modes = termios.tcgetattr(0) if os.isatty(0) else None

    def restore() -> None:
        if modes is None:
            return
        with contextlib.suppress(OSError, termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)
            # Frames may still be queued on the drawing thread, and must not land on the shell's screen.
            terminal, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
            for stream in (1, 2):
                os.dup2(nowhere, stream)
            os.write(terminal, _RESTORE)

    def leave(number: int, _frame: object) -> None:
        for each in previous:
            signal.signal(each, signal.SIG_IGN)
        for step, patience in ((rescue, _PATIENCE_SECONDS), (restore, _RESTORE_SECONDS)):
            # On a thread, since either may block on something the interrupted code holds.
            thread = threading.Thread(target=step, daemon=True)
            thread.start()
            thread.join(patience)
        os._exit(128 + number)

    previous = {each: signal.getsignal(each) for each in (signal.SIGHUP, signal.SIGTERM)}
    for each in previous:
        signal.signal(each, leave)
    try:
        yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
