"""Writes in attached mode, which all go through Forven's API.

Each one first confirms that the API serves this home, and afterwards reads the home again: Forven's
answer is not proof of what happened.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar, cast

from forven_tui.core.errors import ConflictError, LabError, NotFoundError, UnavailableError
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.status import ApiState, ApiWord
from forven_tui.core.store import Store
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_float, as_int, as_object, as_text
from forven_tui.forven.client import ForvenClient, Reply
from forven_tui.forven.connection import ApiUnusableError, Connection, OutcomeUnknownError, RefusedError, Transport
from forven_tui.forven.settings import ForvenSettings
from forven_tui.risk.store import risk_state

if TYPE_CHECKING:
    from forven_tui.approvals.rules import Approval, Decision, DecisionResult
    from forven_tui.consolidation.rules import ConsolidationPlan
    from forven_tui.hypotheses.rules import Hypothesis
    from forven_tui.memory.rules import MemoryNote, Mutation

Write = TypeVar("Write", bound=Callable[..., Any])

_STANDALONE_ONLY = (
    "This is a Forven home, which changes only through Forven's API, and that offers no way to do this. "
    "Do it in Forven, or in a standalone lab."
)


class Attempt(NamedTuple):
    """A write that was sent: Forven's reply, or why there is none."""

    reply: Reply
    error: RefusedError | OutcomeUnknownError | None = None


def _noting_api_state(write: Write) -> Write:
    """A write that finds the API unusable tells the status line at once."""

    @wraps(write)
    def noting(self: ForvenActions, *arguments: Any) -> Any:
        try:
            return write(self, *arguments)
        except ApiUnusableError as error:
            self.last_api_state = error.state
            raise

    return cast("Write", noting)


class ForvenActions:
    def __init__(
        self,
        store: Store,
        settings: ForvenSettings,
        environ: Mapping[str, str],
        *,
        read_memory: Callable[[], MemoryNote],
        read_hypothesis: Callable[[str], Hypothesis],
        read_approval: Callable[[int], Approval],
    ) -> None:
        self._store = store
        self._read_memory = read_memory
        self._read_hypothesis = read_hypothesis
        self._read_approval = read_approval
        self._connection = Connection(environ)
        self._client = ForvenClient(Transport(self._connection, settings))
        self.last_api_state = self._connection.state_before_asking()

    def api_state(self) -> ApiState:
        """Health says nothing of keys or home, so this asks for the memory, which tests both."""
        try:
            self._confirm_home()
        except ApiUnusableError as error:
            self.last_api_state = error.state
        except LabError:  # Our own read failed, which says nothing about the API.
            self.last_api_state = ApiState()
        return self.last_api_state

    def why_not(self, action: Action) -> str | None:
        if action is Action.CHANGE:
            return _STANDALONE_ONLY
        return None if self.last_api_state.usable else self.last_api_state.detail

    @_noting_api_state
    def save_memory(self, body: str, seen: MemoryNote, actor: Actor, mutation: Mutation) -> None:
        from forven_tui.memory.rules import BrainMemoryTooLargeError, MemoryClashError

        # Forven's last writer wins, so the clash is looked for as late as it can be.
        if self._confirm_home() != seen.body:
            raise MemoryClashError(self._read_memory())
        attempt = _send(lambda: self._client.save_memory(body))
        detail = as_object(attempt.error.detail) if isinstance(attempt.error, RefusedError) else {}
        if detail.get("error") == "memory_cap_exceeded":
            cap = as_int(detail.get("cap")) or seen.cap
            raise BrainMemoryTooLargeError(current_len=seen.char_count, attempted_len=len(body), cap=cap)
        now = self._read_memory()
        if now.body != body and (attempt.error or now.revision == seen.revision):
            self._fail(attempt, "saved the memory")

    @_noting_api_state
    def promote(self, seen: Hypothesis, actor: Actor) -> str:
        name = seen.skill_name
        self._confirm_hypothesis(seen)
        if not name:
            raise ConflictError(f"The pattern of {seen.id} has no letter or digit to name a skill after.")
        if self._has_skill(name):
            raise ConflictError(
                f"Forven would overwrite the skill {name}, and lose its text and evidence, so {seen.id} was not "
                "promoted. Dismiss it, or rename one of the two."
            )
        attempt = _send(lambda: self._client.promote(seen.id))
        if isinstance(attempt.error, RefusedError) or not self._has_skill(name):
            self._fail(attempt, f"promoted {seen.id}")
        return name

    @_noting_api_state
    def dismiss(self, seen: Hypothesis, actor: Actor) -> None:
        self._confirm_hypothesis(seen)
        attempt = _send(lambda: self._client.dismiss(seen.id))
        if isinstance(attempt.error, RefusedError) or self._has_hypothesis(seen.id, seen.pattern):
            self._fail(attempt, f"dismissed {seen.id}")

    @_noting_api_state
    def consolidate(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        self._confirm_home()
        self._confirm_plan(seen)
        attempt = _send(self._client.consolidate)
        done = replace(
            seen,
            archive=tuple(each for each in seen.archive if not self._has_skill(each.name)),
            prune=tuple(each for each in seen.prune if not self._has_hypothesis(each.id, each.pattern)),
            warnings=(),
        )
        if done.is_empty and (attempt.error or not seen.is_empty):
            self._fail(attempt, "consolidated")
        report = as_object(attempt.reply.get("report"))
        counts = (as_int(report.get("archived")), as_int(report.get("hypotheses_pruned")))
        if done.removals != seen.removals:
            return replace(done, warnings=(f"Forven did only part of what was previewed. {attempt.error or ''}",))
        if report and counts != (len(done.archive), len(done.prune)):
            warning = f"Forven reports {counts[0]} archived and {counts[1]} pruned, which is not what was previewed."
            return replace(done, warnings=(warning,))
        return done

    @_noting_api_state
    def decide(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult:
        from forven_tui.approvals.rules import approval_from, check_operators_decision
        from forven_tui.approvals.wording import require_as_seen
        from forven_tui.forven.approvals import refuse_if_doomed, what_happened

        check_operators_decision(seen, decision, actor)  # A bad phrase or ceiling would use up the approval.
        self._confirm_home()
        before = refuse_if_doomed(self._store, seen, decision)
        served = approval_from(self._client.approval(seen.id) or {})
        # Forven would send back an approval that is already decided.
        require_as_seen(self._read_approval(seen.id), seen.revision, self._store.clock())
        if (served.revision, served.created_at) != (seen.revision, seen.created_at):
            raise self._other_home(f"approval {seen.id}")
        attempt = _send(lambda: self._client.decide(seen, decision))
        after = self._read_approval(seen.id)
        if after.is_open:
            self._fail(attempt, f"{decision.verdict.past} approval {seen.id}")
        if after.status != decision.verdict.status or _status(attempt) == HTTPStatus.CONFLICT:
            require_as_seen(after, None, self._store.clock())
        return what_happened(self._store, after, decision, before, attempt.reply, attempt.error)

    @_noting_api_state
    def set_paused(self, paused: bool, actor: Actor) -> None:
        self._confirm_home()
        attempt = _send(lambda: self._client.set_paused(paused))
        if risk_state(self._store).paused != paused:
            self._fail(attempt, "paused" if paused else "resumed")

    def _confirm_home(self) -> str:
        """Return the memory's text, once the API and the home agree on it."""
        for _ in range(2):  # The brain may write between the two reads.
            served, note = self._client.memory(), self._read_memory()
            if (as_text(served["body"]), parse_time(served.get("updated_at"))) == (note.body, note.updated_at):
                self.last_api_state = ApiState(ApiWord.OK)
                return note.body
        raise self._other_home("memory")

    def _confirm_hypothesis(self, seen: Hypothesis) -> None:
        self._confirm_home()
        served = next((each for each in self._client.hypotheses() if each.get("id") == seen.id), None)
        current = self._read_hypothesis(seen.id)
        if current != seen:  # Forven reuses ids, so this may be another pattern altogether.
            raise ConflictError(f"{seen.id} changed after you read it. Read it again, then decide.")
        if served is None:
            raise ConflictError(f"Forven does not list {seen.id}: {seen.problem or 'its file may be misnamed'}.")
        if (as_text(served.get("pattern")), parse_time(served.get("created_at"))) != (seen.pattern, seen.created_at):
            raise self._other_home(f"hypothesis {seen.id}")

    def _confirm_plan(self, seen: ConsolidationPlan) -> None:
        """Forven has no dry run, so check the preview against the records that it will act on."""
        from forven_tui.consolidation.rules import FORVEN_RULES, is_worthless

        skills = {as_text(each.get("name")): each for each in self._client.skills()}
        now = self._store.clock()
        ages = {
            (as_text(each.get("id")), as_text(each.get("pattern"))): now - (parse_time(each.get("created_at")) or now)
            for each in self._client.hypotheses()
        }
        stale = {hypothesis for hypothesis, age in ages.items() if age.days > FORVEN_RULES.prune_after_days}
        worthless = {
            name
            for name, skill in skills.items()
            if is_worthless(as_float(skill.get("confidence")) or 0.0, as_int(skill.get("samples")) or 0, FORVEN_RULES)
        }
        archive, prune = seen.removals
        if not (worthless <= archive <= skills.keys() and stale <= prune <= ages.keys()):
            raise ConflictError(
                "Forven's skills and hypotheses are not those of the preview, so nothing was changed. Preview "
                "again; forven-tui doctor lists files that Forven reads differently."
            )

    def _has_skill(self, name: str) -> bool:
        from forven_tui.skills.files import stat_skill

        return stat_skill(str(self._store.skills_folder / name)) is not None

    def _has_hypothesis(self, hypothesis_id: str, pattern: str) -> bool:
        try:
            return self._read_hypothesis(hypothesis_id).pattern == pattern
        except NotFoundError:
            return False

    def _other_home(self, record: str) -> ApiUnusableError:
        return ApiUnusableError(
            ApiWord.OTHER_HOME,
            f"The Forven at {self._connection.url} serves another home: its {record} differs from this one's. "
            "Nothing was sent. Check FORVEN_API_URL and --home.",
        )

    def _fail(self, attempt: Attempt, what: str) -> NoReturn:
        """Explain a write that this home does not show."""
        if isinstance(attempt.error, OutcomeUnknownError):
            raise OutcomeUnknownError(
                f"{attempt.error} It has not {what} so far, but still may: look before you retry."
            )
        if _status(attempt) in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
            raise ConflictError(f"{attempt.error}. Read it again, then decide.")
        raise attempt.error or UnavailableError(
            f"The Forven at {self._connection.url} says that it {what}, but this home has not changed. "
            "It probably serves a copy of this home, which HAS changed. Check FORVEN_API_URL and --home."
        )


def _send(write: Callable[[], Reply]) -> Attempt:
    try:
        return Attempt(write())
    except (RefusedError, OutcomeUnknownError) as error:
        return Attempt({}, error)


def _status(attempt: Attempt) -> int | None:
    return attempt.error.status if isinstance(attempt.error, RefusedError) else None
