"""A family's case: its runs, their votes, and what the lab made of them before."""

from typing import NamedTuple

from forven_tui.domain.learning.extraction import Extraction, extract
from forven_tui.domain.learning.followed import Followed
from forven_tui.domain.learning.patterns import Pattern
from forven_tui.domain.learning.trials import Trial
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.store.database import Database
from forven_tui.store.learning import families
from forven_tui.store.learning.patterns import followed_in
from forven_tui.store.learning.trials import trials_of


class Case(NamedTuple):
    family: str
    #: How often the family had changed when it was read.
    changes: int
    trials: dict[int, Trial]
    followed: dict[Pattern, Followed]
    extraction: Extraction


def read_case(database: Database, family: str, rules: LearningSettings) -> Case:
    """Counting the votes is the slow part of learning, and needs no lock."""
    with database.snapshot():
        changes = families.changes_of(database, family)
        trials = trials_of(database, family)
        followed = followed_in(database, family)
    return Case(family, changes, trials, followed, extract(family, trials.values(), rules, followed))


def current(case: Case, database: Database, rules: LearningSettings) -> Case:
    """The case itself, unless another writer has changed its family since it was read."""
    if (case.changes, case.followed) == (
        families.changes_of(database, case.family),
        followed_in(database, case.family),
    ):
        return case
    return read_case(database, case.family, rules)
