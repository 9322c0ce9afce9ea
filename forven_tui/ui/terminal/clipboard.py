"""Getting text out of the dashboard, from the far end of an SSH connection."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys

from forven_tui.core.text import printable


def load_into_tmux(text: str) -> None:
    """By default tmux drops an application's OSC 52, but sends its own."""
    if os.environ.get("TMUX"):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                ["tmux", "load-buffer", "-w", "-"],
                input=text.encode(errors="replace"),
                capture_output=True,
                timeout=2,
                check=False,
            )


def show_for_selection(text: str) -> None:
    """Print on the ordinary screen, where the terminal's own selection works, and wait."""
    with contextlib.suppress(OSError, KeyboardInterrupt):
        sys.stdout.write(f"\n{printable(text)}\n\nSelect what you need, then press Enter. ")
        sys.stdout.flush()
        os.read(0, 4096)
