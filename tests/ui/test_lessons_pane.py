import pytest

from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.lessons.rules import LessonContent
from tests.pipeline.bench import Bench

REVERSION = LessonContent("mean-reversion on BTC/USDT", "It doesn't pay above ratio:2. Stand aside.", 0.9)
CHOP = LessonContent("day trading in chop", "Widen stops.\nLosing streaks cluster.", 0.6)


@pytest.fixture
def taught(lab, clock):
    for content in (REVERSION, CHOP, LessonContent("[bold]震荡 \x1b[2J", "close[i] [/USDT] 🚀", 0.3, (404,))):
        lab.lessons.add(content, Actor.USER)
        clock.advance(days=1)
    return lab


@pytest.fixture
def ui(dashboard, taught):
    return dashboard(taught, "lessons")


def listed(ui):
    return [entry.key for entry in ui.pane.rows.entries]


def test_the_most_confident_come_first(dashboard, taught, size):
    ui = dashboard(taught, "lessons", size=size)
    assert listed(ui) == [1, 2, 3]
    assert "0.90 in the agents' context" in ui.words
    ui.snapshot()


def test_empty(dashboard, lab, size):
    ui = dashboard(lab, "lessons", size=size)
    assert "Press + to add one." in ui.words
    ui.snapshot()


def test_stored_text_stays_text(ui):
    assert "close[i] [/USDT] 🚀" in ui.press("G").text
    assert "404 not in the brain's ledger" in ui.words
    assert "[bold]震荡" in ui.press("e").words
    assert "\x1b" not in ui.text


def test_the_list_follows_each_key_of_a_search(ui):
    assert listed(ui.press("/").type("st")) == [1, 2]
    assert listed(ui.type("o")) == [2]
    ui.snapshot()
    assert listed(ui.press("escape")) == [1, 2, 3]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("btc/usdt doesn't", [1]),
        ("ratio:2", [1]),
        ('"losing str', [2]),
        ("lose conf<0.7", [2]),
        ("AND *(", []),
        ("荡", [3]),
    ],
)
def test_a_search_takes_any_text(ui, typed, found):
    ui.press("/").type(f"{typed}\n")
    assert (listed(ui), ui.remark, ui.is_typing) == (found, "", False)


def test_adding_selects_the_new_lesson_and_can_be_undone(dashboard, taught, size):
    ui = dashboard(taught, "lessons", size=size).press("+").type("thin books\nHalve the size.\nOr wait.")
    ui.snapshot().press("tab").type("7, 9\n").press("ctrl+u").type("70%\n")
    assert ui.selected.content == LessonContent("thin books", "Halve the size.\nOr wait.", 0.7, (7, 9))
    assert taught.drafts.names() == []
    assert listed(ui.press("u j")) == [1, 2, 3]


def test_a_bad_field_keeps_the_form_and_what_was_typed(ui, lab):
    ui.press("+").type("a\nb").press("tab tab").type("x\n")
    assert "Confidence must be from 0 to 1" in ui.words
    ui.snapshot().press("backspace enter")
    assert lab.lessons.get(4).content == LessonContent("a", "b")


def test_an_edit_can_be_undone(ui, lab):
    ui.press("j e").type("py markets").press("ctrl+s")
    assert lab.lessons.get(2).situation_pattern == "day trading in choppy markets"
    ui.press("u")
    assert lab.lessons.get(2).content == CHOP


def test_an_edit_keeps_what_a_post_mortem_added_meanwhile(ui, lab):
    ui.press("j e tab").type(" Always.")
    lab.lessons.write_or_strengthen(LessonContent(CHOP.situation_pattern, "-", evidence_decisions=(5,)), Actor.BRAIN)
    ui.changed().press("ctrl+s")
    assert lab.lessons.get(2).content == LessonContent(
        CHOP.situation_pattern, f"{CHOP.lesson_text} Always.", 0.68, (5,)
    )


def test_the_same_field_changed_meanwhile_is_shown_before_it_is_replaced(ui, lab):
    ui.press("e").type(" only")
    lab.lessons.edit(1, LessonContent("reworded", REVERSION.lesson_text, 0.9), Actor.API)
    assert 'the situation was changed by api to "reworded"' in ui.press("ctrl+s").words
    assert lab.lessons.get(1).situation_pattern == "reworded"
    ui.press("ctrl+s")
    assert lab.lessons.get(1).situation_pattern == "mean-reversion on BTC/USDT only"


def test_a_form_that_was_cut_off_comes_back_until_it_is_given_up(ui, lab, dashboard):
    ui.press("+").type("funding\nBe flat")
    later = dashboard(lab, "lessons").press("+")
    assert (later.dialog.values["situation"], later.dialog.values["lesson"]) == ("funding", "Be flat")
    assert "Press esc again" in later.press("escape").words
    assert later.burst("escape +").dialog.values["lesson"] == ""
    assert lab.drafts.names() == []


def test_a_deletion_is_undone_at_once_or_from_the_deleted_list(ui, lab):
    assert ui.press("x").remark == "Deleted lesson 1."
    assert lab.lessons.listing.count() == 2
    assert "no longer in the list" in ui.press("x").remark
    ui.press("u j x t")
    assert listed(ui) == [2]
    ui.snapshot().press("u")
    assert lab.lessons.listing.count() == 3


def test_a_post_mortems_lesson_leads_to_its_decisions(dashboard, home, clock):
    bench = Bench(home, clock)
    for _ in range(2):
        bench.died_in_gauntlet()
    with bench.lab as lab:
        [lesson] = lab.lessons.listing.rows(Query())
        ui = dashboard(lab, "lessons").snapshot().press("o")
        assert (ui.pane.rows.view.name, sorted(listed(ui))) == ("decisions", list(lesson.evidence_decisions))
        assert ui.press("escape").selected == lesson


def test_a_lesson_without_decisions_says_so(ui):
    assert ui.press("o").remark == "This lesson leads to no decisions."
