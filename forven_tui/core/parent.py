"""For our own child processes, which must not outlive the process that started them."""

import os
import sys
import threading


def end_with_parent() -> None:
    """Call it once all input is read: the parent writes no more, so a read returns only when it has gone."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
