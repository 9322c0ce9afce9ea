"""Judging all the families that wait, a few to a transaction."""

from collections.abc import Callable, Iterator

from forven_tui.domain.actions import Actor
from forven_tui.domain.learning.report import LearningReport
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.domain.status import Progress
from forven_tui.lab.learning.cases import Case, current, read_case
from forven_tui.lab.learning.judge import Judge
from forven_tui.store.learning import families
from forven_tui.store.skills.hypothesis_writer import HypothesisWriter
from forven_tui.store.store import Store, Transaction

# Enough to share the cost of a commit, and few enough that other writers hardly wait.
_FAMILIES_AT_ONCE = 25
_RUNS_AT_ONCE = 5000


def judge_waiting(store: Store, rules: LearningSettings, progress: Callable[[Progress], None] | None) -> LearningReport:
    report = LearningReport()
    waiting = families.waiting(store.own)
    done = 0
    for cases in _groups(read_case(store.own, family, rules) for family in waiting):
        with store.write() as transaction:
            hypotheses = HypothesisWriter(transaction)
            for case in cases:
                report.include(Judge(transaction, hypotheses, current(case, store.own, rules), rules).judge())
        done += len(cases)
        if progress:
            progress(Progress("Learning", done, len(waiting)))
    return report


def judge_one(
    transaction: Transaction, family: str, rules: LearningSettings, early: tuple[str, Actor] | None
) -> LearningReport:
    case = read_case(transaction.db, family, rules)
    return Judge(transaction, HypothesisWriter(transaction), case, rules).judge(early)


def _groups(cases: Iterator[Case]) -> Iterator[list[Case]]:
    group: list[Case] = []
    for case in cases:
        group.append(case)
        if len(group) == _FAMILIES_AT_ONCE or sum(len(each.trials) for each in group) >= _RUNS_AT_ONCE:
            yield group
            group = []
    if group:
        yield group
