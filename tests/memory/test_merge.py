import pytest
from hypothesis import given
from hypothesis import strategies as st

from forven_tui.memory.merge import merge_lines


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged", "overlaps"),
    [
        ("a", "a", "b", "b", 0),
        ("a", "b", "a", "b", 0),
        ("a", "b", "b", "b", 0),
        ("", "m", "t", "t m", 0),
        ("a b", "a b m", "a b t", "a b t m", 0),
        ("a b", "a B", "a b t", "a B t", 0),
        ("a b c", "A b c", "a b C", "A b C", 0),
        ("a b c", "a c", "a b c t", "a c t", 0),
        ("a b", "a b s m", "a b s", "a b s m", 0),
        ("a b c", "a M c", "a T c", "a T M c", 1),
        ("a b c", "a M c", "a c", "a M c", 1),
        ("a b c", "a c m", "a c", "a c m", 0),
        ("a b", "", "a b t", "t", 0),
    ],
)
def test_merging(base: str, mine: str, theirs: str, merged: str, overlaps: int) -> None:
    result = merge_lines(*(text.replace(" ", "\n") for text in (base, mine, theirs)))
    assert (result.text.replace("\n", " "), result.overlaps) == (merged, overlaps)


notes = st.lists(st.sampled_from("abcdefg"), max_size=7)


@given(notes, notes, notes)
def test_no_new_line_is_lost_and_none_is_invented(base: list[str], mine: list[str], theirs: list[str]) -> None:
    merged = set(merge_lines(*map("\n".join, (base, mine, theirs))).text.split())
    assert {*mine, *theirs} - set(base) <= merged <= {*mine, *theirs}


@given(*[st.lists(st.sampled_from("abcdefg"), unique=True)] * 3)
def test_a_line_that_both_sides_have_is_kept_once(base: list[str], mine: list[str], theirs: list[str]) -> None:
    merged = merge_lines(*map("\n".join, (base, mine, theirs))).text.split()
    assert all(merged.count(line) == 1 for line in set(mine) & set(theirs))
