"""Makes a family's hypotheses and skills say what its votes say."""

from dataclasses import replace

from forven_tui.domain.actions import Actor
from forven_tui.domain.errors import ConflictError, InvalidInputError
from forven_tui.domain.hypotheses import Hypothesis
from forven_tui.domain.learning import learned
from forven_tui.domain.learning.confidence import NO_EVIDENCE
from forven_tui.domain.learning.decisions import decide
from forven_tui.domain.learning.followed import Followed, Written
from forven_tui.domain.learning.report import Change, ChangeKind, LearningReport
from forven_tui.domain.learning.unvoted import with_backtests
from forven_tui.domain.learning.votes import Ballot
from forven_tui.domain.learning.wording import tally
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.domain.skills import Skill
from forven_tui.lab.learning.cases import Case
from forven_tui.store.learning import behind, families, patterns
from forven_tui.store.learning.verdicts import save_verdicts
from forven_tui.store.skills.hypothesis_writer import HypothesisWriter
from forven_tui.store.skills.writer import SkillWriter
from forven_tui.store.store import Transaction


class Judge:
    """For one family, in one transaction."""

    def __init__(
        self, transaction: Transaction, hypotheses: HypothesisWriter, case: Case, rules: LearningSettings
    ) -> None:
        self._store = transaction.store
        self._db = transaction.db
        self._now = transaction.now
        self._case = case
        self._rules = rules
        self._skills = SkillWriter(transaction)
        self._hypotheses = hypotheses
        self._newest_run = max(case.trials, default=0)
        self._report = LearningReport()
        #: The ballots that are skills or open hypotheses once all is done, by name.
        self._as_skills: dict[str, Ballot] = {}
        self._as_hypotheses: dict[str, Ballot] = {}

    def judge(self, early: tuple[str, Actor] | None = None) -> LearningReport:
        """`early` names a hypothesis that an operator promotes whatever its votes."""
        behind.clear(self._db, self._case.family)
        for ballot in self._case.extraction.ballots:
            known = self._case.followed.get(ballot.pattern) or Followed(self._free_name(ballot), ballot)
            try:
                self._settle(known, ballot, early[1] if early and early[0] == known.name else None)
            except (InvalidInputError, ConflictError) as error:
                self._hold(known, ballot, str(error))
        self._archive_outranked_settings()
        self._decide_runs()
        families.mark_judged(self._db, self._case.family)
        return self._report

    def _settle(self, known: Followed, ballot: Ballot, operator: Actor | None) -> None:
        skill = self._skills.read(known.name)
        hypothesis = self._open_hypothesis(known, ballot)
        outranked = ballot.pattern in self._case.extraction.outranked
        if skill:
            self._update_skill(known, ballot, skill, hypothesis)
        elif hypothesis is None and (outranked or not known.may_open(ballot)):
            self._leave_put_away(known)
        elif operator or (ballot.is_ready(self._rules) and not outranked):
            with self._store.write():
                self._promote(known, ballot, hypothesis, operator)
        elif (
            hypothesis
            and (outranked or not ballot.supporting)
            and not learned.is_annotated(hypothesis, self._foreign_backtests(hypothesis, ballot), known.written)
        ):
            self._withdraw(known, ballot, hypothesis)
        else:
            self._count_hypothesis(known, ballot, hypothesis)

    def _open_hypothesis(self, known: Followed, ballot: Ballot) -> Hypothesis | None:
        """The one that learning opened, else one that a person wrote about the same pattern."""
        ours = self._hypotheses.get(known.hypothesis_id) if known.hypothesis_id else None
        if ours and ours.problem:
            raise InvalidInputError(f"{ours.id} cannot be read: {ours.problem}. Mend it or dismiss it.")
        if ours and ours.skill_name == known.name:
            return ours
        return self._hypotheses.for_pattern(known.name) if ballot.supporting else None

    def _foreign_backtests(self, hypothesis: Hypothesis, ballot: Ballot) -> tuple[str, ...]:
        """Those that a person or another program named: all but the runs that learning last wrote there."""
        last = self._case.followed.get(ballot.pattern)
        if last and last.hypothesis_id == hypothesis.id:
            return learned.uncounted_backtests(hypothesis.backtest_ids, last.ballot.supporting)
        # Only learning says what one needs, so its numbers are those of another lab's runs.
        return tuple(name for name in hypothesis.backtest_ids if not (hypothesis.needs and name.isdigit()))

    def _update_skill(self, known: Followed, ballot: Ballot, skill: Skill, hypothesis: Hypothesis | None) -> None:
        worded, written = learned.worded_skill(skill, ballot, self._case.trials, known.written, self._rules)
        is_scored = known.state == "skill" and known.score is not None and known.score.follows(self._rules)
        if is_scored and (worded, ballot.votes, hypothesis) == (skill, known.ballot.votes, None):
            self._follow(replace(known, ballot=ballot, written=written))
            return
        summary = f"{'Recounted' if known.state == 'skill' else 'Counted runs'}: {tally(ballot, self._rules)}."
        saved = self._save_skill(replace(known, ballot=ballot, written=written), worded, hypothesis, summary)
        moved = f"confidence {skill.confidence:.2f} -> {saved.confidence:.2f}"
        self._note("updated", known, f"{tally(ballot, self._rules)}; {moved}")

    def _promote(self, known: Followed, ballot: Ballot, hypothesis: Hypothesis | None, operator: Actor | None) -> None:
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
                type=ballot.pattern.type,
                regime=ballot.pattern.regime,
                confidence=NO_EVIDENCE + self._skills.outcome_sum(known.name),
            )
            known = replace(known, score=None, written=Written())
        worded, written = learned.worded_skill(skill, ballot, self._case.trials, known.written, self._rules)
        how = "Promoted" if ballot.is_ready(self._rules) else "Promoted early by the operator"
        summary = f"{how}{f' from {hypothesis.id}' if hypothesis else ''}: {tally(ballot, self._rules)}."
        saved = self._save_skill(replace(known, ballot=ballot, written=written), worded, hypothesis, summary, author)
        self._note("promoted", known, saved.description)

    def _save_skill(
        self, known: Followed, skill: Skill, hypothesis: Hypothesis | None, summary: str, author: Actor = Actor.LEARNING
    ) -> Skill:
        votes, evidence = known.ballot.votes, self._skills.evidence(known.name)
        outcomes = self._skills.outcome_sum(known.name)
        last = known.score or learned.carried_score(skill, evidence, votes, self._now, self._rules)
        skill, score = learned.scored_skill(skill, votes, last, outcomes, self._now, self._rules)
        skill = replace(skill, last_validated=learned.last_validated(skill, votes))
        if hypothesis:
            foreign = self._foreign_backtests(hypothesis, known.ballot)
            skill, evidence = with_backtests(skill, evidence, learned.uncounted_backtests(foreign, votes))
        evidence = learned.with_votes(evidence, known.ballot, self._case.trials)
        saved = self._skills.save(skill, summary, author, evidence=evidence)
        if hypothesis:
            self._hypotheses.remove(hypothesis.id)
        self._follow(replace(known, state="skill", hypothesis_id=None, score=score))
        return saved

    def _count_hypothesis(self, known: Followed, ballot: Ballot, before: Hypothesis | None) -> None:
        start = before or Hypothesis(self._hypotheses.new_id(), known.name, created_at=self._now)
        foreign = self._foreign_backtests(before, ballot) if before else ()
        hypothesis, written = learned.counted_hypothesis(start, foreign, ballot, known.written, self._rules)
        if hypothesis != before:
            self._hypotheses.write(hypothesis)
        if before is None or (before.count, before.against) != (hypothesis.count, hypothesis.against):
            self._note("recounted" if before else "opened", known, hypothesis.needs)
        self._follow(replace(known, ballot=ballot, state="hypothesis", hypothesis_id=hypothesis.id, written=written))

    def _withdraw(self, known: Followed, ballot: Ballot, hypothesis: Hypothesis) -> None:
        self._hypotheses.remove(hypothesis.id)
        patterns.save_followed(self._db, replace(known, ballot=ballot, state="withdrawn", hypothesis_id=None))
        self._note("withdrawn", known, "another setting leads" if ballot.supporting else "no vote supports it any more")

    def _leave_put_away(self, known: Followed) -> None:
        """An archived skill keeps its runs, as they stood. A hypothesis that is gone has none."""
        if known.state == "skill":
            behind.mark(self._store, known)
        elif known.state == "hypothesis":
            patterns.link_runs(self._db, known.name, {})

    def _hold(self, known: Followed, ballot: Ballot, cause: str) -> None:
        """A file that cannot be read is never written over. It catches up once it is mended."""
        patterns.save_followed(self._db, known)
        behind.mark(self._store, known)
        (self._as_hypotheses if known.state == "hypothesis" else self._as_skills)[known.name] = ballot
        self._note("held", known, cause)

    def _follow(self, followed: Followed) -> None:
        followed = replace(followed, seen_run_id=self._newest_run)
        if followed != self._case.followed.get(followed.ballot.pattern):
            patterns.save_followed(self._db, followed)
        (self._as_skills if followed.state == "skill" else self._as_hypotheses)[followed.name] = followed.ballot

    def _archive_outranked_settings(self) -> None:
        """Only when another setting has just earned its place, so that restoring one sticks."""
        for name in self._report.names("promoted"):
            winner = self._as_skills[name]
            if winner.pattern.type != "params" or not winner.is_ready(self._rules):
                continue
            for other, ballot in list(self._as_skills.items()):
                if other != name and ballot.pattern._replace(setting=winner.pattern.setting) == winner.pattern:
                    why = f"{name} is now the best-supported setting"
                    self._skills.archive(other, why, Actor.LEARNING)
                    behind.mark(self._store, Followed(other, ballot))
                    del self._as_skills[other]
                    self._report.changes.append(Change("replaced", other, why))

    def _decide_runs(self) -> None:
        extraction = self._case.extraction
        verdicts = decide(extraction.ballots, extraction.unusable, self._as_skills, self._as_hypotheses)
        for run_id in save_verdicts(self._db, self._case.family, verdicts):
            verdict = verdicts[run_id]
            self._report.decisions[verdict.decision] += 1
            if verdict.decision == "skip":
                self._report.skipped[verdict.reason] += 1
            if self._case.trials[run_id].period is None and run_id not in extraction.unusable:
                self._report.undated += self._rules.count_by == "period"

    def _free_name(self, ballot: Ballot) -> str:
        pattern = ballot.pattern
        return pattern.distinct_name if patterns.is_name_taken(self._db, pattern.name) else pattern.name

    def _note(self, kind: ChangeKind, known: Followed, detail: str) -> None:
        self._report.changes.append(Change(kind, known.name, detail))
