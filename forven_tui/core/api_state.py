"""Whether a running Forven would take our writes."""

from enum import StrEnum
from typing import NamedTuple


class ApiWord(StrEnum):
    """What the status line says after "API"."""

    UNCHECKED = "unchecked"
    OK = "ok"
    OFF = "off"
    DOWN = "down"
    KEYS_REFUSED = "keys refused"
    OTHER_HOME = "other home"
    FAILING = "failing"


class ApiState(NamedTuple):
    word: ApiWord = ApiWord.UNCHECKED
    #: The cause and the cure, when the API cannot be used.
    detail: str = ""

    @property
    def usable(self) -> bool:
        """An API not checked yet counts as usable: the write itself will find out."""
        return self.word in (ApiWord.OK, ApiWord.UNCHECKED)
