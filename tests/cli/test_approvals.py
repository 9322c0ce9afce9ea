import pytest

from forven_tui.core.permissions import Actor
from tests.builders import write_skill
from tests.forven.small_home import DETHRONE, ROUTINE, SKILL_UPDATE, TASK, TO_LIVE, TO_PAPER, UNFAMILIAR


def test_an_empty_queue_says_so(cli, lab):
    assert cli.json("approvals", "list") == []
    assert cli("approvals", "list").output == "Nothing to decide.\n"


def test_lists_open_ones_unless_all_and_marks_the_overdue(cli, small_home, clock):
    clock.advance(hours=43)
    listed = cli.json("approvals", "list")
    first = [(each["id"], each["overdue"]) for each in listed[:3]]
    assert first == [(TO_LIVE, False), (DETHRONE, True), (TO_PAPER, False)]
    assert listed[0].items() >= {
        ("approval_type", "strategy_promotion_approval"),
        ("target_id", "S00001"),
        ("requested_status", "live_graduated"),
        ("status", "pending_approval"),
    }
    assert [each["id"] for each in cli.json("approvals", "list", "--all", "--filter", "S00001")] == [TO_LIVE, 2, 1]
    assert cli("approvals", "list").output.count("overdue") == 1


@pytest.mark.parametrize(
    ("approval", "phrases"),
    [
        (TO_LIVE, ["trade real money", "12 closed, 8 won", "1 more trade: 0 won, 1 lost", "Give it a full month."]),
        (TO_PAPER, ["Sharpe 1.20", "Required tests", "indicator-slow-macd 0.58", "classifier says escalate"]),
        (DETHRONE, ["stops S00003 trading", "6 closed, 2 won", "Losing on paper"]),
        (TASK, ["It resets an hour late.", "full-stack-engineer"]),
        (SKILL_UPDATE, ["+Channel breaks pay while the trend is up.", "+  A trailing exit", "Both survivors trail."]),
        (ROUTINE, ["0 17 * * 5", "List the week's losers."]),
        (UNFAMILIAR, ["UNKNOWN", '"note": "[/USDT] close[i]"']),
        (2, ['Denied by operator 9d ago: "Give it a full month."']),
    ],
)
def test_show_gives_the_evidence_of_each_type(cli, forven, approval, phrases):
    shown = cli("approvals", "show", approval).output
    assert [phrase for phrase in phrases if phrase not in shown] == []
    doubts = ["The review does not back this move (too little)."] * (approval == TO_LIVE)
    assert cli.json("approvals", "show", approval)["evidence"]["warnings"] == doubts


def test_going_live_needs_the_phrase_and_the_ceiling(cli, forven):
    for options in ([], ["--confirm", "GO LIVE"], ["--ceiling", "500"], ["--confirm", "GO LIVE", "--ceiling", "1,5"]):
        refused = cli("approvals", "approve", TO_LIVE, *options)
        assert (refused.exit_code, refused.stdout, forven.writes) == (1, "", [])
    done = cli.json("approvals", "approve", TO_LIVE, "--confirm", "GO LIVE", "--ceiling", "$1,500")
    assert (done["status"], done["applied"], done["target_stage"]) == ("approved", True, "live_graduated")
    assert forven.writes[0].body["live_notional_ceiling_usd"] == 1500


def test_approved_but_not_moved_exits_1(cli, forven):
    forven.before_write = lambda: forven.sql("DELETE FROM backtest_results")
    done = cli.json("approvals", "approve", TO_PAPER, exit_code=1)
    assert (done["status"], done["applied"]) == ("approved", False)
    assert "did not move" in done["message"]


@pytest.mark.parametrize(("verb", "status"), [("approve", "approved"), ("deny", "denied"), ("revise", "revised")])
def test_decides_in_a_standalone_lab(cli, lab, verb, status):
    write_skill(lab.home, "indicator-rsi")
    lab.approvals.propose_skill_update("indicator-rsi", Actor.AGENT, description="Better.")
    assert "changed after you read it" in cli("approvals", verb, 1, "--revision", "stale").output
    revision = cli.json("approvals", "show", 1)["revision"]
    assert cli.json("approvals", verb, 1, "--note", "Seen.", "--revision", revision)["status"] == status
    decided = cli.json("approvals", "show", 1)
    assert (decided["actor"], decided["requested_by"], decided["feedback"]) == ("user", "agent", "Seen.")


@pytest.mark.parametrize(("approval", "exit_code"), [(99, 1), ("x", 2), (10**30, 2)])
def test_a_wrong_id_is_a_clear_error(cli, lab, approval, exit_code):
    assert cli("approvals", "deny", approval).exit_code == exit_code


def test_a_real_home_lists_what_forven_reports(cli, forven_home, forven_facts):
    listed = cli.json("approvals", "list", "--home", forven_home, "--sort", "newest")
    expected = forven_facts["pending_approvals"]
    assert [{key: each[key] for key in expected[0]} for each in listed] == expected
    for each in cli.json("approvals", "list", "--all", "--home", forven_home):
        warnings = cli.json("approvals", "show", each["id"], "--home", forven_home)["evidence"]["warnings"]
        goes_live = each["status"] == "pending_approval" and each["requested_status"] == "live_graduated"
        assert warnings == ["The review does not back this move (could be luck)."] * goes_live
