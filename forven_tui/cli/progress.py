"""A progress bar for commands that may take long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from forven_tui.cli import output
from forven_tui.core.status import Progress

_SECONDS_BEFORE_A_BAR = 0.25


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Drawn on a terminal once the work proves long, and taken away at its end."""
    due = time.monotonic() + _SECONDS_BEFORE_A_BAR
    draw: Callable[[Progress], None] | None = None
    with ExitStack() as stack:

        def show(progress: Progress) -> None:
            nonlocal draw
            if draw is None and time.monotonic() >= due and sys.stderr.isatty():
                draw = stack.enter_context(_drawing())
            if draw:
                draw(progress)

        yield show


@contextmanager
def _drawing() -> Iterator[Callable[[Progress], None]]:
    from rich import progress as rich

    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
    )
    bar = rich.Progress(*columns, console=output.console(stderr=True), transient=True, refresh_per_second=5)
    task = bar.add_task("Reading files", total=None)
    with bar:
        yield lambda now: bar.update(task, description=now.label, completed=now.done, total=now.total)
