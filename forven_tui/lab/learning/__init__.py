"""The learning loop: stored runs become votes, hypotheses and skills."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.domain.errors import ConflictError, NotFoundError
from forven_tui.domain.learning.explanation import explain
from forven_tui.domain.learning.report import LearningReport
from forven_tui.domain.status import Progress
from forven_tui.store import kv
from forven_tui.store.learning import behind, families, patterns
from forven_tui.store.learning.verdicts import decision_on
from forven_tui.store.outcomes import outcome_totals

if TYPE_CHECKING:
    from forven_tui.domain.actions import Actor
    from forven_tui.domain.hypotheses import Hypothesis
    from forven_tui.domain.learning.decisions import RunDecision
    from forven_tui.domain.learning.votes import Ballot
    from forven_tui.domain.skills import Skill, WhyLine
    from forven_tui.lab.lab import Lab
    from forven_tui.store.store import Transaction

#: The rules under which the lab's runs were last judged.
_RULES_KEY = "learning:rules"


class Learning:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._db = lab.store.own
        self._rules = lab.settings.learning

    def learn(self, progress: Callable[[Progress], None] | None = None) -> LearningReport:
        """Judge every family that has new or changed runs. If it is interrupted, the next call resumes."""
        if self._lab.attached or not self._has_work():
            return LearningReport()
        from forven_tui.lab.learning.rounds import judge_waiting

        with self._lab.store.write() as transaction:
            if self._rules_are_new or kv.read_value(self._db, _RULES_KEY) is None:
                families.mark_all_waiting(self._db)
                kv.write_value(transaction, _RULES_KEY, asdict(self._rules))
            families.mark_waiting(self._db, behind.families_to_catch_up(self._lab.store))
            families.sort_runs(transaction)
        self._rules_are_new = False
        return judge_waiting(self._lab.store, self._rules, progress)

    def tick(self) -> None:
        self.learn()

    def decision(self, run_id: int) -> RunDecision | None:
        """Why a run was or was not counted; None until it has been judged."""
        return decision_on(self._db, run_id)

    def ballot(self, name: str) -> Ballot | None:
        """The votes and runs behind a skill, or a hypothesis's pattern; None if no run has voted on it."""
        followed = patterns.followed_named(self._db, name)
        return followed.ballot if followed and followed.state != "withdrawn" else None

    def explain(self, skill: Skill) -> tuple[WhyLine, ...]:
        with self._db.snapshot():
            followed = patterns.followed_named(self._db, skill.name)
            outcomes, count = outcome_totals(self._db, skill.name)
        return explain(skill, followed, outcomes, count, self._lab.clock(), self._lab.settings)

    def revisit(self, *names: str) -> None:
        """After patterns' files were put away or brought back: bring them, and their runs' verdicts, up to date."""
        with self._lab.store.write() as transaction:
            for family in sorted({family for name in names if (family := patterns.family_named(self._db, name))}):
                self._judge_now(transaction, family)

    def promote_here(self, seen: Hypothesis, actor: Actor) -> str:
        from forven_tui.lab.learning.unvoted import promote_unvoted

        with self._lab.store.write() as transaction:
            hypothesis = _as_seen(transaction, seen)
            if hypothesis.problem:
                raise ConflictError(f"{seen.id} cannot be read: {hypothesis.problem}. Mend its file, or dismiss it.")
            name = hypothesis.skill_name
            followed = patterns.followed_named(self._db, name)
            if followed is None or followed.hypothesis_id != hypothesis.id:
                promote_unvoted(transaction, hypothesis, actor)
                self.revisit(name)
                return name
            report = self._judge_now(transaction, followed.ballot.pattern.family, (name, actor))
            for change in report.changes:
                if (change.kind, change.name) == ("held", name):
                    raise ConflictError(f"{seen.id} was not promoted. {change.detail}")
        return name

    def dismiss_here(self, seen: Hypothesis, actor: Actor) -> None:
        from forven_tui.store.skills.hypothesis_writer import HypothesisWriter

        with self._lab.store.write() as transaction:
            HypothesisWriter(transaction).remove(_as_seen(transaction, seen).id)
            self.revisit(seen.skill_name)

    def _has_work(self) -> bool:
        if self._rules_are_new or families.has_unsorted_runs(self._db) or families.waiting(self._db):
            return True
        return bool(behind.families_to_catch_up(self._lab.store))

    @cached_property
    def _rules_are_new(self) -> bool:
        """Asked once, or a process with older settings would undo what a newer one has done."""
        return kv.read_value(self._db, _RULES_KEY) not in (None, asdict(self._rules))

    def _judge_now(
        self, transaction: Transaction, family: str, early: tuple[str, Actor] | None = None
    ) -> LearningReport:
        from forven_tui.lab.learning.rounds import judge_one

        return judge_one(transaction, family, self._rules, early)


def _as_seen(transaction: Transaction, seen: Hypothesis) -> Hypothesis:
    from forven_tui.store.skills.hypothesis_writer import HypothesisWriter

    current = HypothesisWriter(transaction).get(seen.id)
    if current is None:
        raise NotFoundError(f"{seen.id} is gone: it was promoted, dismissed or pruned after you read it.")
    if current != seen:
        raise ConflictError(f"{seen.id} changed after you read it. Read it again, then decide.")
    return current
