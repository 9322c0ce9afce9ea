"""Handing a text to the user's own editor."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from forven_tui.core.decoding import decode_text
from forven_tui.core.errors import LabError

_POLL_SECONDS = 0.25


class EditorSession:
    """One text in a private temporary file."""

    def __init__(self, text: str, file_name: str, keep: Callable[[str], object] | None) -> None:
        self._text, self._file_name, self._keep = text, file_name, keep
        self._path: Path | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def run(self) -> str:
        """Wait for the editor and return what it saved. A non-zero exit changes nothing."""
        name = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
        on_terminal = os.isatty(0)
        try:
            with tempfile.TemporaryDirectory(prefix="forven-tui-") as folder:
                path = Path(folder, self._file_name)
                path.touch(0o600)
                path.write_bytes(self._text.encode(errors="replace"))
                self._path = path
                self._process = subprocess.Popen([*shlex.split(name), str(path)])
                if (status := _wait(self._process, on_terminal=on_terminal)) != 0:
                    raise LabError(f"The editor ended with status {status}, so nothing changed.")
                return self._saved(path)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise LabError(f"Could not edit with {name}: {cause}. Set $VISUAL or $EDITOR to your editor.") from error

    def rescue(self) -> None:
        """The connection has dropped: keep what the editor last saved, and end it."""
        if self._process is not None:
            self._process.terminate()
        if self._path is None:
            return
        with contextlib.suppress(OSError):
            saved = self._saved(self._path)
            if self._keep is not None and saved != self._text:
                self._keep(saved)
            shutil.rmtree(self._path.parent)

    def _saved(self, path: Path) -> str:
        data = path.read_bytes()
        try:
            text = decode_text(data)
        except ValueError:
            text = data.decode(errors="replace")  # What was typed is kept, even in part.
        # Most editors end the file with a newline that nobody typed.
        return text if self._text.endswith("\n") else text.removesuffix("\n")


def _wait(process: subprocess.Popen[bytes], *, on_terminal: bool) -> int:
    while True:
        with contextlib.suppress(KeyboardInterrupt, subprocess.TimeoutExpired):  # Ctrl+C was meant for the editor.
            process.wait(_POLL_SECONDS)
        if on_terminal and not os.isatty(0):
            signal.raise_signal(signal.SIGHUP)  # The terminal has died without saying so.
        if process.returncode is not None:
            return process.returncode
