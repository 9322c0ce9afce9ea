"""What a person did, and what outcomes did, survives new evidence."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forven_tui.core.errors import ConflictError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import create_lab
from tests.builders import write_hypothesis, write_skill
from tests.conftest import FrozenClock
from tests.learning.feeding import (
    WORKS,
    edit,
    feed,
    files,
    hypotheses,
    outcome,
    run,
    set_confidence,
    skill,
    skill_names,
    skill_path,
    yearly,
)

#: The evidence of that many fresh years at a Sharpe ratio of 1.
THREE_YEARS, FOUR_YEARS, FIVE_YEARS = 0.6558, 0.6814, 0.701


def amounts(lab):
    return [line.amount for line in lab.learning.explain(skill(lab)) if line.amount is not None]


def hypothesis_path(lab, hypothesis_id="h-001"):
    return lab.store.skills_folder / "_hypotheses" / f"{hypothesis_id}.json"


def test_outcomes_and_a_confidence_set_by_hand_outlast_new_evidence(lab):
    feed(lab, yearly(1, 1, 1))
    outcome(lab, -0.05)
    set_confidence(lab, 0.6)
    assert amounts(lab) == [THREE_YEARS, -0.05, -0.0058]
    feed(lab, yearly(1, first=2003))
    assert (skill(lab).confidence, amounts(lab)) == (0.6256, [FOUR_YEARS, -0.05, -0.0058])


def test_a_skill_that_came_with_the_lab_keeps_its_text_samples_and_evidence(lab):
    write_skill(lab.home, WORKS, 0.6, sample_size=5, evidence=[{"strategy_id": "S9"}])
    assert amounts(lab) == [0.5, 0.1]
    feed(lab, yearly(0.1))
    found = skill(lab)
    assert (found.confidence, found.sample_size, found.contested) == (0.6073, 6, True)
    assert (found.description, found.what_works) == (f"What {WORKS} teaches.", ("Waiting for the bar to close",))
    assert [entry["strategy_id"] for entry in lab.skills.detail(WORKS).evidence] == ["S9", "RsiDip"]


def test_a_persons_words_stay_while_the_figures_move(lab):
    feed(lab, yearly(1, 1, 1))
    edit(skill_path(lab), "## What Works\n", "My own prose.\n\n## What Works\n- Wait for the close\n")
    feed(lab, yearly(2, first=2003))
    assert "My own prose." in skill_path(lab).read_text()
    assert skill(lab).what_works == (
        "Wait for the close",
        "RSI held on 1d in 2000 to 2003. Median of 4 supporting runs of RsiDip: Sharpe 1.00",
    )


def test_an_observation_that_a_person_reworded_becomes_the_description(lab):
    feed(lab, yearly(1))
    edit(hypothesis_path(lab), '"observation": ".*"', '"observation": "Dips get bought."')
    feed(lab, yearly(1, 1, 1, first=2001))
    feed(lab, yearly(1, first=2004))
    assert skill(lab).description == "Dips get bought."


def test_an_unreadable_skill_is_left_alone_and_catches_up_when_mended(lab):
    feed(lab, yearly(1, 1, 1))
    good = skill_path(lab).read_text()
    skill_path(lab).write_text("---\nbroken: [\n---\n")
    report = feed(lab, yearly(1, first=2003) + yearly(1, 1, 1, strategy="Macd"))
    assert (report.names("held"), report.names("promoted")) == ([WORKS], ["indicator-macd-1d"])
    assert skill_path(lab).read_text() == "---\nbroken: [\n---\n"
    assert not lab.learning.learn()
    skill_path(lab).write_text(good)
    lab.learning.learn()
    assert skill(lab).periods == 4


def test_an_unreadable_hypothesis_is_not_opened_twice(lab):
    feed(lab, yearly(1))
    good = hypothesis_path(lab).read_text()
    hypothesis_path(lab).write_text("{")
    assert feed(lab, yearly(1, first=2001)).names("held") == [WORKS]
    hypothesis_path(lab).write_text(good)
    lab.learning.learn()
    assert [(each.id, each.count) for each in hypotheses(lab).values()] == [("h-001", 2)]


def test_a_dismissed_hypothesis_returns_only_on_a_new_supporting_period(lab):
    feed(lab, yearly(1, 1))
    lab.hypotheses.dismiss(hypotheses(lab)[WORKS], Actor.USER)
    assert (lab.learning.decision(1).counted, lab.learning.decision(1).sides) == (False, ())
    lab.runs.set_excluded([1, 2], True, Actor.USER)
    lab.judge_runs()
    lab.runs.set_excluded([1, 2], False, Actor.USER)
    lab.judge_runs()
    feed(lab, [run(1.1, 2000), run(0.2, 2002), run(0.2, 2003)])
    assert hypotheses(lab) == {}
    feed(lab, yearly(1, first=2004))
    assert (hypotheses(lab)[WORKS].id, hypotheses(lab)[WORKS].count) == ("h-002", 4)


def test_an_archived_skill_returns_only_on_new_evidence_and_with_its_past(lab):
    feed(lab, yearly(1, 1, 1))
    outcome(lab, -0.05)
    lab.skills.archive(WORKS, Actor.USER)
    feed(lab, [run(2, 2001)])
    assert (skill_names(lab), hypotheses(lab)) == ([], {})
    feed(lab, yearly(1, first=2003))
    assert (skill(lab).confidence, skill(lab).sample_size) == (0.6521, 5)
    assert list(lab.skills.archived.rows()) == []


def test_a_restored_skill_catches_up(lab):
    feed(lab, yearly(1, 1, 1))
    lab.skills.archive(WORKS, Actor.USER)
    feed(lab, yearly(0.1, 0.1, first=2003))
    lab.skills.restore(WORKS, Actor.USER)
    lab.learning.learn()
    assert (skill(lab).periods, skill(lab).contested) == (5, True)


def test_a_deleted_skill_stays_deleted_until_there_is_new_evidence(lab):
    feed(lab, yearly(1, 1, 1))
    shutil.rmtree(skill_path(lab).parent)
    feed(lab, [run(2, 2001)])
    assert skill_names(lab) == []
    feed(lab, yearly(1, first=2003))
    assert (skill(lab).confidence, skill(lab).sample_size, len(skill(lab).what_works)) == (0.7021, 5, 1)


def test_an_early_promotion_says_so_and_goes_on_learning(lab):
    feed(lab, yearly(1))
    assert lab.hypotheses.promote(hypotheses(lab)[WORKS], Actor.UI) == WORKS
    (first,) = lab.skills.history(WORKS)
    assert (
        first.change_summary
        == "Promoted early by the operator from h-001: 1 of 1 backtest in support, over 1 year, at strength 1.00."
    )
    assert (first.created_by, skill(lab).confidence, hypotheses(lab)) == ("ui", 0.5726, {})
    assert lab.learning.decision(1).decision == "update_skill"
    feed(lab, yearly(1, first=2001))
    assert skill(lab).confidence == 0.6213


def test_a_decision_on_a_hypothesis_that_has_changed_is_refused(lab):
    feed(lab, yearly(1))
    seen = hypotheses(lab)[WORKS]
    feed(lab, yearly(1, first=2001))
    for decide in (lab.hypotheses.promote, lab.hypotheses.dismiss):
        with pytest.raises(ConflictError, match="changed after you read it"):
            decide(seen, Actor.USER)
    feed(lab, yearly(1, first=2002))
    with pytest.raises(NotFoundError, match="h-001 is gone"):
        lab.hypotheses.dismiss(seen, Actor.USER)


@pytest.mark.parametrize(("pattern", "kind"), [("Failure: EMA 5m", "failure"), ("weekend gap", "regime")])
def test_a_hypothesis_written_elsewhere_is_promoted_by_its_pattern(lab, pattern, kind):
    write_hypothesis(lab.home, "h-007", pattern, 2)
    promoted = skill(lab, lab.hypotheses.promote(hypotheses(lab)[pattern], Actor.USER))
    assert (promoted.type, promoted.confidence, promoted.sample_size) == (kind, 0.5, 2)
    assert (promoted.what_doesnt_work if kind == "failure" else promoted.what_works) == (f"Seen: {pattern}.",)
    feed(lab, yearly(1))
    assert [each.id for each in hypotheses(lab).values()] == ["h-008"]


def test_a_promotion_onto_a_skill_merges_into_it(lab):
    write_skill(lab.home, "gap", 0.8, sample_size=5, evidence=[{"backtest_id": "B1"}])
    write_hypothesis(lab.home, "h-001", "gap", 3)
    lab.hypotheses.promote(hypotheses(lab)["gap"], Actor.USER)
    merged = skill(lab, "gap")
    assert (merged.confidence, merged.sample_size, merged.description) == (0.8, 7, "What gap teaches.")
    assert [entry["backtest_id"] for entry in lab.skills.detail("gap").evidence] == ["B1", "B2", "B3"]


def test_a_promotion_that_cannot_be_made_changes_nothing(lab):
    feed(lab, yearly(1))
    write_hypothesis(lab.home, "h-002", "???")
    write_skill(lab.home, WORKS).write_text("---\nbroken: [\n---\n")
    seen, before = hypotheses(lab), files(lab)
    for pattern, cause in ((WORKS, "cannot be read"), ("???", "no letter or digit")):
        with pytest.raises(ConflictError, match=cause):
            lab.hypotheses.promote(seen[pattern], Actor.USER)
    assert files(lab) == before


STEPS = st.one_of(
    st.tuples(st.just("run"), st.sampled_from([1.0, 0.1])),
    st.tuples(st.just("outcome"), st.sampled_from([0.03, -0.05, 0.4, -0.6])),
    st.tuples(st.just("by hand"), st.sampled_from([0.0, 0.42, 1.0])),
    st.tuples(st.just("age"), st.sampled_from([3, 60])),
)


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=3, max_size=8))
def test_the_explanation_always_adds_up(tmp_path_factory, steps):
    clock = FrozenClock()
    with create_lab(tmp_path_factory.mktemp("lab"), clock=clock) as lab:
        feed(lab, yearly(1, 1, 1))
        for number, (kind, value) in enumerate(steps):
            if kind == "run":
                feed(lab, [run(value, 2003 + number)])
            elif kind == "outcome":
                outcome(lab, value, f"S{number}")
            elif kind == "by hand":
                set_confidence(lab, value)
            else:
                clock.advance(days=value)
                lab.consolidation.apply(lab.consolidation.preview(), Actor.USER)
            assert sum(amounts(lab)) == pytest.approx(skill(lab).confidence)


@pytest.mark.parametrize(
    ("stated", "days", "years", "expected"),
    [
        (None, 0, (0, 1, 2), (THREE_YEARS, 3)),
        (0.567, 200, (0, 1, 2), (THREE_YEARS, 3)),
        (THREE_YEARS + 0.1, 0, (0, 1, 2), (THREE_YEARS + 0.1, 3)),
        (None, 0, (0,), (0.5726, 1)),
        (None, 0, (3,), (0.5724 + THREE_YEARS - 0.5, 4)),
    ],
    ids=["as it was", "re-aged", "set by hand", "some of its runs", "other periods"],
)
def test_a_skill_copied_to_another_lab_does_not_count_its_runs_twice(lab, clock, stated, days, years, expected):
    runs = yearly(1, 1, 1, 1)
    feed(lab, runs[:3])
    if stated:
        set_confidence(lab, stated)
    clock.advance(days=days)
    with create_lab(lab.home.with_name("other"), clock=clock) as other:
        shutil.copytree(skill_path(lab).parent, skill_path(other).parent)
        feed(other, [runs[year] for year in years])
        assert (skill(other).confidence, skill(other).sample_size) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("noticed_by", ["the index", "learning", "the dashboard's editor"])
def test_saving_an_old_copy_keeps_the_edit_and_all_that_was_learned_since(lab, noticed_by):
    feed(lab, yearly(1, 1, 1))
    old = skill_path(lab).read_text().replace("## What Works\n", "My own prose.\n\n## What Works\n- Wait\n")
    outcome(lab, -0.05)
    feed(lab, yearly(1, first=2003))
    before = skill(lab)
    for _ in range(2):
        if noticed_by == "the dashboard's editor":
            lab.skills.save_text(WORKS, old, lab.skills.row(WORKS).revision, Actor.UI)
        else:
            skill_path(lab).write_text(old)
        if noticed_by == "the index":
            assert (skill(lab).sample_size, skill_path(lab).read_text()) == (3, old)
        elif noticed_by != "learning":
            found = skill(lab)
            assert (found.confidence, found.sample_size, found.periods) == (0.6314, 4, 4)
            assert (found.description, found.what_works) == (before.description, ("Wait", *before.what_works))
    feed(lab, yearly(1, first=2004))
    assert (amounts(lab), skill(lab).sample_size, len(skill(lab).what_works)) == ([FIVE_YEARS, -0.05], 5, 2)
    assert "My own prose." in skill_path(lab).read_text()


def test_a_confidence_changed_in_an_old_copy_is_set_by_hand(lab):
    feed(lab, yearly(1, 1, 1))
    old = skill_path(lab).read_text()
    feed(lab, yearly(1, first=2003))
    skill_path(lab).write_text(old)
    set_confidence(lab, 0.4)
    outcome(lab, 0.03)
    assert (skill(lab).confidence, skill(lab).sample_size) == (0.43, 4)


def test_a_confidence_set_by_hand_before_the_copy_grew_old_erases_no_outcome(lab):
    feed(lab, yearly(1, 1, 1))
    set_confidence(lab, 0.6)
    old = skill_path(lab).read_text()
    outcome(lab, -0.05)
    skill_path(lab).write_text(old + "\nMore.\n")
    outcome(lab, 0.03, "S2")
    assert skill(lab).confidence == 0.58


def test_a_hand_written_hypothesis_keeps_backtests_that_are_numbers(lab):
    write_hypothesis(lab.home, "h-001", WORKS, 0)
    edit(hypothesis_path(lab), r'"backtest_ids": \[\]', '"backtest_ids": [4711, "2", "B1"]')
    feed(lab, yearly(1))
    assert hypotheses(lab)[WORKS].backtest_ids == ("4711", "2", "B1", "1")
    feed(lab, yearly(1, first=2001))
    lab.runs.set_excluded([1], True, Actor.USER)
    lab.judge_runs()
    assert hypotheses(lab)[WORKS].backtest_ids == ("4711", "B1", "2")
    feed(lab, yearly(1, 1, first=2002))
    named = [entry["backtest_id"] for entry in lab.skills.detail(WORKS).evidence if "backtest_id" in entry]
    assert (named, skill(lab).sample_size) == (["4711", "B1"], 5)


def test_the_run_numbers_in_a_hypothesis_from_another_lab_are_not_samples_here(lab, clock):
    feed(lab, yearly(1, 1, 1, strategy="Macd") + yearly(1, 1))
    with create_lab(lab.home.with_name("other"), clock=clock) as other:
        shutil.copytree(hypothesis_path(lab).parent, hypothesis_path(other).parent, dirs_exist_ok=True)
        feed(other, yearly(1, 1, 1))
        assert skill(other).sample_size == 3
