from dataclasses import replace
from datetime import timedelta

import pytest

from forven_tui.approvals.rules import (
    Approval,
    ApprovalType,
    approval_from,
    dethrone_denials,
    muted_until,
    parse_ceiling,
)
from forven_tui.approvals.wording import Stakes, request_of, stakes_of, status_of, subject_of
from forven_tui.core.errors import InvalidInputError
from forven_tui.skills.proposals import SkillProposal, Wording, only_changes
from tests.conftest import NOW


def move(before, after, kind=ApprovalType.PROMOTION, **more):
    return Approval(1, kind, target_id="S1", requested_status=after, payload={"current_stage": before}, **more)


@pytest.mark.parametrize(
    ("typed", "amount"),
    [("500", 500), (" $1,250.50 ", 1250.5), ("2 500 USD", 2500), ("1_000", 1000), ("0.5", 0.5), ("12.", 12)],
)
def test_a_ceiling_is_read_as_people_write_it(typed, amount):
    assert parse_ceiling(typed) == amount


@pytest.mark.parametrize(
    "typed", ["", "0", "-5", "1,5", "1.000", "0,500", "1.250,50", "5k", "1e3", "nan", "inf", "٥٠٠", "9" * 400, "€5"]
)
def test_an_ambiguous_or_useless_ceiling_is_refused(typed):
    with pytest.raises(InvalidInputError, match="ceiling"):
        parse_ceiling(typed)


@pytest.mark.parametrize(
    ("approval", "request_text", "stakes"),
    [
        (move("gauntlet", "paper"), "gauntlet → paper", Stakes.PAPER),
        (move("paper", "live_graduated"), "paper → live", Stakes.CAPITAL),
        (move("paper", " Deployed "), "paper → live", Stakes.CAPITAL),
        (move("live_graduated", "archived", ApprovalType.DETHRONE), "live → archived", Stakes.CAPITAL),
        (move("paper", "live_graduated", ApprovalType.LIVE_RECOMMENDATION), "advice: go live", Stakes.NONE),
        (move("paper", "live_graduated", "regime_champion_promotion"), "regime champions", Stakes.UNKNOWN),
    ],
)
def test_a_request_is_worded_with_its_stakes(approval, request_text, stakes):
    assert (request_of(approval), stakes_of(approval)) == (request_text, stakes)


@pytest.mark.parametrize("payload", [None, "", "null", "{broken", "[1, 2]", b"\xff", 7, '{"strategy_snapshot": 3}'])
def test_a_row_is_read_whatever_its_payload_holds(payload):
    approval = approval_from({"id": 1, "target_id": "S1", "status": "pending", "payload": payload, "expires_at": "?"})
    assert (subject_of(approval), status_of(approval, NOW), stakes_of(approval)) == ("S1", "pending", Stakes.UNKNOWN)


def test_it_is_overdue_from_the_moment_of_its_deadline():
    approval = move("gauntlet", "paper", expires_at=NOW)
    assert [status_of(approval, NOW + timedelta(seconds=s)) for s in (-1, 0)] == ["pending", "overdue"]


def test_the_revision_follows_the_request_and_not_its_bookkeeping():
    seen = move("gauntlet", "paper")
    assert replace(seen, error="failed once", updated_at=NOW).revision == seen.revision
    assert seen.revision not in (move("gauntlet", "live_graduated").revision, replace(seen, status="denied").revision)


@pytest.mark.parametrize(("denials", "days"), [(1, 1), (2, 3), (3, 7), (4, 7)])
def test_each_denied_dethrone_mutes_the_next_for_longer(denials, days):
    denied = move("paper", "archived", ApprovalType.DETHRONE, status="denied", decided_at=NOW)
    history = [*[denied] * denials, move("gauntlet", "paper", status="approved"), denied]
    assert muted_until(dethrone_denials(history)) == NOW + timedelta(days=days)


def test_a_proposal_adds_each_line_once_and_on_one_line():
    payload = {"add_what_works": ["Old", "New\n## Evidence", "New ## Evidence", "", 5]}
    proposal = SkillProposal.from_payload(payload, "a-skill")
    before = Wording("Kept.", ("Old",), ())
    assert proposal.applied_to(before) == Wording("Kept.", ("Old", "New ## Evidence"), ())
    assert [line for line in proposal.diff_from(before).splitlines()[3:] if line[0] != " "] == ["+  New ## Evidence"]


def test_a_short_diff_still_says_which_list_a_line_joins():
    proposal = SkillProposal(skill_name="a-skill", add_what_doesnt_work=("Averaging down",))
    diff = proposal.diff_from(Wording("Kept.", ("Old",), ("Older",)))
    assert only_changes(diff).splitlines()[3:] == [" What doesn't work", "+  Averaging down"]
