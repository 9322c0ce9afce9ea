"""Forven's API as one home sees it: whether it can be used, that it serves this home, and what became of a write."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn
from urllib.parse import quote

from forven_tui.core.errors import ConflictError, LabError, UnavailableError
from forven_tui.core.status import ApiState, ApiWord
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_text
from forven_tui.forven.connection import (
    ApiUnusableError,
    Connection,
    OutcomeUnknownError,
    RefusedError,
    Transport,
    describe,
)
from forven_tui.forven.settings import ForvenSettings

if TYPE_CHECKING:
    from forven_tui.memory.rules import MemoryNote

#: The name that Forven records for what is done through us.
AUTHOR = "forven-tui"
SYSTEM_MODE = "/api/system/mode"

Reply = dict[str, Any]


class Attempt(NamedTuple):
    """A write that was sent: Forven's reply, or why there is none."""

    reply: Reply
    error: RefusedError | OutcomeUnknownError | None = None

    @property
    def refused_with(self) -> int | None:
        return self.error.status if isinstance(self.error, RefusedError) else None


class ForvenApi:
    def __init__(
        self, settings: Callable[[], ForvenSettings], environ: Mapping[str, str], read_memory: Callable[[], MemoryNote]
    ) -> None:
        self._connection = Connection(environ)
        self._transport = Transport(self._connection, settings)
        self._read_memory = read_memory
        #: What the last check or write found, for the status line.
        self.state = self._connection.state_before_asking()

    def check(self) -> ApiState:
        """Health says nothing of keys or home, so this asks for the memory, which tests both."""
        try:
            self.confirm_home()
        except ApiUnusableError as error:
            self.state = error.state
        except LabError:  # Our own read failed, which says nothing about the API.
            self.state = ApiState()
        return self.state

    def find(self, path: str) -> Reply | None:
        """None if Forven has no such record or route."""
        try:
            return self._exchange("GET", path)
        except RefusedError as refusal:
            if refusal.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def get(self, path: str, key: str, kind: type) -> Reply:
        """From a route that every Forven has, whose reply holds `key`."""
        try:
            reply = self._exchange("GET", path)
        except RefusedError:
            reply = {}
        if not isinstance(reply.get(key), kind):
            raise self._unusable(
                ApiWord.FAILING,
                f"The server at {self._connection.url} does not answer {path} as Forven "
                "does. Set FORVEN_API_URL to where Forven listens.",
            )
        return reply

    def objects(self, path: str, key: str) -> list[Reply]:
        return [item for item in self.get(path, key, list)[key] if isinstance(item, dict)]

    def send(self, method: str, path: str, body: Reply | None = None) -> Attempt:
        """Confirm the home first, and read it again afterwards: Forven's answer is not proof of what happened."""
        try:
            reply = self._exchange(method, path, body)
        except (RefusedError, OutcomeUnknownError) as error:
            return Attempt({}, error)
        if reply.get("ok") is False:  # Some routes refuse with a 200.
            cause = next(filter(None, map(reply.get, ("error", "detail", "message", "reason"))), None)
            return Attempt(reply, RefusedError(HTTPStatus.OK, describe(self._connection.scrub(as_text(cause)))))
        return Attempt(reply)

    def confirm_home(self) -> str:
        """Return the memory's text, once the API and the home agree on it."""
        for _ in range(2):  # The brain may write between the two reads.
            served, note = self.get("/api/brain/memory", "body", str), self._read_memory()
            if (as_text(served["body"]), parse_time(served.get("updated_at"))) == (note.body, note.updated_at):
                self.state = ApiState(ApiWord.OK)
                return note.body
        raise self.other_home("memory")

    def confirm_system(self, key: str, read: Callable[[], object]) -> None:
        """That the API and the home agree on the pause or the mode, if this build of Forven tells it."""
        for _ in range(2):
            if (self.find(SYSTEM_MODE) or {}).get(key) in (None, read()):
                return
        raise self.other_home("system state")

    def other_home(self, record: str) -> ApiUnusableError:
        return self._unusable(
            ApiWord.OTHER_HOME,
            f"The Forven at {self._connection.url} serves another home: its {record} differs from this one's. "
            "Nothing was sent. Check FORVEN_API_URL and --home.",
        )

    def fail(self, attempt: Attempt, what: str) -> NoReturn:
        """Explain a write that this home does not show."""
        if isinstance(attempt.error, OutcomeUnknownError):
            raise OutcomeUnknownError(
                f"{attempt.error} It has not {what} so far, but still may: look before you retry."
            )
        if attempt.refused_with in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
            raise ConflictError(f"{attempt.error}. It has not {what}, as this home shows.")
        raise attempt.error or UnavailableError(
            f"The Forven at {self._connection.url} says that it {what}, but this home has not changed. "
            "It probably serves a copy of this home, which HAS changed. Check FORVEN_API_URL and --home."
        )

    def _exchange(self, method: str, path: str, body: Reply | None = None) -> Reply:
        try:
            return self._transport.send(method, path, body)
        except ApiUnusableError as error:
            self.state = error.state
            raise

    def _unusable(self, word: ApiWord, message: str) -> ApiUnusableError:
        self.state = ApiState(word, message)
        return ApiUnusableError(word, message)


def segment(record_id: str) -> str:
    """An id as part of a path. Dots are escaped too, or ".." would climb to the route that erases a skill."""
    return quote(record_id, safe="", errors="replace").replace(".", "%2E")
