import pytest

from forven_tui.core.text import percent_beside
from forven_tui.effectiveness.wording import concentration, disagreement, explain_lift, explain_proof
from tests.effectiveness.histories import RULES, record, won


@pytest.mark.parametrize(
    ("history", "words"),
    [
        ("WWW", "It has 3 of the 5 trades needed. 2 more wins in a row would prove it."),
        ("LWWWW", "Its bound of 44% is under 45%. 1 more win would prove it."),
        ("WWWWW", "Proven since 2026-01-05."),
        ("WWWWWLL", "Proven since 2026-01-05. Its bound has slipped under 45%: 1 more loss in a row would demote it."),
        (
            "WWWWWLLL",
            "Demoted on 2026-01-08. Its bound of 35% is under 45%. 3 more wins in a row would prove it. "
            "The last 3 trades lost.",
        ),
        (won(30, 100), "30% is under the 55% needed. Proof is 56 more wins in a row away."),
    ],
)
def test_what_proof_lacks(history, words):
    assert explain_proof(record(history), RULES) == words


@pytest.mark.parametrize(
    ("citing", "others", "words"),
    [
        (1, 0, "2 more strategies that cite it and 3 more that do not"),
        (2, 3, "1 more strategy that cites it"),
        (3, 2, "1 more strategy that does not cite it"),
    ],
)
def test_what_lift_lacks(citing, others, words):
    assert explain_lift(record(*"W" * citing, others="L" * others), RULES) == f"Needs trades from {words}."


def test_a_verdict_is_called_an_association():
    for wins in (6, 24):
        assert "association" in explain_lift(record(*[won(wins, 30)] * 9, others=[won(15, 30)] * 9), RULES)


def test_a_record_that_is_mostly_one_strategy_says_so():
    assert concentration(record(won(30, 40))) == "All 40 trades are from one strategy."
    assert concentration(record(won(30, 40), "WL")) == "40 of its 42 trades are from one strategy."
    assert concentration(record(won(30, 40), won(10, 30))) is None


@pytest.mark.parametrize(
    ("citing", "others", "words"),
    [
        ([won(18, 30)] * 9, [won(18, 30)] * 9, "only has to beat 45%, and strategies without it win 60% anyway"),
        ([won(18, 30)] * 20, [won(25, 30)] * 20, "Proven, yet it hurts"),
        ([won(900, 1000), *[won(12, 30)] * 5], [won(14, 30)] * 5, "busiest strategies carry the rate"),
        ([won(18, 30)] * 3, [won(14, 30)] * 3, "counts 90 trades as independent, while lift has only 3 strategies"),
        ([won(15, 30)] * 20, [won(9, 30)] * 20, "50% is under the fixed 55%, but strategies without it win 30%"),
    ],
)
def test_why_the_verdicts_disagree(citing, others, words):
    assert words in disagreement(record(*citing, others=others), RULES)


def test_verdicts_that_agree_need_no_excuse():
    assert disagreement(record(*[won(22, 30)] * 15, others=[won(13, 30)] * 15), RULES) is None
    assert disagreement(record(*[won(13, 30)] * 15, others=[won(13, 30)] * 15), RULES) is None


def test_a_figure_under_its_limit_is_never_rounded_up_to_it():
    assert [percent_beside(each, 0.45) for each in (0.4417, 0.4496, 0.45)] == ["44%", "44.96%", "45%"]
