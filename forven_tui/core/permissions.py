"""What can be done to a lab, and by whom."""

from enum import StrEnum


class Action(StrEnum):
    """Writes, as far as their availability differs."""

    SAVE_MEMORY = "save_memory"
    PROMOTE = "promote"
    DISMISS = "dismiss"
    CONSOLIDATE = "consolidate"
    DECIDE = "decide"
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


def actor_text(stored: str | None) -> str:
    """Who acted, for people: the dashboard and the commands are both the operator's."""
    return "operator" if stored in (Actor.UI, Actor.USER) else stored or ""
