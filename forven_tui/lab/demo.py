"""A scratch lab built from the sample data."""

import os
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from forven_tui.core.errors import UnavailableError
from forven_tui.core.files import explained
from forven_tui.core.times import Clock, utc_now
from forven_tui.lab.lab import Lab, create_lab, open_lab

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
    from forven_tui.core.child import Child

    try:
        Child(partial(_create_sample, home), environ=environ).result()
    except UnavailableError as error:
        raise UnavailableError(f"The demo lab could not be built: {error}") from error
    return open_lab(home, clock=clock, environ=environ)


def _create_sample(home: Path, _tell: object) -> None:
    create_sample_lab(home).close()


def open_scratch_lab(create: Callable[..., Lab] = create_lab, *, clock: Clock, environ: Mapping[str, str]) -> Lab:
    """Closing the lab removes it."""
    with explained(Path(tempfile.gettempdir()), "written to"):
        scratch = tempfile.TemporaryDirectory(prefix="forven-demo-", ignore_cleanup_errors=True)
    lab = create(Path(scratch.name), clock=clock, environ=environ)
    lab.on_close.append(scratch.cleanup)
    return lab
