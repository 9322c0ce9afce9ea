from collections import Counter
from itertools import islice

from forven_tui.lab.lab import open_lab
from tests.conftest import writable_copy
from tests.survival.fuzzing import damaged_skills, filter_outcome, listings_of, odd_filters, skill_outcome


def test_a_damaged_skill_is_read_or_refused_and_rewritten_faithfully():
    outcomes = Counter(map(skill_outcome, islice(damaged_skills(seed=1), 1000)))
    assert min(outcomes["rewritten"], outcomes["refused"]) > 200


def test_any_filter_on_any_list_is_answered_or_refused(sample_home, home, clock):
    with open_lab(writable_copy(sample_home, home), clock=clock) as lab:
        lab.skills.refresh()
        outcomes = Counter(filter_outcome(*each) for each in islice(odd_filters(1, listings_of(lab)), 2000))
    assert min(outcomes["answered"], outcomes["refused"]) > 400
