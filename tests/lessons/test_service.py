import pytest
from hypothesis import given
from hypothesis import strategies as st

from forven_tui.core.errors import ConflictError, NotFoundError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.lessons.rules import LessonContent

TEXTS = {
    "reversion": ("mean-reversion on BTC/USDT", "It doesn't pay above 1.5 ATR; the strategy loses AND churns.", 0.9),
    "chinese": ("震荡行情", "不要追高，设置止损", 0.8),
    "mixed": ("Café hours 🚀", 'ストップロスを広げる, 손절매를 지켜라, "quoted" 100%', 0.7),
    "plain": ("daytrading in chop", "Widen stops. Losing streaks cluster.", 0.6),
}


@pytest.fixture
def names(lab):
    return {lab.lessons.add(LessonContent(*parts), Actor.USER).id: name for name, parts in TEXTS.items()}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("mean-reversion", "reversion"),
        ("MEAN reversion", "reversion"),
        ("btc/usdt", "reversion"),
        ("doesn't", "reversion"),
        ("doesn\u2019t", "reversion"),
        ("1.5", "reversion"),
        ("AND", "reversion"),
        ("strategies", "reversion"),
        ("lose", "reversion plain"),
        ("losi", "plain"),
        ("day", "plain"),
        ("stop - chop", "plain"),
        ("止损", "chinese"),
        ("追", "chinese"),
        ("损止", ""),
        ("ロス", "mixed"),
        ("손절매", "mixed"),
        ("cafe", "mixed"),
        ("CAFE\u0301", "mixed"),
        ("🚀", "mixed"),
        ("%", "mixed"),
        ('"', "mixed"),
        ("chop btc", ""),
        ("chop OR btc", ""),
        ("words:chop", ""),
        ("*", ""),
        ("", ""),
    ],
)
def test_search(lab, names, words, expected):
    assert [names[lesson.id] for lesson in lab.lessons.search(words)] == expected.split()


def test_every_stage_of_typing_keeps_the_lesson_in_view(lab, names):
    for lesson in lab.lessons.strongest(10):
        for end in range(1, len(lesson.lesson_text) + 1):
            assert lesson in lab.lessons.search(lesson.lesson_text[:end])


def test_any_text_can_be_searched_for(lab, names):
    @given(st.text(st.characters() | st.sampled_from("\"'*^:()-+{}\0\ud800 ")))
    def search(words):
        assert {lesson.id for lesson in lab.lessons.search(words)} <= names.keys()

    search()
    assert lab.lessons.search(" ".join(map(str, range(5000)))) == []


def test_the_listing_searches_and_filters(lab, names):
    lab.lessons.add(LessonContent("chop again", "Stand aside.", 0.2, (7, 12)), Actor.BRAIN)

    def found(text):
        return [lesson.id for lesson in lab.lessons.listing.rows(Query(text))]

    assert found("cho") == [4, 5]
    assert found("chop -widen") == found("conf<0.5") == found("by:brain") == found("decision:12") == [5]
    assert found("evidence>1") == [5]
    assert found("decision:1") == []


def test_an_edit_is_indexed_and_can_be_undone_and_redone(lab):
    first = lab.lessons.add(LessonContent("chop", "widen stops"), Actor.USER)
    edited = lab.lessons.edit(first.id, LessonContent("chop", "stand aside", 0.8), Actor.UI, first.revision)
    assert (lab.lessons.search("widen"), lab.lessons.search("aside")) == ([], [edited])
    undone = lab.lessons.undo(first.id, Actor.UI, edited.revision)
    assert undone.content == first.content
    assert lab.lessons.search("widen") == [undone]
    assert lab.lessons.undo(first.id, Actor.UI).content == edited.content


def test_a_deleted_lesson_is_out_of_sight_until_undone(lab):
    lesson = lab.lessons.add(LessonContent("chop", "widen stops"), Actor.USER)
    lab.lessons.delete(lesson.id, Actor.USER)
    assert lab.lessons.search("chop") == lab.lessons.strongest(5) == []
    assert lab.lessons.deleted.count() == 1
    with pytest.raises(NotFoundError, match="lessons undo 1"):
        lab.lessons.get(lesson.id)
    assert lab.lessons.undo(lesson.id, Actor.USER) == lab.lessons.search("chop")[0]


def test_a_write_from_an_old_revision_is_refused(lab):
    seen = lab.lessons.add(LessonContent("chop", "widen stops"), Actor.USER)
    current = lab.lessons.write_or_strengthen(LessonContent("chop", "other words", 0.5, (3,)), Actor.BRAIN)
    with pytest.raises(ConflictError, match="changed by brain"):
        lab.lessons.edit(seen.id, LessonContent("chop", "mine"), Actor.UI, seen.revision)
    with pytest.raises(ConflictError):
        lab.lessons.delete(seen.id, Actor.UI, seen.revision)
    with pytest.raises(ConflictError, match="nothing to undo"):
        lab.lessons.undo(seen.id, Actor.UI)
    assert lab.lessons.get(seen.id) == current


def test_a_post_mortem_strengthens_once_for_each_decision(lab, clock):
    def post_mortem(pattern, decision):
        return lab.lessons.write_or_strengthen(
            LessonContent(pattern, f"Seen {decision}", 0.5, (decision,)), Actor.BRAIN
        )

    post_mortem("RSI that overfits", 1)
    stronger = post_mortem("rsi  that overfits", 2)
    assert stronger.content == LessonContent("RSI that overfits", "Seen 1", 0.6, (1, 2))
    assert stronger.last_validated_at == clock.now
    assert post_mortem("rsi that overfits", 2) == stronger

    lab.lessons.delete(stronger.id, Actor.UI)
    post_mortem("rsi that overfits", 2)
    assert lab.lessons.listing.count() == 0
    assert post_mortem("rsi that overfits", 3).id != stronger.id


@pytest.mark.parametrize("lesson_id", [0, 9, 10**30])
def test_an_unknown_id(lab, lesson_id):
    with pytest.raises(NotFoundError):
        lab.lessons.delete(lesson_id, Actor.USER)
