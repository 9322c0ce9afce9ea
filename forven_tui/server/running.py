"""What a server does besides answering."""

from collections.abc import Iterator
from contextlib import contextmanager

from forven_tui.lab.lab import Lab


@contextmanager
def kept_current(lab: Lab) -> Iterator[None]:
    """Index the skills before the first request, then follow the files, learn and run the brain in the background."""
    lab.skills.refresh()
    lab.live.start(lambda _: None)
    try:
        yield
    finally:
        lab.live.stop()
