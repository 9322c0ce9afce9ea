import pytest

from forven_tui.core.errors import InvalidInputError
from forven_tui.lessons.rules import LessonContent, parse_confidence, parse_decisions


def test_content_is_tidied() -> None:
    content = LessonContent(" chop ", "wait\r\nmore\n", 0.5, (3, 1, 3)).checked()
    assert content == LessonContent("chop", "wait\nmore", 0.5, (3, 1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LessonContent(" ", "b"), "situation is empty"),
        (LessonContent("a", ""), "text is empty"),
        (LessonContent("a" * 1001, "b"), "limit is 1000"),
        (LessonContent("a", "b", float("nan")), "from 0 to 1"),
        (LessonContent("a", "b", 1.01), "from 0 to 1"),
        (LessonContent("a", "b", 0.5, (2**63,)), "whole number"),
    ],
)
def test_bad_content_is_refused_with_its_cause(content: LessonContent, cause: str) -> None:
    with pytest.raises(InvalidInputError, match=cause):
        content.checked()


def test_strengthening_closes_part_of_the_gap() -> None:
    stronger = LessonContent("a", "b", 0.5, (1,)).strengthened((1, 2), step=0.2)
    assert stronger == LessonContent("a", "b", 0.6, (1, 2))


@pytest.mark.parametrize("text", ["0.7", " .7", "0,7", "70%", "70 %"])
def test_confidence_as_people_write_it(text: str) -> None:
    assert parse_confidence(text) == 0.7


@pytest.mark.parametrize("text", ["", "70", "nan", "-0.1", "high"])
def test_confidence_that_is_not_one(text: str) -> None:
    with pytest.raises(InvalidInputError):
        parse_confidence(text)


def test_decisions_as_people_write_them() -> None:
    assert parse_decisions("12, #15;20 ") == (12, 15, 20)
    assert parse_decisions("") == ()
    with pytest.raises(InvalidInputError, match="S0012"):
        parse_decisions("1 S0012")
