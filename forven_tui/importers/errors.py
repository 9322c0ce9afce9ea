"""Why a file gave no runs or trades."""

from forven_tui.core.errors import InvalidInputError


class UnreadableError(InvalidInputError):
    """The file looks like a result, but is damaged, ambiguous or past a limit."""


class NotTextError(UnreadableError):
    """The file is empty, binary, or in an encoding that we do not read."""


class NotAResultError(InvalidInputError):
    """The file is something else. Within a folder, that is no fault."""
