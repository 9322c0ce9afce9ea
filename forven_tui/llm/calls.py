"""What is asked of a language model, and the record of each attempt."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple


class CallResult(StrEnum):
    """How one attempt at one provider ended."""

    ANSWERED = "answered"
    RATE_LIMITED = "rate_limited"
    OUT_OF_CREDIT = "out_of_credit"
    UNREACHABLE = "unreachable"
    KEY_REFUSED = "key_refused"
    REQUEST_REFUSED = "request_refused"
    UNUSABLE = "unusable"


class UnusableAnswerError(ValueError):
    """A model's answer broke a rule of the text that it was asked for."""


@dataclass(frozen=True)
class Prompt:
    """A request for text. `check` returns the cleaned answer or raises `UnusableAnswerError`."""

    instructions: str
    facts: str
    check: Callable[[str], str]


@dataclass(frozen=True)
class ModelCall:
    """One attempt at one provider, answered or not."""

    provider: str
    model: str
    result: CallResult
    created_at: datetime
    message: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    #: The provider reported no usage, so tokens were estimated from the lengths of the texts.
    estimated: bool = False


@dataclass(frozen=True)
class Answer:
    """Checked text, and the call that gave it."""

    text: str
    call: ModelCall


class Purpose(StrEnum):
    """The kinds of work given to a model. All but a task are auxiliary."""

    EXTRACTION = "extraction"
    PROPOSAL = "proposal"
    TASK = "task"


class Job(NamedTuple):
    """One piece of work: a skill's name, an approval's id or a task's id."""

    purpose: Purpose
    subject: str


class JobResult(NamedTuple):
    purpose: Purpose
    subject: str
    done: bool
    message: str
    cost_usd: float


class LoggedCall(NamedTuple):
    id: int
    created_at: datetime | None
    purpose: str
    subject: str
    provider: str
    model: str
    result: str
    message: str
    input_tokens: int
    output_tokens: int
    cost_usd: float
    estimated: bool


class ProviderState(NamedTuple):
    name: str
    api: str
    model: str
    auxiliary: bool
    #: Why it would not be tried now; None if it would.
    problem: str | None


class ModelsStatus(NamedTuple):
    providers: tuple[ProviderState, ...]
    waiting: tuple[Job, ...]
    #: Of tasks and model calls together, as the cap counts it.
    spent_today_usd: float
    daily_cap_usd: float | None
