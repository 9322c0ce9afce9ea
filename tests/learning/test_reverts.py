"""A SKILL.md that is put back to an earlier version, as by `git revert`."""

import pytest

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import create_lab, open_lab
from tests.learning.feeding import WORKS, edit, feed, files, outcome, set_confidence, skill, skill_path, yearly

RUNS = yearly(1, 1, 1, -0.5, 2)


def put_back(lab, old):
    for name, content in old.items():
        (lab.store.skills_folder / name).write_bytes(content)
    lab.skills.refresh()


def counted(lab):
    found = skill(lab)
    lines = (found.description, sorted(found.what_works), sorted(found.what_doesnt_work))
    return found.confidence, found.sample_size, found.periods, lines, len(lab.skills.detail(WORKS).evidence)


def counted_anew(lab, runs):
    with create_lab(lab.home.with_name("other"), clock=lab.clock) as other:
        feed(other, runs)
        return counted(other)


@pytest.fixture
def versions(lab):
    """The files after three runs and after four. The first are put back."""
    feed(lab, RUNS[:3])
    old = files(lab)
    feed(lab, RUNS[3:4])
    new = files(lab)
    put_back(lab, old)
    return old, new


def test_it_stays_and_is_a_version_whose_figures_add_up(lab, clock, versions):
    lab.learning.revisit(WORKS)
    clock.advance(days=200)
    lab.consolidation.apply(lab.consolidation.preview(), Actor.USER)
    assert versions[0].items() <= files(lab).items()
    detail = lab.skills.detail(WORKS)
    assert (detail.history[0].version, detail.history[0].change_summary) == (3, "Put back version 1.")
    assert (detail.skill.confidence, detail.skill.sample_size, len(detail.evidence)) == (0.6558, 3, 3)
    assert sum(line.amount or 0 for line in detail.why) == pytest.approx(0.6558)
    assert [line.text[:8] for line in detail.why if line.amount] == ["Evidence", "Put back"]


def test_new_rules_do_not_undo_it(lab, clock, versions):
    (lab.home / "forven-tui.toml").write_text("[learning]\nprior_votes = 5\n")
    with open_lab(lab.home, clock=clock) as later:
        later.learning.learn()
    assert versions[0].items() <= files(lab).items()


def test_an_outcome_goes_on_from_it_and_outlasts_the_next_count(lab, versions):
    outcome(lab, -0.05)
    assert (skill(lab).confidence, skill(lab).sample_size, len(lab.skills.detail(WORKS).evidence)) == (0.6058, 3, 3)
    feed(lab, RUNS[4:])
    confidence, *rest = counted_anew(lab, RUNS)
    assert counted(lab) == (round(confidence - 0.05, 4), *rest)


@pytest.mark.parametrize("then", ["nothing", "the newer again", "to and fro", "an edit"])
def test_the_next_count_brings_figures_lines_and_evidence_up_to_date(lab, versions, then):
    for again in {"the newer again": versions[1:], "to and fro": versions[::-1]}.get(then, ()):
        put_back(lab, again)
    if then == "an edit":
        edit(skill_path(lab), r"\Z", "\nMy own prose.\n")
    feed(lab, RUNS[4:])
    assert counted(lab) == counted_anew(lab, RUNS)
    assert ("My own prose." in skill_path(lab).read_text()) == (then == "an edit")


def test_excluding_the_run_as_well_does_not_take_it_back_twice(lab, versions):
    lab.runs.set_excluded([4], True, Actor.USER)
    lab.judge_runs()
    assert counted(lab) == counted_anew(lab, RUNS[:3])


def test_a_rewording_a_confidence_and_an_outcome_that_were_taken_back_stay_so(lab):
    feed(lab, RUNS[:3])
    old = files(lab)
    set_confidence(lab, 0.9)
    outcome(lab, -0.05)
    asked = lab.approvals.propose_skill_update(WORKS, Actor.AGENT, description="Buy.", add_what_works=["All in"])
    lab.approvals.decide(asked.id, Decision(Verdict.APPROVE), Actor.USER)
    assert skill(lab).description == "Buy."
    feed(lab, RUNS[3:4])
    put_back(lab, old)
    feed(lab, RUNS[4:])
    assert counted(lab) == counted_anew(lab, RUNS)
