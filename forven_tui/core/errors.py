"""Errors that a user can cause or cure, each saying what happened and what to do, and a read that may fail."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class LabError(Exception):
    """Shown to the user as it is, with no traceback."""


class InvalidInputError(LabError):
    """Something typed, sent or read from a file is not acceptable."""


class NotFoundError(LabError):
    """The named record does not exist."""


class ConflictError(LabError):
    """The record is no longer what the operator saw, or its state forbids the change."""


class ForbiddenError(LabError):
    """The actor may not do this."""


class UnavailableError(LabError):
    """This lab cannot do that, or cannot do it now."""


class StoreError(UnavailableError):
    """A database or file could not be read or written."""


class BusyError(StoreError):
    """Another program holds the database. Trying again may work."""


class NoLabError(LabError):
    """There is no lab at the home."""


def unless_unreadable(read: Callable[[], T], tell: Callable[[str], object] = lambda _: None) -> T | None:
    """None if the store fails, and `tell` is given the cause. Skills are files, and outlast a broken database."""
    try:
        return read()
    except StoreError as error:
        tell(str(error))
        return None


def install_advice(extra: str) -> str:
    """For the error about an optional part that is not installed."""
    return f'in the forven-tui checkout, run pip install ".[{extra}]" or, with pipx, pipx install --force ".[{extra}]"'
