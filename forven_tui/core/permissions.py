"""The actions and the actors, and the checks that refuse a write."""

from collections.abc import Callable
from enum import StrEnum

from forven_tui.core.errors import ForbiddenError, UnavailableError

AUTONOMY_IS_A_SETTING = "In a standalone lab it is the setting brain.autonomy, which the dashboard's A key changes."


class Action(StrEnum):
    """Writes, as far as their availability differs."""

    SAVE_MEMORY = "save_memory"
    PROMOTE = "promote"
    DISMISS = "dismiss"
    CONSOLIDATE = "consolidate"
    DECIDE = "decide"
    #: Pausing and halting, which are tried whatever was last found of Forven's API.
    STOP = "stop"
    #: The other safety controls: resuming, resetting, arming, archiving a strategy and setting the autonomy.
    CONTROL = "control"
    #: Notes on runs, exclusions, declared trials and our settings, which are ours to keep in a Forven home too.
    ANNOTATE = "annotate"
    #: Any other write to the lab itself, which only a standalone lab takes.
    CHANGE = "change"


class Actor(StrEnum):
    """Who acts. It follows from the door used, never from what a request says."""

    UI = "ui"
    USER = "user"
    API = "api"
    MANUAL = "manual"
    BRAIN = "brain"
    AGENT = "agent"
    BOT = "bot"
    MODEL = "model"
    LEARNING = "learning"
    SYSTEM = "system"

    @property
    def is_operator(self) -> bool:
        return self in (Actor.UI, Actor.USER, Actor.API, Actor.MANUAL)

    @property
    def may_report(self) -> bool:
        """Trades, equity and the regime."""
        return self.is_operator or self is Actor.BOT


class Permissions:
    """Refuses a write that the actor may not make, or that this lab cannot take."""

    def __init__(self, why_not: Callable[[Action], str | None]) -> None:
        self._why_not = why_not

    def allows(self, action: Action) -> bool:
        return not self._why_not(action)

    def require(self, action: Action) -> None:
        if reason := self._why_not(action):
            raise UnavailableError(reason)

    def require_operator(self, actor: Actor, deed: str, action: Action = Action.CHANGE) -> None:
        """`deed` completes the sentence "Only an operator can ..."."""
        if not actor.is_operator:
            raise ForbiddenError(f"Only an operator can {deed}.")
        self.require(action)

    def require_reporter(self, actor: Actor, what: str) -> None:
        if not actor.may_report:
            raise ForbiddenError(f"Only an operator or a bot can report {what}.")
        self.require(Action.CHANGE)


def actor_text(stored: str | None) -> str:
    """Who acted, for people: the dashboard and the commands are both the operator's."""
    return "operator" if stored in (Actor.UI, Actor.USER) else stored or ""
