"""Skills and hypotheses that an operator writes."""

import shutil

import pytest

from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError, UnavailableError
from forven_tui.core.permissions import Actor
from forven_tui.learning.by_hand import NewSkill
from tests.builders import write_hypothesis, write_skill
from tests.learning.feeding import WORKS, feed, files, hypotheses, skill, skill_names, skill_path, yearly


def add_skill(lab, name=WORKS, description="Mine.", **fields):
    return lab.learning.add_skill(NewSkill(name, description, **fields), Actor.USER)


def add_hypothesis(lab, pattern=WORKS, observation="My hunch."):
    return lab.learning.add_hypothesis(pattern, observation, Actor.USER)


def consolidate(lab):
    return lab.consolidation.apply(lab.consolidation.preview(), Actor.USER)


def test_a_skill_is_a_first_version_with_no_evidence_that_forven_can_read(lab, cli, clock):
    text = "Dips: [bought] #1\n--- 'x'"
    words = "--description", text, "--works", "-2% stops", "--fails", "News days"
    assert cli.json("skills", "add", "Regime TREND_UP Café", *words)["name"] == "regime-trend-up-cafe"
    detail = lab.skills.detail("regime-trend-up-cafe")
    written = detail.skill
    assert (written.confidence, written.sample_size, written.last_validated, detail.evidence) == (0.5, 0, None, ())
    assert (written.description, written.type, written.regime) == (text, "regime", "TREND_UP")
    assert (written.what_works, written.what_doesnt_work, detail.row.warning) == (("-2% stops",), ("News days",), None)
    assert [(each.version, "+- News days" in each.diff) for each in detail.history] == [(1, True)]
    clock.advance(days=400)
    assert consolidate(lab).is_empty


@pytest.mark.parametrize("runs_first", [True, False])
@pytest.mark.parametrize("sharpe", [1, -1])
def test_runs_score_a_skill_of_their_pattern_and_leave_its_words(lab, runs_first, sharpe):
    steps = [lambda: add_skill(lab, what_works=("My line",)), lambda: feed(lab, yearly(sharpe, sharpe))]
    for step in reversed(steps) if runs_first else steps:
        step()
    scored = skill(lab)
    assert (scored.description, scored.what_works[0], scored.sample_size) == ("Mine.", "My line", 2)
    assert (scored.confidence - 0.5) * sharpe > 0.05
    assert WORKS not in hypotheses(lab)


def test_a_skill_written_again_after_its_folder_was_deleted_is_scored_afresh(lab):
    feed(lab, yearly(1, 1, 1))
    learned = skill(lab)
    shutil.rmtree(skill_path(lab).parent)
    added = add_skill(lab)
    assert (added.confidence, added.sample_size) == (learned.confidence, 3)


def test_a_hypothesis_starts_with_no_support_and_can_be_shown(lab, cli):
    assert cli.json("hypotheses", "add", "Gaps fill [by noon]", "-3% gaps do")["id"] == "h-001"
    shown = cli.json("hypotheses", "show", "h-001")
    assert (shown["pattern"], shown["count"], shown["backtest_ids"]) == ("Gaps fill [by noon]", 0, [])
    assert "-3% gaps do" in cli("hypotheses", "show", "H-001").stdout
    feed(lab, yearly(1, 1, 1))
    assert hypotheses(lab)["Gaps fill [by noon]"].observation == "-3% gaps do"


def test_runs_count_against_a_hypothesis_and_do_not_remove_it(lab):
    feed(lab, yearly(-1, -1))
    assert "0 of 2 backtests in support" in add_hypothesis(lab, "Indicator RSI 1d").summary
    feed(lab, yearly(-1, first=2002))
    mine = hypotheses(lab)[WORKS]
    assert (mine.count, mine.against, mine.observation) == (0, 3, "My hunch.")


def test_a_name_that_just_misses_a_pattern_is_told_so(lab):
    feed(lab, yearly(1))
    assert add_hypothesis(lab, "indicator-rsi-4h").summary.endswith(f"yet; the lab's nearest pattern is {WORKS}.")


def test_its_words_go_into_the_skill_that_it_becomes(lab):
    add_hypothesis(lab)
    feed(lab, yearly(1, 1, 1))
    assert (skill(lab).description, WORKS in hypotheses(lab)) == ("My hunch.", False)


def test_its_words_go_into_a_skill_that_takes_its_place(lab):
    add_hypothesis(lab)
    feed(lab, yearly(1))
    add_skill(lab)
    assert (skill(lab).description, "My hunch." in skill(lab).what_works) == ("Mine.", True)


def test_one_that_old_runs_support_has_its_full_time(lab, clock):
    feed(lab, yearly(1))
    clock.advance(days=100)
    consolidate(lab)
    add_hypothesis(lab)
    assert (hypotheses(lab)[WORKS].count, consolidate(lab).prune) == (1, ())


@pytest.mark.parametrize("add", [add_skill, add_hypothesis])
@pytest.mark.parametrize(("folder", "archived"), [("My_Edge", False), ("my-edge--2", True)])
def test_a_namesake_is_refused(lab, home, add, folder, archived):
    write_skill(home, folder, archived=archived)
    before = files(lab)
    with pytest.raises(ConflictError, match=f"named {folder}"):
        add(lab, "MY edge")
    assert files(lab) == before


def test_a_second_hypothesis_about_a_pattern_is_refused(lab, home):
    write_hypothesis(home, "h-007", "Gaps Fill")
    with pytest.raises(ConflictError, match="h-007 is about Gaps Fill"):
        add_hypothesis(lab, "gaps-fill")


def test_a_name_is_never_a_path(lab):
    assert [add_skill(lab, name).name for name in ("../../out", "_archived")] == ["out", "archived"]
    assert skill_names(lab) == ["archived", "out"]


@pytest.mark.parametrize(
    "fields",
    [{"name": ".."}, {"name": "均线 1d"}, {"name": "a" * 65}, {"description": " "}, {"type": "x"}, {"regime": "x"}],
)
def test_a_skill_that_will_not_do_writes_nothing(lab, fields):
    with pytest.raises(InvalidInputError):
        add_skill(lab, **fields)
    assert files(lab) == {}


def test_an_agent_adds_neither(lab):
    with pytest.raises(ForbiddenError):
        lab.learning.add_skill(NewSkill("a", "b"), Actor.AGENT)
    with pytest.raises(ForbiddenError):
        lab.learning.add_hypothesis("a", "b", Actor.AGENT)


@pytest.mark.parametrize("add", [add_skill, add_hypothesis])
def test_a_forven_home_takes_neither(attached, add):
    with pytest.raises(UnavailableError, match="This is a Forven home"):
        add(attached)
