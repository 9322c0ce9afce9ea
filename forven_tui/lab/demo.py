"""A scratch lab built from the sample data."""

import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from forven_tui.core.errors import LabError, UnavailableError
from forven_tui.core.files import explained
from forven_tui.core.places import python_command
from forven_tui.core.times import Clock, utc_now
from forven_tui.lab.lab import Lab
from forven_tui.lab.opening import create_lab, open_lab

#: Said before the wait, which is a second or two.
BUILDING = "Building the demo lab from sample backtests..."


def create_sample_lab(home: Path | None, *, clock: Clock = utc_now, environ: Mapping[str, str] = os.environ) -> Lab:
    from forven_tui.lab.sample import fill_with_sample

    lab = create_lab(home, clock=clock, environ=environ)
    fill_with_sample(lab)
    return lab


def open_demo_lab(*, clock: Clock = utc_now, environ: Mapping[str, str] = os.environ) -> Lab:
    return open_scratch_lab(_create_in_child, clock=clock, environ=environ)


def _create_in_child(home: Path, *, clock: Clock, environ: Mapping[str, str]) -> Lab:
    """Building it loads most of the program, which the dashboard would otherwise hold on to."""
    import subprocess

    built = subprocess.run([*python_command(__name__), home], env=environ, capture_output=True, check=False)
    if built.returncode:
        cause = built.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UnavailableError(f"The demo lab could not be built: {cause}")
    return open_lab(home, clock=clock, environ=environ)


def open_scratch_lab(create: Callable[..., Lab] = create_lab, *, clock: Clock, environ: Mapping[str, str]) -> Lab:
    """Closing the lab removes it."""
    with explained(Path(tempfile.gettempdir()), "written to"):
        scratch = tempfile.TemporaryDirectory(prefix="forven-demo-", ignore_cleanup_errors=True)
    lab = create(Path(scratch.name), clock=clock, environ=environ)
    lab.on_close.append(scratch.cleanup)
    return lab


if __name__ == "__main__":
    try:
        create_sample_lab(Path(sys.argv[1])).close()
    except LabError as error:
        sys.exit(str(error))
