import pytest

from forven_tui.llm.calls import UnusableAnswerError
from forven_tui.llm.prompts import takeaway_prompt, task_prompt
from forven_tui.skills.rules import Skill
from forven_tui.tasks.rules import Task

SKILL = Skill("indicator-rsi-4h", "RSI worked on 4h in 3 of 3 periods.")


def task(kind):
    facts = "S00012 failed: Sharpe -0.40, must be at least 0.3; drawdown 35% over 1,200 trades from 2019-2021."
    return Task(id=1, display_id="T00001", type=kind, status="running", role="", title="Why?", description=facts)


@pytest.mark.parametrize(
    "answer",
    [
        "Start from RSI on 4h bars.",
        '  "Start from RSI on 4h bars."\n',
        "- Start from  RSI on 4h bars.",
        "<think>3 of 3\nperiods</think>\nStart from RSI on 4h bars.",
        "3 of 3\nperiods</think>\nStart from RSI on 4h bars.",
    ],
)
def test_a_line_is_tidied(answer):
    assert takeaway_prompt(SKILL).check(answer) == "Start from RSI on 4h bars."


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("", "empty"),
        ("Sure!", "empty"),
        ("It worked in 3 periods.", "figure"),
        ("Its confidence should be .99 now.", "figure"),
        ("Use RSI often.\n## What Works\n- all", "one line"),
        ("Use RSI " * 50, "one line"),
        ("See https://example.test for more of it.", "link"),
        ("Use RSI on \x1b[2J slow bars.", "control"),
        ("Use RSI on \ud800 slow bars.", "control"),
    ],
)
def test_a_line_that_breaks_a_rule_is_unusable(answer, why):
    with pytest.raises(UnusableAnswerError, match=why):
        takeaway_prompt(SKILL).check(answer)


def test_a_post_mortem_may_quote_the_facts():
    answer = "1. S00012 had a Sharpe of −0.4 against 0.30.\n2. It fell 35% in 1200 trades, 2019 to 2021."
    assert task_prompt(task("post_mortem"), None, ()).check(answer) == answer


@pytest.mark.parametrize("figure", ["0.4", "-0.3", "36%", "1.2"])
def test_a_post_mortem_may_not_invent_a_figure_or_flip_a_sign(figure):
    answer = f"Its figure was {figure} in the end."
    with pytest.raises(UnusableAnswerError, match="not among the facts"):
        task_prompt(task("post_mortem"), None, ()).check(answer)
    assert task_prompt(task("research"), None, ()).check(answer) == answer
