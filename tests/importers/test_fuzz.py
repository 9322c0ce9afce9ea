from collections import Counter
from itertools import islice

from tests.importers.mutations import damaged_files, outcome


def test_damaged_files_give_runs_or_a_refusal():
    outcomes = Counter(map(outcome, islice(damaged_files(seed=1), 3000)))
    assert min(outcomes[each] for each in ("runs", "UnreadableError", "NotAResultError")) > 100
