from datetime import UTC, datetime, timedelta

import pytest

from forven_tui.core.errors import ConflictError, UnavailableError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from forven_tui.trades.rules import TradeLabels
from tests.builders import write_hypothesis, write_skill
from tests.forven.small_home import build_forven_home
from tests.learning.feeding import WORKS, edit, feed, files, hypotheses, outcome, run, skill, skill_names, yearly


def consolidate(lab):
    return lab.consolidation.apply(lab.consolidation.preview(), Actor.USER)


def test_the_preview_changes_nothing_and_applying_does_what_it_showed(lab, clock):
    for name, confidence, samples in (("low", 0.29, 20), ("on-the-line", 0.3, 20), ("young", 0.1, 19)):
        write_skill(lab.home, name, confidence, sample_size=samples)
    write_skill(lab.home, "broken").write_text("---\n[")
    for number, days in ((1, 90), (2, 89.9)):
        write_hypothesis(lab.home, f"h-00{number}", f"p{number}", created_at=str(clock.now - timedelta(days=days)))
    before = files(lab)
    plan = lab.consolidation.preview()
    assert plan.summary(applied=False) == "Consolidation would archive 1 skill, prune 1 hypothesis."
    assert files(lab) == before

    assert lab.consolidation.apply(plan, Actor.USER).removals == ({"low"}, {("h-001", "p1")})
    assert (skill_names(lab), list(hypotheses(lab))) == (["broken", "on-the-line", "young"], ["p2"])
    (record,) = lab.consolidation.history()
    assert (record.at, record.by, record.done.removals) == (clock.now, "user", plan.removals)
    assert lab.consolidation.preview().is_empty


def test_an_archive_never_overwrites_another(lab):
    write_skill(lab.home, "low", 0.1, sample_size=30, archived=True)
    write_skill(lab.home, "low", 0.2, sample_size=30)
    consolidate(lab)
    assert sorted(row.confidence for row in lab.skills.archived.rows()) == [0.1, 0.2]


def test_a_preview_that_no_longer_holds_is_refused(lab):
    plan = lab.consolidation.preview()
    write_skill(lab.home, "low", 0.1, sample_size=30)
    with pytest.raises(ConflictError, match="Preview again"):
        lab.consolidation.apply(plan, Actor.USER)
    assert (skill_names(lab), lab.consolidation.history()) == (["low"], [])


def test_pruning_counts_from_the_last_support_and_sticks(lab, clock):
    feed(lab, yearly(1))
    clock.advance(days=60)
    feed(lab, yearly(1, first=2001))
    clock.advance(days=60)
    feed(lab, yearly(0.2, first=2002))
    assert consolidate(lab).prune == ()
    clock.advance(days=30)
    assert [each.pattern for each in consolidate(lab).prune] == [WORKS]
    feed(lab, [run(2, 2000)])
    assert hypotheses(lab) == {}


def test_what_a_person_wrote_in_a_pruned_hypothesis_is_kept(lab, clock):
    path = write_hypothesis(lab.home, "h-001", "my-idea", observation="Weeks of thought.")
    written = path.read_bytes()
    clock.advance(days=100)
    lab.consolidation.tick()
    assert (hypotheses(lab), (path.parent / "_pruned" / path.name).read_bytes()) == ({}, written)


def test_old_evidence_fades_in_steps_worth_a_version_and_outcomes_stay(lab, clock):
    feed(lab, yearly(1, 1, 1))
    outcome(lab, 0.03)
    clock.advance(days=7)
    assert consolidate(lab).reage == ()
    clock.advance(days=200)
    assert "consolidation will move the score by -0.09" in lab.learning.explain(skill(lab))[-1].text
    done = consolidate(lab)
    assert [(each.before, each.after) for each in done.reage] == [(0.6858, 0.5965)]
    assert [(each.name, each.text) for each in done.stale] == [(WORKS, "not validated for 207 days")]
    assert (skill(lab).confidence, skill(lab).version, skill(lab).sample_size) == (0.5965, 3, 3)
    assert consolidate(lab).is_empty


def test_a_skill_that_ageing_takes_under_the_limit_goes_in_the_same_round(lab, clock):
    feed(lab, [each for _ in range(7) for each in yearly(1, 1, 1)])
    outcome(lab, -0.35)
    clock.advance(days=100)
    assert [(each.name, each.confidence) for each in consolidate(lab).archive] == [(WORKS, 0.2165)]
    lab.learning.learn()
    assert (skill_names(lab), lab.learning.decision(1).counted) == ([], False)


def test_underperformers_are_pointed_out_and_left_alone(lab):
    write_skill(lab.home, "gap", 0.8)
    trades = [
        {"strategy": "X", "closed_at": f"2026-12-0{day}", "pnl": day - 4.5, "skills": "gap"} for day in range(1, 7)
    ]
    lab.trades.import_value(trades, "test", TradeLabels(), actor=Actor.USER)
    plan = lab.consolidation.preview()
    assert [(each.name, each.text) for each in plan.underperformers] == [("gap", "won 2 of 6 trades in paper (33%)")]
    assert plan.is_empty


def test_the_weekly_one_waits_a_week_is_made_up_late_and_runs_once(lab, clock):
    write_skill(lab.home, "low", 0.1, sample_size=30)
    due = datetime(2027, 1, 3, 19, tzinfo=UTC)
    assert lab.consolidation.next_weekly() == due
    with open_lab(lab.home, clock=clock) as other:
        for clock.now, times in ((due - timedelta(seconds=1), 0), (due + timedelta(days=16), 1)):
            lab.consolidation.tick()
            other.consolidation.tick()
            assert len(lab.consolidation.history()) == times
    assert (skill_names(lab), lab.consolidation.history()[0].by) == ([], "system")
    assert lab.consolidation.next_weekly() == due + timedelta(weeks=3)


@pytest.mark.parametrize("setting", ["[consolidation]\nweekly = false", '[brain]\nautonomy = "manual"'])
def test_the_weekly_one_can_be_turned_off(lab, clock, setting):
    (lab.home / "forven-tui.toml").write_text(setting)
    clock.advance(days=30)
    with open_lab(lab.home, clock=clock) as reopened:
        reopened.consolidation.tick()
        assert reopened.consolidation.history() == []


def test_attached_the_preview_follows_forvens_rules(tmp_path, clock):
    home = tmp_path / "forven"
    build_forven_home(home, clock.now)
    (home / "forven-tui.toml").write_text("[consolidation]\nprune_after_days = 1")
    write_skill(home, "doomed", 0.1, sample_size=30)
    write_skill(home, "doomed", 0.2, archived=True)
    edit(write_skill(home, "dated"), "'2026-12-01'", "2026-12-01")
    write_skill(home, "Not Seen", 0.1, sample_size=30)
    for number, days in ((901, 91), (902, 90.9)):
        created = str(clock.now - timedelta(days=days))
        write_hypothesis(home, f"h-{number}", f"p{number}", created_at=created, last_supported_at=str(clock.now))
    with open_lab(home, clock=clock) as attached:
        plan = attached.consolidation.preview()
        shown = {*plan.as_json()["archived"], *plan.as_json()["pruned"]}
        assert shown & {"doomed", "Not Seen", "h-901", "h-902"} == {"doomed", "h-901"}
        assert "Forven will erase the archived doomed to make room for this one." in plan.warnings
        assert "dated: Forven's consolidation fails while last_validated has no quotes." in plan.warnings
        with pytest.raises(UnavailableError):
            attached.consolidation.apply(plan, Actor.USER)


def test_the_preview_of_a_real_home_is_what_forven_would_do(attached, forven_facts):
    plan, would = attached.consolidation.preview().as_json(), forven_facts["consolidation_would"]
    assert (plan["archived"], plan["pruned"]) == (would["archive"], would["prune"])
    assert len(plan["stale"]) == would["report"]["stale_flagged"]
