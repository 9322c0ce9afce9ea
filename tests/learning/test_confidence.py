from datetime import timedelta

import pytest

from forven_tui.learning.findings import Batch
from forven_tui.learning.rules import Score, score_days, stated_adjustment, weight_since
from tests.evidence.trials import NOW, RULES


@pytest.mark.parametrize(("days", "margin", "expected"), [(1095, 1.1, 0.670), (365, 3.5, 0.739), (21, 0.6, 0.503)])
def test_evidence_is_the_chance_that_next_year_falls_on_the_same_side(days, margin, expected):
    assert score_days([Batch(NOW, days, margin)], NOW, RULES).evidence == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("days", "weight"), [(-5, 1), (0, 1), (45, 0.65), (90, 0.3), (900, 0.3)])
def test_a_day_fades_to_a_floor(days, weight):
    assert weight_since(NOW, NOW + timedelta(days=days), RULES) == pytest.approx(weight)


def test_new_days_outweigh_old_ones():
    score = score_days([Batch(NOW - timedelta(days=90), 365, 2), Batch(NOW, 365, -1)], NOW, RULES)
    assert (score.years, score.margin) == pytest.approx((1.3, -0.4 / 1.3))


def test_outcomes_are_not_mistaken_for_an_adjustment_even_at_the_ceiling():
    last = Score(0.9, outcomes=0.3)
    assert (last.confidence, stated_adjustment(last, 0.95, 0.25)) == (1, 0)


def test_a_confidence_set_by_hand_is_an_adjustment():
    assert stated_adjustment(Score(0.7), 0.6, 0) == -0.1
