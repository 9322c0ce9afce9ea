"""Writes in attached mode, which all go through Forven's API.

Each one first confirms that the API serves this home, and afterwards reads the home again: Forven's
answer is not proof of what happened. The route that "archives" a skill is never used: it erases the folder for good.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.core.errors import ConflictError, NotFoundError
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.status import ApiState, ApiWord
from forven_tui.core.store import Store
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_float, as_int, as_object, as_text
from forven_tui.forven.api import AUTHOR, ForvenApi, segment
from forven_tui.forven.connection import RefusedError

if TYPE_CHECKING:
    from forven_tui.approvals.rules import Approval, Decision, DecisionResult
    from forven_tui.consolidation.rules import ConsolidationPlan
    from forven_tui.hypotheses.rules import Hypothesis
    from forven_tui.memory.rules import MemoryNote, Mutation

_HYPOTHESES = "/api/quant-skills/hypotheses"
_STANDALONE_ONLY = (
    "This is a Forven home, and forven-tui does not make this change in one. Do it in Forven, or in a standalone lab."
)


class ForvenActions:
    def __init__(
        self,
        store: Store,
        api: ForvenApi,
        *,
        read_memory: Callable[[], MemoryNote],
        read_hypothesis: Callable[[str], Hypothesis],
        read_approval: Callable[[int], Approval],
    ) -> None:
        self._store = store
        self._read_memory = read_memory
        self._read_hypothesis = read_hypothesis
        self._read_approval = read_approval
        self._api = api

    @property
    def last_api_state(self) -> ApiState:
        return self._api.state

    def api_state(self) -> ApiState:
        return self._api.check()

    def why_not(self, action: Action) -> str | None:
        if action is Action.CHANGE:
            return _STANDALONE_ONLY
        if action is Action.ANNOTATE or (action is Action.STOP and self.last_api_state.word is not ApiWord.OFF):
            return None
        return None if self.last_api_state.usable else self.last_api_state.detail

    def save_memory(self, body: str, seen: MemoryNote, actor: Actor, mutation: Mutation) -> None:
        from forven_tui.memory.rules import BrainMemoryTooLargeError, MemoryClashError

        # Forven's last writer wins, so the clash is looked for as late as it can be.
        if self._api.confirm_home() != seen.body:
            raise MemoryClashError(self._read_memory())
        attempt = self._api.send("PUT", "/api/brain/memory", {"body": body, "mutated_by": AUTHOR})
        detail = as_object(attempt.error.detail) if isinstance(attempt.error, RefusedError) else {}
        if detail.get("error") == "memory_cap_exceeded":
            cap = as_int(detail.get("cap")) or seen.cap
            raise BrainMemoryTooLargeError(current_len=seen.char_count, attempted_len=len(body), cap=cap)
        now = self._read_memory()
        if now.body != body and (attempt.error or now.revision == seen.revision):
            self._api.fail(attempt, "saved the memory")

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
        attempt = self._api.send("POST", f"{_HYPOTHESES}/{segment(seen.id)}/promote")
        if not self._has_skill(name):
            self._api.fail(attempt, f"promoted {seen.id}")
        if attempt.refused_with:
            raise ConflictError(f"{attempt.error}. Yet the skill {name} is now there: look at it.")
        return name

    def dismiss(self, seen: Hypothesis, actor: Actor) -> None:
        self._confirm_hypothesis(seen)
        attempt = self._api.send("DELETE", f"{_HYPOTHESES}/{segment(seen.id)}")
        if self._has_hypothesis(seen.id, seen.pattern):
            self._api.fail(attempt, f"dismissed {seen.id}")
        if attempt.refused_with:
            raise ConflictError(f"{attempt.error}. Yet {seen.id} is gone: it may have been promoted meanwhile.")

    def consolidate(self, seen: ConsolidationPlan, actor: Actor) -> ConsolidationPlan:
        self._api.confirm_home()
        self._confirm_plan(seen)
        attempt = self._api.send("POST", "/api/quant-skills/consolidation")
        done = replace(
            seen,
            archive=tuple(each for each in seen.archive if not self._has_skill(each.name)),
            prune=tuple(each for each in seen.prune if not self._has_hypothesis(each.id, each.pattern)),
            warnings=(),
        )
        if done.is_empty and (attempt.error or not seen.is_empty):
            self._api.fail(attempt, "consolidated")
        report = as_object(attempt.reply.get("report"))
        counts = (as_int(report.get("archived")), as_int(report.get("hypotheses_pruned")))
        if done.removals != seen.removals:
            return replace(done, warnings=(f"Forven did only part of what was previewed. {attempt.error or ''}",))
        if report and counts != (len(done.archive), len(done.prune)):
            warning = f"Forven reports {counts[0]} archived and {counts[1]} pruned, which is not what was previewed."
            return replace(done, warnings=(warning,))
        return done

    def decide(self, seen: Approval, decision: Decision, actor: Actor) -> DecisionResult:
        from forven_tui.forven.approvals import decide

        return decide(self._api, self._store, self._read_approval, seen, decision, actor)

    def _confirm_hypothesis(self, seen: Hypothesis) -> None:
        self._api.confirm_home()
        served = next(
            (each for each in self._api.objects(_HYPOTHESES, "hypotheses") if each.get("id") == seen.id), None
        )
        current = self._read_hypothesis(seen.id)
        if current != seen:  # Forven reuses ids, so this may be another pattern altogether.
            raise ConflictError(f"{seen.id} changed after you read it. Read it again, then decide.")
        if served is None:
            raise ConflictError(f"Forven does not list {seen.id}: {seen.problem or 'its file may be misnamed'}.")
        if (as_text(served.get("pattern")), parse_time(served.get("created_at"))) != (seen.pattern, seen.created_at):
            raise self._api.other_home(f"hypothesis {seen.id}")

    def _confirm_plan(self, seen: ConsolidationPlan) -> None:
        """Forven has no dry run, so check the preview against the records that it will act on."""
        from forven_tui.consolidation.rules import FORVEN_RULES, is_worthless

        skills = {as_text(each.get("name")): each for each in self._api.objects("/api/skills", "items")}
        now = self._store.clock()
        ages = {
            (as_text(each.get("id")), as_text(each.get("pattern"))): now - (parse_time(each.get("created_at")) or now)
            for each in self._api.objects(_HYPOTHESES, "hypotheses")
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
