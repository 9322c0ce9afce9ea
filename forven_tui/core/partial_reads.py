"""Answers that go on without a part that cannot be read: skills are files, and outlast a broken database."""

from collections.abc import Callable
from typing import TypeVar

from forven_tui.core.errors import StoreError

T = TypeVar("T")


def unless_unreadable(read: Callable[[], T], tell: Callable[[str], object] = lambda _: None) -> T | None:
    """None if the store fails, and `tell` is given the cause."""
    try:
        return read()
    except StoreError as error:
        tell(str(error))
        return None
