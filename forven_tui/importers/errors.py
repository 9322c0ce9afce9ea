"""The two ways in which a file can give nothing."""

from forven_tui.core.errors import InvalidInputError


class UnreadableError(InvalidInputError):
    """The file looks like a result, but is damaged, ambiguous or past a limit."""


class NotAResultError(InvalidInputError):
    """The file is something else. Within a folder, that is no fault."""
