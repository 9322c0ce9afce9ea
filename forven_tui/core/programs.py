"""Running another program: no shell, no terminal, and a time limit that also ends its children."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_TAIL_BYTES = 2000
_LONGEST_LINE = 300
_LEAST_ROOM_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class ProgramResult:
    #: None if it could not be started or did not finish.
    status: int | None
    #: Why there is no status, else the last line it printed.
    message: str


def run_program(
    command: Sequence[str], timeout: float, *, folder: Path, environment: Mapping[str, str]
) -> ProgramResult:
    # A file, not a pipe: a pipe fills up, and stays open while any grandchild lives.
    with _output_file() as output:
        try:
            child = subprocess.Popen(
                [os.path.expanduser(command[0]), *command[1:]],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            return ProgramResult(None, f"could not start {command[0]}: {cause}")
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            _end(child)
            return ProgramResult(None, f"did not finish within {timeout:g} s")
        except BaseException:
            _end(child)
            raise
        output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
        lines = output.read().decode(errors="replace").strip().splitlines()
        return ProgramResult(status, lines[-1][:_LONGEST_LINE] if lines else "")


def _output_file() -> IO[bytes]:
    """On a full disk the output is dropped, since a program that cannot print may stop."""
    try:
        with tempfile.TemporaryFile() as trial:
            trial.write(bytes(_LEAST_ROOM_BYTES))
        return tempfile.TemporaryFile()
    except OSError:
        return open(os.devnull, "w+b")


def _end(child: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
