"""What a file leaves open, as a question that a front end can put where a command would name an option."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

Error = TypeVar("Error", bound=Exception)

#: Topics. `column:FIELD` and `unit:FIELD` are topics too. `LABELS` is answered under each label's name.
HOLDS, ENCODING, STRATEGY, SAME, LABELS = "holds", "encoding", "strategy", "same", "labels"
#: The answer to `HOLDS` for a file that is to be passed over until it changes.
NOTHING = "nothing"

#: By topic.
Answers = Mapping[str, str]


class Offer(NamedTuple):
    label: str
    #: A sample of what it would read, or what follows from it.
    note: str
    gives: Answers
    #: What must then be asked as well.
    then: tuple[Question, ...] = ()


class Question(NamedTuple):
    topic: str
    text: str
    #: For `LABELS`, each is one to be typed: its name, and what to call it.
    offers: tuple[Offer, ...] = ()
    #: Files that share this are asked about together. Empty, each is asked about alone.
    shape: str = ""


PAPER_OR_LIVE = (
    Offer("Paper trades", "a dry run or a demo account", {HOLDS: "paper"}),
    Offer("Live trades", "real money", {HOLDS: "live"}),
)
WHOSE = Question(STRATEGY, "Which strategy made these trades?")


def which_kind(shape: str = "") -> Question:
    return Question(HOLDS, "Were these trades made on paper or live?", PAPER_OR_LIVE, shape)


def asking(error: Error, question: Question) -> Error:
    """The error, with the question whose answer would cure it."""
    vars(error)["question"] = question
    return error


def question_in(error: BaseException | None) -> Question | None:
    """Readers reword each other's errors, so it may be on one that led to this."""
    return None if error is None else vars(error).get("question") or question_in(error.__context__)
