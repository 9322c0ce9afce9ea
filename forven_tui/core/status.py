"""The records that say how the lab is: its mode, Forven's API, progress and problems."""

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


class Mode(StrEnum):
    ATTACHED = "attached"
    STANDALONE = "standalone"


class Topic(StrEnum):
    """What changed."""

    SKILLS = "skills"
    HYPOTHESES = "hypotheses"
    #: Any commit, by any process.
    DATABASE = "database"
    #: Only what `LabStatus` holds.
    STATUS = "status"


class Progress(NamedTuple):
    label: str
    done: int
    total: int


class LabStatus(NamedTuple):
    """What is always on screen. None stands for unknown, never for no."""

    mode: Mode
    home: str
    #: None in a standalone lab.
    api: ApiState | None = None
    kill_switch: bool | None = None
    paused: bool = False
    pending_approvals: int | None = None
    regime: str | None = None
    #: `live`, `polling` where file events are not to be had, or `starting`.
    watching: str = "starting"
    progress: Progress | None = None
    #: Troubles that last, each in a sentence. They go by themselves when the cause does.
    notices: tuple[str, ...] = ()
    #: Only Forven has these two.
    disarmed: bool = False
    daily_halt: bool = False


class Problem(NamedTuple):
    path: str
    message: str
