import pytest

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import OWN_STAGES, Stage
from forven_tui.lab.doctor import problems_of
from forven_tui.lab.lab import open_lab
from forven_tui.review import records
from forven_tui.skills.rules import SKILL_TYPES
from tests.conftest import NOW, writable_copy


@pytest.fixture
def demo(sample_home, home, clock):
    with open_lab(writable_copy(sample_home, home), clock=clock) as lab:
        lab.skills.refresh()
        yield lab


def test_its_skills_are_of_every_type_and_come_from_runs(demo):
    rows = list(demo.skills.listing.rows())
    assert {row.type for row in rows} == set(SKILL_TYPES)
    for row in rows:
        assert demo.learning.finding(row.name).runs == row.sample_size
    for row in rows:
        why = demo.skills.detail(row.name).why
        assert sum(line.amount or 0 for line in why) == pytest.approx(row.confidence)
        assert not any(line.text.startswith("Stated") for line in why)


def test_the_history_tells_an_earned_skill_from_one_promoted_early(demo):
    assert demo.skills.history("failure-donchian-1d")[-1].change_summary.startswith("Promoted from")
    assert demo.skills.history("combo-ema-rsi-1d")[-1].change_summary.startswith("Promoted early by the operator")


def test_every_pane_has_something_to_show(demo):
    assert set(demo.strategies.counts()) == set(OWN_STAGES)
    assert {each.outcome for each in demo.outcomes.listing.rows()} == {"positive", "negative"}
    assert any((each.count, each.against) == (2, 0) for each in demo.hypotheses.all())
    assert {each.status for each in demo.tasks.listing.rows()} == {"pending", "running", "done"}
    of_skills = demo.effectiveness.records()
    assert {"proven", "failing"} <= {each.status for each in of_skills}
    assert "helps" in {each.verdict for each in of_skills}
    assert [each.family for each in demo.diversity.report().dead] == ["macd"]
    assert demo.skills.archived.count() == 2
    assert len(demo.memory.history(10)) > 3
    assert demo.lessons.listing.count() > 3
    assert not demo.consolidation.preview().is_empty


def test_it_shows_every_verdict(demo):
    reviews = [told.review for told in demo.review.listing.rows()]
    assert {each.verdict for each in reviews} == set(records.Verdict)
    assert {each.forward.verdict for each in reviews if each.forward} == {"below", "losing", "on_track"}
    assert not demo.review.is_out_of_date


def test_only_an_edge_that_holds_is_live_or_put_up_for_it(demo):
    details = [demo.strategies.detail(each.id) for each in demo.strategies.listing.rows(Query("is:trading"))]
    assert {each.strategy.name for each in details if each.edge.verdict == "holds"} == {"SnapBack_2", "SnapBack_3"}
    assert [each.strategy.name for each in details if each.strategy.stage is Stage.LIVE] == ["SnapBack_2"]
    assert not any(event.forced for each in details for event in each.timeline)
    assert "edge" in {each.strategy.blocking_gate for each in details}


def test_it_is_at_rest_and_dated_in_the_past(demo):
    assert not demo.learning.learn()
    assert demo.brain.run().decisions == ()
    assert problems_of(demo) == []
    assert demo.consolidation.next_weekly() > NOW
    days = sorted((NOW - each.created_at).days for each in demo.outcomes.listing.rows())
    assert days[0] >= 0
    assert days[-1] > 60


def test_every_waiting_approval_can_be_approved(demo):
    pending = list(demo.approvals.pending.rows())
    assert len({(each.approval_type, each.requested_status) for each in pending}) == 5
    for approval in pending:
        live = approval.requested_status == "live_graduated"
        decision = Decision(Verdict.APPROVE, "", *(("GO LIVE", 500) if live else ()))
        assert demo.approvals.decide(approval.id, decision, Actor.USER).applied


def test_the_results_left_to_import_settle_hypotheses(demo):
    demo.ingest.paths([demo.home / "more-results"], Actor.USER)
    assert demo.learning.learn().names("promoted") == ["regime-trend-up-down-days"]
