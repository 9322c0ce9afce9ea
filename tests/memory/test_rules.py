import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from forven_tui.core.errors import InvalidInputError, NotFoundError
from forven_tui.memory import rules as memory
from forven_tui.memory.rules import BrainMemoryTooLargeError, MemoryChange, MemoryNote


def test_the_cap_counts_code_points() -> None:
    note = MemoryNote(body="old")
    memory.check_fits("🚀" * 2000, note)
    with pytest.raises(BrainMemoryTooLargeError, match="1 over") as raised:
        memory.check_fits("🚀" * 2001, note)
    error = raised.value
    assert (error.current_len, error.attempted_len, error.cap) == (3, 2001, 2000)


def test_adding_joins_with_one_line_end() -> None:
    assert memory.with_line("", "a") == "a"
    assert memory.with_line("a", "b") == "a\nb"
    with pytest.raises(InvalidInputError, match="nothing to add"):
        memory.with_line("a", " \n")


def test_removing_takes_only_the_first_exact_match() -> None:
    assert memory.without_first("rsi, RSI, rsi", "rsi") == ", RSI, rsi"
    with pytest.raises(NotFoundError):
        memory.without_first("rsi", "r.i")
    with pytest.raises(InvalidInputError):
        memory.without_first("rsi", "")


def test_text_is_kept_with_one_kind_of_line_end() -> None:
    assert memory.clean_text("\ufeffa\r\nb\rc\n") == "a\nb\nc\n"


@pytest.mark.parametrize("text", ["half \ud83d", "a\0b"])
def test_text_that_cannot_be_stored_is_refused(text: str) -> None:
    with pytest.raises(InvalidInputError):
        memory.clean_text(text)


@given(st.lists(st.sampled_from(["`", "```", "~~~", "\n", " ", "# Skills", "</x>"])).map("".join))
def test_no_text_escapes_the_fence(body: str) -> None:
    [block] = MarkdownIt().parse(memory.fenced(body))
    assert (block.type, block.info) == ("fence", "brain-memory")
    assert block.content.removesuffix("\n") == body


def test_the_hash_follows_the_text() -> None:
    assert memory.fence_hash("a") == memory.fence_hash("a") != memory.fence_hash("a ")


def change(kind: str, before: str, after: str, *, cut: bool = False) -> MemoryChange:
    return MemoryChange(
        id=1,
        mutation_type=kind,
        mutated_at=None,
        mutated_by="brain",
        before=before[:200] if cut else before,
        after=after[:200] if cut else after,
        before_is_whole=not cut or len(before) < 200,
        after_is_whole=not cut or len(after) < 200,
    )


def test_the_gist_is_the_line_that_changed() -> None:
    assert change("add", "a", "a\nb").gist == "b"
    assert change("remove", "a\nbig deal", "a\nbig").gist == "big deal"
    assert change("replace", "a\nb", "a\nc").gist == "c"
    assert change("replace", "a\nb", "a").gist == "b"


def test_the_cut_of_an_excerpt_is_never_shown_as_an_edit() -> None:
    first, second, third = "a" * 90, "b" * 60, "c" * 150
    long, short = f"{first}\n{second}\n{third}", f"{first}\n{third}"
    assert change("add", long, long + "\nnew", cut=True).gist == ""
    for edit in (change("remove", long, short, cut=True), change("replace", short, long, cut=True)):
        before, after = edit.comparable()
        assert set(before.split("\n")) ^ set(after.split("\n")) == {second}
