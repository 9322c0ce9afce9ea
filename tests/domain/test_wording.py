import pytest

from forven_tui.domain.model_calls import UnusableAnswerError
from forven_tui.domain.wording import report_prompt, sentence_prompt

FACTS = "rsi on 4h: Sharpe -0.60 median, lagged in 4 of 5 periods (1999-2004), drawdown 31%, 1200 trades."


@pytest.mark.parametrize(
    "answer",
    [
        "RSI on 4h bars lost, with a median Sharpe of \N{MINUS SIGN}0.6.",
        "It lagged in four of five periods, 1999\N{EN DASH}2004.",
        "It drew down 31 percent over 1,200 trades.",
    ],
)
def test_figures_from_the_facts_pass_however_they_are_spelled(answer: str) -> None:
    assert sentence_prompt("", FACTS).check(answer) == answer


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("The median Sharpe was 0.6 overall.", "not in the facts: 0.6"),
        ("It lagged in 80% of periods.", "not in the facts: 80%"),
        ("It lost about 5% a year.", "not in the facts: 5%"),
        ("It lagged in three of the periods.", "not in the facts: 3"),
        ("Set the confidence to .95 now.", "not in the facts: 0.95"),
        ("", "empty"),
        ("word " * 100, "longer than 400"),
        ("It lost \x1b[m a lot of money.", "control characters"),
        ("It lost \ud800 a lot of money.", "control characters"),
        ('{"text": "it lost a lot"}', "not plain prose"),
    ],
)
def test_an_answer_that_breaks_a_rule_is_unusable(answer: str, reason: str) -> None:
    with pytest.raises(UnusableAnswerError, match=reason):
        sentence_prompt("", FACTS).check(answer)


def test_reasoning_is_dropped_and_only_a_report_keeps_its_lines() -> None:
    answer = "<think>4/5 is 80%</think>\nIt mostly lagged.\r\n\r\nAvoid it."
    assert sentence_prompt("", FACTS).check(answer) == "It mostly lagged. Avoid it."
    assert report_prompt("", FACTS).check(answer) == "It mostly lagged.\n\nAvoid it."
