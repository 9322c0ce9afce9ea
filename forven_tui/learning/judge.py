"""Applies a family's findings: opens, recounts or withdraws its hypotheses, and promotes or rescores its skills."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from forven_tui.core.errors import ConflictError, InvalidInputError
from forven_tui.core.periods import days_covered
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.evidence import family_store
from forven_tui.evidence.trials import Family
from forven_tui.hypotheses.rules import WRITTEN_BY, Hypothesis
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.hypotheses.store import HypothesisWriter
from forven_tui.learning import files, store
from forven_tui.learning.findings import Extraction, Finding
from forven_tui.learning.report import Change, ChangeKind, LearningReport, decide
from forven_tui.learning.reverts import as_last_counted, was_reverted
from forven_tui.learning.rules import NO_EVIDENCE, TrackedPattern, WrittenText
from forven_tui.learning.wording import Advice, tally
from forven_tui.runs.store import trades_of
from forven_tui.skills.rules import Skill
from forven_tui.skills.writer import SkillWriter


class FamilyReading(NamedTuple):
    """A family's runs, what they show, and what the lab made of them before."""

    family: Family
    tracked: list[TrackedPattern]
    extraction: Extraction


class Judge:
    """For one family, in one transaction."""

    def __init__(
        self, transaction: Transaction, hypotheses: HypothesisWriter, reading: FamilyReading, rules: LearningSettings
    ) -> None:
        self._store = transaction.store
        self._db = transaction.db
        self._now = transaction.now
        self._reading = reading
        self._rules = rules
        self._skills = SkillWriter(transaction)
        self._hypotheses = hypotheses
        self._trials = {trial.run_id: trial for trial in reading.family.trials}
        self._before = {each.name: each for each in reading.tracked}
        self._report = LearningReport()
        self._early: tuple[str, Actor] | None = None
        #: The findings that are skills or open hypotheses once all is done, by name.
        self._as_skills: dict[str, Finding] = {}
        self._as_hypotheses: dict[str, Finding] = {}

    def judge(self, early: tuple[str, Actor] | None = None) -> LearningReport:
        """`early` is the id of a hypothesis that an operator promotes whatever its runs show."""
        self._early = early
        store.clear_stalled(self._db, self._reading.family.name)
        for finding in self._reading.extraction.findings:
            for known in self._tracked_for(finding):
                try:
                    self._settle(known, finding, early[1] if early and early[0] == known.hypothesis_id else None)
                except (InvalidInputError, ConflictError) as error:
                    self._hold(known, finding, str(error))
        self._archive_outranked_settings()
        self._decide_runs()
        family_store.mark_done(self._db, self._reading.family.name, "judged")
        return self._report

    def _tracked_for(self, finding: Finding) -> list[TrackedPattern]:
        """One, unless families have merged. Each skill then stays, and one hypothesis at most."""
        pattern, name = finding.pattern, finding.pattern.name(finding.varying)
        found = [each for each in self._reading.tracked if each.finding.pattern == pattern]
        if not found:
            is_taken = store.family_named(self._db, name) is not None
            return [TrackedPattern(pattern.distinct_name(finding.varying) if is_taken else name, finding)]
        first, *others = sorted(found, key=lambda each: (each.score is None, each.state == "withdrawn"))
        is_misnamed = first.score is None and first.name not in (name, pattern.distinct_name(finding.varying))
        if is_misnamed and finding.runs and not self._early and store.family_named(self._db, name) is None:
            before, first = first, self._renamed(first, name)
            self._before[first.name] = before
        return [first, *(each for each in others if each.score or not self._drop_twin(each))]

    def _renamed(self, known: TrackedPattern, name: str) -> TrackedPattern:
        """For one that has never been a skill. Its file keeps its number and all that was written in it."""
        hypothesis = self._own_hypothesis(known)
        if hypothesis and (hypothesis.problem or hypothesis.skill_name != known.name):
            return known
        if hypothesis:
            self._hypotheses.write(replace(hypothesis, pattern=name))
        store.forget(self._db, known.name)
        store.save_tracked(self._db, replace(known, name=name))
        return replace(known, name=name)

    def _drop_twin(self, known: TrackedPattern) -> bool:
        hypothesis = self._own_hypothesis(known)
        if hypothesis and self._is_annotated(hypothesis, known):
            return False
        if hypothesis:
            self._hypotheses.remove(hypothesis.id)
        store.forget(self._db, known.name)
        return True

    def _settle(self, known: TrackedPattern, finding: Finding, operator: Actor | None) -> None:
        skill = self._skills.read(known.name)
        hypothesis = self._open_hypothesis(known, finding)
        outranked = finding.pattern in self._reading.extraction.outranked
        if skill:
            self._update_skill(known, finding, skill, hypothesis)
        elif hypothesis is None and (outranked or not self._may_open(known, finding)):
            self._leave_put_away(known)
        elif operator or (finding.is_ready(self._rules) and not outranked):
            with self._store.write():
                self._promote(known, finding, hypothesis, operator)
        elif hypothesis and (outranked or not finding.supporting) and not self._is_annotated(hypothesis, known):
            self._withdraw(known, finding, hypothesis)
        else:
            self._count_hypothesis(known, finding, hypothesis)

    def _open_hypothesis(self, known: TrackedPattern, finding: Finding) -> Hypothesis | None:
        """The one that learning opened, else one that a person wrote about the same pattern."""
        ours = self._own_hypothesis(known)
        if ours and ours.problem:
            raise InvalidInputError(f"{ours.id} cannot be read: {ours.problem}. Mend it or dismiss it.")
        if ours and ours.skill_name == known.name:
            return ours
        return self._hypotheses.for_pattern(known.name) if finding.runs else None

    def _may_open(self, known: TrackedPattern, finding: Finding) -> bool:
        """What was put away returns only on a supporting run over dates that it never saw."""
        seen = 0 if known.state == "withdrawn" else known.seen_run_id
        new = {self._trials[run_id].period for run_id in finding.supporting if run_id > seen}
        if not (new and seen) or self._rules.count_by == "run":
            return bool(new)
        old = {period for run_id in finding.sides if run_id <= seen and (period := self._trials[run_id].period)}
        covered, unseen = days_covered(old), 1 - self._rules.independent_overlap
        return any(each and days_covered([*old, each]) - covered >= unseen * each.days for each in new)

    def _own_hypothesis(self, known: TrackedPattern) -> Hypothesis | None:
        return self._hypotheses.get(known.hypothesis_id) if known.hypothesis_id else None

    def _is_annotated(self, hypothesis: Hypothesis, known: TrackedPattern) -> bool:
        """Whether its file holds anything that learning did not write, and so could not write again."""
        is_reworded = hypothesis.observation != known.written.observation
        return bool(is_reworded or hypothesis.extra or self._foreign_backtests(hypothesis, known))

    def _foreign_backtests(self, hypothesis: Hypothesis, known: TrackedPattern) -> tuple[str, ...]:
        """Those that a person or another program named: all but the runs that learning last wrote there."""
        last = self._before.get(known.name)
        if last and last.hypothesis_id == hypothesis.id:
            return files.other_backtests(hypothesis.backtest_ids, {*last.finding.supporting})
        # Only learning says what one needs, so its numbers are those of another lab's runs.
        return tuple(name for name in hypothesis.backtest_ids if not (hypothesis.needs and name.isdigit()))

    def _worded(self, skill: Skill, finding: Finding, written: WrittenText) -> tuple[Skill, WrittenText]:
        advice = Advice(finding, self._reading.family, partial(trades_of, self._db), self._rules)
        skill, written = as_last_counted(self._db, skill, written)
        return files.worded_skill(skill, finding, advice, written, self._rules)

    def _update_skill(
        self, known: TrackedPattern, finding: Finding, skill: Skill, hypothesis: Hypothesis | None
    ) -> None:
        is_scored = known.state == "skill" and known.score is not None and known.score.follows(self._rules)
        has_news = not is_scored or (finding, hypothesis) != (known.finding, None)
        # New rules alone are no reason to undo what a person has put back.
        has_same_runs = finding.sides.keys() == known.finding.sides.keys()
        only_new_rules = known.state == "skill" and not is_scored and hypothesis is None and has_same_runs
        if (only_new_rules or not has_news) and was_reverted(self._db, known.name):
            self._track(known)
            return
        worded, written = self._worded(skill, finding, known.written)
        if not has_news and worded == skill:
            self._track(replace(known, written=written))
            return
        summary = f"{'Scored again' if known.state == 'skill' else 'Counted runs'}: {tally(finding)}."
        saved = self._save_skill(replace(known, finding=finding, written=written), worded, hypothesis, summary)
        self._note("updated", known, f"{tally(finding)}; confidence {skill.confidence:.2f} -> {saved.confidence:.2f}")

    def _promote(
        self, known: TrackedPattern, finding: Finding, hypothesis: Hypothesis | None, operator: Actor | None
    ) -> None:
        author = operator or Actor.LEARNING
        # What comes back keeps its past: a person's text, a stated adjustment, its outcomes.
        if archived := self._skills.newest_archived(known.name):
            self._skills.restore(archived, author)
        skill = self._skills.read(known.name)
        if skill is None:
            own_words = hypothesis and hypothesis.observation != known.written.observation
            skill = Skill(
                known.name,
                description=hypothesis.observation if hypothesis and own_words else "",
                type=finding.pattern.type,
                regime=finding.pattern.regime,
                confidence=NO_EVIDENCE + self._skills.outcome_sum(known.name),
            )
            known = replace(known, score=None, written=WrittenText())
        worded, written = self._worded(skill, finding, known.written)
        how = "Promoted" if finding.is_ready(self._rules) else "Promoted early by the operator"
        summary = f"{how}{f' from {hypothesis.id}' if hypothesis else ''}: {tally(finding)}."
        saved = self._save_skill(replace(known, finding=finding, written=written), worded, hypothesis, summary, author)
        self._note("promoted", known, saved.description + " Contested." * saved.contested)

    def _save_skill(
        self,
        known: TrackedPattern,
        skill: Skill,
        hypothesis: Hypothesis | None,
        summary: str,
        author: Actor = Actor.LEARNING,
    ) -> Skill:
        finding, evidence = known.finding, self._skills.evidence(known.name)
        trials = [self._trials[run_id] for run_id in sorted(finding.sides)]
        outcomes = self._skills.outcome_sum(known.name)
        last = known.score or files.carried_score(skill, evidence, finding, self._now, self._rules)
        skill, score = files.scored_skill(skill, finding, last, outcomes, self._now, self._rules)
        if trials:
            skill = replace(skill, last_validated=str(max(trial.recorded_at for trial in trials).date()))
        if hypothesis:
            if WRITTEN_BY in hypothesis.extra and hypothesis.observation != skill.description:
                skill = files.with_observation(skill, hypothesis)
            foreign = self._foreign_backtests(hypothesis, known)
            skill, evidence = files.with_backtests(skill, evidence, files.other_backtests(foreign, finding.sides))
        evidence = files.with_parts(evidence, finding, trials)
        saved = self._skills.save(skill, summary, author, evidence=evidence)
        if hypothesis:
            self._hypotheses.remove(hypothesis.id)
        self._track(replace(known, state="skill", hypothesis_id=None, score=score))
        return saved

    def _count_hypothesis(self, known: TrackedPattern, finding: Finding, before: Hypothesis | None) -> None:
        start = before or Hypothesis(self._hypotheses.new_id(), known.name, created_at=self._now)
        foreign = self._foreign_backtests(before, known) if before else ()
        hypothesis, written = files.counted_hypothesis(start, foreign, finding, known.written, self._rules)
        supported = max((self._trials[run_id].recorded_at for run_id in finding.supporting), default=None)
        if (hypothesis := replace(hypothesis, last_supported_at=supported)) != before:
            self._hypotheses.write(hypothesis)
        if before is None or (before.count, before.strength) != (hypothesis.count, hypothesis.strength):
            self._note("recounted" if before else "opened", known, hypothesis.needs)
        self._track(replace(known, finding=finding, state="hypothesis", hypothesis_id=hypothesis.id, written=written))

    def _withdraw(self, known: TrackedPattern, finding: Finding, hypothesis: Hypothesis) -> None:
        self._hypotheses.remove(hypothesis.id)
        store.save_tracked(self._db, replace(known, finding=finding, state="withdrawn", hypothesis_id=None))
        self._note("withdrawn", known, "another setting leads" if finding.supporting else "no run supports it any more")

    def _leave_put_away(self, known: TrackedPattern) -> None:
        """An archived skill keeps its runs, as they stood. A hypothesis that is gone has none."""
        if known.state == "skill":
            store.mark_stalled(self._store, known)
        elif known.state == "hypothesis":
            store.link_runs(self._db, known.name, {})

    def _hold(self, known: TrackedPattern, finding: Finding, cause: str) -> None:
        """A file that cannot be read is never written over. It catches up once it is mended."""
        store.save_tracked(self._db, known)
        store.mark_stalled(self._store, known)
        (self._as_hypotheses if known.state == "hypothesis" else self._as_skills)[known.name] = finding
        self._note("held", known, cause)

    def _track(self, tracked: TrackedPattern) -> None:
        tracked = replace(tracked, seen_run_id=max(self._trials, default=0))
        if tracked != self._before.get(tracked.name):
            store.save_tracked(self._db, tracked)
        (self._as_skills if tracked.state == "skill" else self._as_hypotheses)[tracked.name] = tracked.finding

    def _archive_outranked_settings(self) -> None:
        """Only when another setting has just earned its place, so that restoring one sticks."""
        for name in self._report.names("promoted"):
            winner = self._as_skills[name]
            if winner.pattern.type != "params" or not winner.is_ready(self._rules):
                continue
            for other, finding in list(self._as_skills.items()):
                if finding.pattern != winner.pattern == finding.pattern._replace(setting=winner.pattern.setting):
                    why = f"{name} is now the best-supported setting"
                    self._skills.archive(other, why, Actor.LEARNING)
                    store.mark_stalled(self._store, TrackedPattern(other, finding))
                    del self._as_skills[other]
                    self._report.changes.append(Change("replaced", other, why))

    def _decide_runs(self) -> None:
        extraction = self._reading.extraction
        verdicts = decide(self._trials, extraction.unusable, self._as_skills, self._as_hypotheses)
        for run_id in store.save_verdicts(self._db, self._reading.family.name, verdicts):
            verdict = verdicts[run_id]
            self._report.decisions[verdict.decision] += 1
            if verdict.decision == "skip":
                self._report.skipped[verdict.reason] += 1
            if self._trials[run_id].period is None and run_id not in extraction.unusable:
                self._report.undated += self._rules.count_by == "period"

    def _note(self, kind: ChangeKind, known: TrackedPattern, detail: str) -> None:
        self._report.changes.append(Change(kind, known.name, detail))
