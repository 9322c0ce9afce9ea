"""The learning loop: judges each family whose runs changed, and takes what the operator adds, promotes or dismisses."""

from collections.abc import Callable
from dataclasses import replace

from forven_tui.core.errors import ConflictError, NotFoundError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.status import Progress
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import counted
from forven_tui.core.times import Clock, parse_time
from forven_tui.evidence import family_store
from forven_tui.evidence.store import in_groups, read_family
from forven_tui.evidence.trials import Family
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.hypotheses.store import HypothesisWriter
from forven_tui.learning import store
from forven_tui.learning.by_hand import AddedHypothesis, AddedSkill, NewSkill, write_hypothesis, write_skill
from forven_tui.learning.files import with_backtests, with_observation
from forven_tui.learning.findings import Finding, extract, unaccented
from forven_tui.learning.judge import FamilyReading, Judge
from forven_tui.learning.report import LearningReport, RunDecision
from forven_tui.learning.reverts import as_last_counted
from forven_tui.learning.rules import NO_EVIDENCE, explain, weight_since
from forven_tui.learning.wording import tally
from forven_tui.skills.outcome_store import outcome_totals
from forven_tui.skills.rules import (
    DECIMALS,
    Evidence,
    Skill,
    SkillDetail,
    WhyLine,
    clamp_confidence,
    skill_name,
    stated_side,
    type_of_pattern,
)
from forven_tui.skills.writer import SkillWriter


class Learning:
    def __init__(self, lab_store: Store, permissions: Permissions, rules: LearningSettings, least_drift: float) -> None:
        """`least_drift` is the smallest change in a score that consolidation acts on."""
        self._store = lab_store
        self._db = lab_store.own
        self._permissions = permissions
        self._rules = rules
        self._least_drift = least_drift
        self._queue = family_store.FamilyQueue(lab_store, self._rules, "judged")

    def learn(self, progress: Callable[[Progress], None] | None = None) -> LearningReport:
        """Judge every family that has new or changed runs. If it is interrupted, the next call resumes."""
        report = LearningReport()
        if not self._permissions.allows(Action.CHANGE):
            return report
        if not (self._queue.has_work() or store.families_to_catch_up(self._store)):
            return report
        with self._store.write() as transaction:
            self._prepare(transaction)
        waiting, done = self._queue.waiting(), 0
        for group in in_groups(self._db, waiting):
            # Pooling is the slow part of learning, and needs no lock.
            readings = [*map(self._read, group)]
            with self._store.write() as transaction:
                self._queue.claim(transaction)
                hypotheses = HypothesisWriter(transaction)
                for reading in readings:
                    report.include(Judge(transaction, hypotheses, self._current(reading), self._rules).judge())
            done += len(readings)
            if progress:
                progress(Progress("Learning", done, len(waiting)))
        return report

    def decision(self, run_id: int) -> RunDecision | None:
        """Why a run was or was not counted; None until it has been judged."""
        return store.decision_on(self._db, run_id)

    def finding(self, name: str) -> Finding | None:
        """What is behind a skill, or a hypothesis's pattern; None if no run bears on it."""
        tracked = store.tracked_pattern(self._db, name)
        return tracked.finding if tracked and tracked.state != "withdrawn" else None

    def explain(self, skill: Skill) -> tuple[WhyLine, ...]:
        with self._db.snapshot():
            tracked = store.tracked_pattern(self._db, skill.name)
            outcomes, count = outcome_totals(self._db, skill.name)
            counted = as_last_counted(self._db, skill, tracked.written)[0] if tracked else skill
        lines = explain(counted, tracked, outcomes, count, self._store.clock(), self._rules, self._least_drift)
        if lag := round(skill.confidence - counted.confidence, DECIMALS):
            return (*lines, WhyLine(lag, "Put back: an earlier version's score, until its runs are next counted"))
        return lines

    def revisit(self, *names: str) -> None:
        """After patterns' files were put away or brought back: bring them, and their runs' verdicts, up to date."""
        with self._store.write() as transaction:
            self._prepare(transaction)
            for family in sorted({family for name in names if (family := store.family_named(self._db, name))}):
                self._judge_now(transaction, family)

    def promote(self, seen: Hypothesis, actor: Actor) -> str:
        with self._store.write() as transaction:
            hypothesis = _as_seen(transaction, seen)
            if hypothesis.problem:
                raise ConflictError(f"{seen.id} cannot be read: {hypothesis.problem}. Mend its file, or dismiss it.")
            self._prepare(transaction)
            name = hypothesis.skill_name
            tracked = store.tracked_pattern(self._db, name)
            if tracked is None or tracked.hypothesis_id != hypothesis.id:
                _promote_handwritten(transaction, hypothesis, actor)
                self.revisit(name)
                return name
            report = self._judge_now(transaction, tracked.finding.pattern.family, (hypothesis.id, actor))
            for change in report.changes:
                if (change.kind, change.name) == ("held", name):
                    raise ConflictError(f"{seen.id} was not promoted. {change.detail}")
        return name

    def dismiss(self, seen: Hypothesis) -> None:
        with self._store.write() as transaction:
            HypothesisWriter(transaction).remove(_as_seen(transaction, seen).id)
            self.revisit(seen.skill_name)

    def add_skill(self, new: NewSkill, actor: Actor) -> AddedSkill:
        self._permissions.require_operator(actor, "write a skill")
        with self._store.write() as transaction:
            skill = write_skill(transaction, new, actor)
            evidence = self._count_runs_for(transaction, skill.name)
            skill = SkillWriter(transaction).read(skill.name) or skill
        summary = f"Added {skill.name} at confidence {skill.confidence:.2f}: {evidence}."
        return AddedSkill(skill.name, skill.confidence, skill.sample_size, summary)

    def add_hypothesis(self, pattern: str, observation: str, actor: Actor) -> AddedHypothesis:
        self._permissions.require_operator(actor, "write a hypothesis")
        with self._store.write() as transaction:
            added = write_hypothesis(transaction, pattern, observation, actor)
            evidence = self._count_runs_for(transaction, added.skill_name)
            skill = None if HypothesisWriter(transaction).get(added.id) else added.skill_name
        fate = f", and it became the skill {skill} at once" if skill else ""
        summary = f"Added {added.id}{fate}: {evidence}."
        return AddedHypothesis(added.id, added.pattern, skill, summary)

    def _count_runs_for(self, transaction: Transaction, name: str) -> str:
        """Say what they show. A pattern that no run supports is not tracked, so its family is sought in its name."""
        from difflib import get_close_matches

        self._prepare(transaction)
        families = [each for each in store.judged_families(self._db) if skill_name(unaccented(each)) in name]
        for family in sorted({*families, store.family_named(self._db, name) or ""} - {""}):
            self._judge_now(transaction, family)
        if finding := self.finding(name):
            return tally(finding)
        nearest = get_close_matches(name, store.pattern_names(self._db), n=1, cutoff=0.7)
        return "no run bears on it yet" + "".join(f"; the lab's nearest pattern is {each}" for each in nearest)

    def _prepare(self, transaction: Transaction) -> None:
        self._queue.fill(transaction)
        _follow_displaced_runs(transaction)
        family_store.mark_waiting(self._db, store.families_to_catch_up(self._store))

    def _read(self, family: Family) -> FamilyReading:
        tracked = store.tracked_in_family(self._db, family.name)
        return FamilyReading(family, tracked, extract(family, self._rules, {each.finding.pattern for each in tracked}))

    def _current(self, reading: FamilyReading) -> FamilyReading:
        """The reading itself, unless another writer has changed its family since it was read."""
        name = reading.family.name
        if (reading.family.changes, reading.tracked) == (
            family_store.changes_of(self._db, name),
            store.tracked_in_family(self._db, name),
        ):
            return reading
        return self._read(read_family(self._db, name))

    def _judge_now(
        self, transaction: Transaction, family: str, early: tuple[str, Actor] | None = None
    ) -> LearningReport:
        reading = self._read(read_family(self._db, family))
        return Judge(transaction, HypothesisWriter(transaction), reading, self._rules).judge(early)


class LearnedScoring:
    """Our rule, as the skills service shows it."""

    def __init__(self, learning: Learning, rules: LearningSettings, clock: Clock) -> None:
        self._learning = learning
        self._rules = rules
        self._clock = clock

    def explain(self, skill: Skill, detail: SkillDetail) -> tuple[WhyLine, ...]:
        return self._learning.explain(skill)

    def supports(self, entry: Evidence) -> bool | None:
        return stated_side(entry)

    def weight(self, entry: Evidence, detail: SkillDetail) -> float | None:
        """As of today, and only for what learning wrote."""
        recorded = parse_time(entry.get("recorded_at"))
        return weight_since(recorded, self._clock(), self._rules) if recorded and "supports" in entry else None


def _as_seen(transaction: Transaction, seen: Hypothesis) -> Hypothesis:
    current = HypothesisWriter(transaction).get(seen.id)
    if current is None:
        raise NotFoundError(f"{seen.id} is gone: it was promoted, dismissed or pruned after you read it.")
    if current != seen:
        raise ConflictError(f"{seen.id} changed after you read it. Read it again, then decide.")
    return current


def _promote_handwritten(transaction: Transaction, hypothesis: Hypothesis, actor: Actor) -> None:
    """For one that no run bears on. A skill of its name gains its backtests and its observation, and no confidence."""
    name = hypothesis.skill_name
    if not name:
        raise ConflictError(f"The pattern of {hypothesis.id} has no letter or digit to name a skill after.")
    skills = SkillWriter(transaction)
    existing = skills.read(name)
    skill = existing or Skill(
        name,
        type=type_of_pattern(hypothesis.pattern),
        confidence=clamp_confidence(NO_EVIDENCE + skills.outcome_sum(name)),
        last_validated=str(transaction.now.date()),
    )
    skill, evidence = with_backtests(
        with_observation(skill, hypothesis), skills.evidence(name), hypothesis.backtest_ids
    )
    verb = "Merged in" if existing else "Promoted"
    summary = f"{verb} by the operator from {hypothesis.id}, with {counted(len(hypothesis.backtest_ids), 'backtest')}."
    skills.save(skill, summary, actor, evidence=evidence)
    HypothesisWriter(transaction).remove(hypothesis.id)


def _follow_displaced_runs(transaction: Transaction) -> None:
    """Patterns follow their runs when families are named differently."""
    for known in store.displaced_patterns(transaction.db):
        pattern = known.finding.pattern
        family = store.usual_family(transaction.db, known.finding.sides) or pattern.family
        moved = replace(known, finding=replace(known.finding, pattern=pattern._replace(family=family)))
        store.save_tracked(transaction.db, moved)
        family_store.mark_waiting(transaction.db, [family])
