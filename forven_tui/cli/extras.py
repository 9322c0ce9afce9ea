"""Importing a part of the program whose packages may not be installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from forven_tui.core.errors import UnavailableError, install_advice


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turn a package that is missing, or too old to have what we import, into advice."""
    try:
        yield
    except ImportError as error:
        package = (error.name or "").partition(".")[0]
        if package in ("", "forven_tui"):
            raise
        raise UnavailableError(
            f"This command needs the {extra} extra: {package} is missing or too old. "
            f"To install it, {install_advice(extra)}"
        ) from error
