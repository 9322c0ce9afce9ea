from datetime import timedelta

import pytest

from forven_tui.learning.confidence import (
    UNSCORED,
    score_votes,
    stated_adjustment,
    vote_weight,
)
from tests.domain.learning.trials import NOW, RULES, yearly

THREE = yearly(1, 1, 1).votes


def test_three_fresh_supporting_votes_give_five_sevenths() -> None:
    assert score_votes(THREE, NOW, RULES).confidence == 0.7143


@pytest.mark.parametrize(("days", "weight"), [(-5, 1), (0, 1), (45, 0.65), (90, 0.3), (900, 0.3)])
def test_a_vote_fades_to_a_floor(days: int, weight: float) -> None:
    assert vote_weight(THREE[0], NOW + timedelta(days=days), RULES) == pytest.approx(weight)


def test_old_evidence_sinks_toward_a_half() -> None:
    assert score_votes(THREE, NOW + timedelta(days=200), RULES).confidence == 0.5918


def test_confidence_stays_within_bounds() -> None:
    assert score_votes(THREE, NOW, RULES, outcomes=0.6).confidence == 1
    assert score_votes(THREE, NOW, RULES, outcomes=-0.9).confidence == 0


def test_outcomes_are_not_mistaken_for_an_adjustment_even_at_the_ceiling() -> None:
    capped = score_votes(THREE, NOW, RULES, outcomes=0.36)
    assert stated_adjustment(capped, stored=0.95, outcomes=0.31) == 0


def test_a_confidence_set_by_hand_or_found_without_votes_is_an_adjustment() -> None:
    assert stated_adjustment(score_votes(THREE, NOW, RULES), stored=0.9, outcomes=0.03) == 0.1557
    assert stated_adjustment(UNSCORED, stored=0.8, outcomes=0) == 0.3
