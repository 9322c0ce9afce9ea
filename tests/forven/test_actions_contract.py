"""What both implementations of `Actions` promise, checked by the same tests on the same records."""

from dataclasses import replace

import pytest

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError, LabError
from forven_tui.core.permissions import Action, Actor
from forven_tui.lab.lab import open_lab
from forven_tui.memory.rules import BrainMemoryTooLargeError, MemoryClashError, Mutation
from tests.builders import write_hypothesis
from tests.forven.small_home import MEMORY, SKILL_UPDATE, SKILLS, write_skill_files

CHANNEL, WORTHLESS = SKILLS[0][0], SKILLS[2][0]
APPROVE = Decision(Verdict.APPROVE)


@pytest.fixture(params=["standalone", "attached"])
def either(request, home, clock):
    if request.param == "attached":
        yield request.getfixturevalue("served")
        return
    write_skill_files(home / "quant-skills", clock())
    with open_lab(home, clock=clock) as lab:
        lab.memory.set(MEMORY, Actor.BRAIN)
        lab.approvals.propose_skill_update(
            CHANNEL,
            Actor.BRAIN,
            description="Channel breaks pay while the trend is up.",
            add_what_works=["A trailing exit"],
            add_what_doesnt_work=["Adding to losers"],
        )
        yield lab


@pytest.fixture
def proposal(either):
    return either.approvals.get(SKILL_UPDATE if either.attached else 1)


def skill_of(lab, name):
    lab.skills.refresh()
    return lab.skills.detail(name).skill


def hypothesis_ids(lab):
    lab.skills.refresh()
    return sorted(each.id for each in lab.hypotheses.all())


@pytest.mark.parametrize("action", [action for action in Action if action is not Action.CHANGE])
def test_the_shared_actions_are_available(either, action):
    either.actions.api_state()
    assert either.actions.why_not(action) is None


def test_saves_the_memory_whole(either):
    body = "[/USDT] 趋势 🚀\n" + "x" * 1987
    either.actions.save_memory(body, either.memory.note(), Actor.UI, Mutation.REPLACE)
    assert (either.memory.note().body, either.memory.note().char_count) == (body, len(body))


def test_memory_over_the_cap_changes_nothing(either):
    with pytest.raises(BrainMemoryTooLargeError) as refusal:
        either.actions.save_memory("x" * 2001, either.memory.note(), Actor.UI, Mutation.REPLACE)
    assert (refusal.value.attempted_len, refusal.value.cap) == (2001, 2000)
    assert either.memory.note().body == MEMORY


def test_a_memory_clash_keeps_the_other_text(either):
    seen = either.memory.note()
    either.memory.set("Theirs.", Actor.USER)
    with pytest.raises(MemoryClashError) as clash:
        either.actions.save_memory("Mine.", seen, Actor.UI, Mutation.REPLACE)
    assert clash.value.current.body == either.memory.note().body == "Theirs."


def test_promoting_makes_a_skill_of_a_hypothesis(either):
    assert either.actions.promote(either.hypotheses.get("h-002"), Actor.UI) == "failure-thin-breakout"
    assert skill_of(either, "failure-thin-breakout").type == "failure"
    assert hypothesis_ids(either) == ["h-001", "h-003"]


def test_promoting_onto_a_skill_never_loses_its_text(either):
    before = skill_of(either, "indicator-slow-macd")
    try:
        either.actions.promote(either.hypotheses.get("h-003"), Actor.UI)
    except ConflictError:
        assert either.attached
    after = skill_of(either, "indicator-slow-macd")
    assert after.description == before.description
    assert set(before.what_works) <= set(after.what_works)


def test_dismissing_removes_only_that_hypothesis(either):
    either.actions.dismiss(either.hypotheses.get("h-002"), Actor.UI)
    assert hypothesis_ids(either) == ["h-001", "h-003"]


@pytest.mark.parametrize("verb", ["promote", "dismiss"])
def test_a_hypothesis_that_changed_is_left_alone(either, verb):
    seen = either.hypotheses.get("h-002")
    write_hypothesis(either.home, "h-002", "params-something-else")
    with pytest.raises(ConflictError):
        getattr(either.actions, verb)(seen, Actor.UI)
    assert hypothesis_ids(either) == ["h-001", "h-002", "h-003"]


@pytest.mark.parametrize("verb", ["promote", "dismiss"])
def test_a_hypothesis_that_is_gone_is_reported(either, verb):
    seen = either.hypotheses.get("h-002")
    either.actions.dismiss(seen, Actor.UI)
    with pytest.raises(LabError, match="h-002"):
        getattr(either.actions, verb)(seen, Actor.UI)


def test_consolidating_does_what_was_previewed(either):
    done = either.actions.consolidate(either.consolidation.preview(), Actor.UI)
    assert done.removals == ({WORTHLESS}, {("h-001", "params-wide-channel")})
    assert (either.home / "quant-skills/_archived" / WORTHLESS / "SKILL.md").exists()
    assert hypothesis_ids(either) == ["h-002", "h-003"]


def test_consolidating_refuses_to_remove_more_than_was_previewed(either):
    seen = either.consolidation.preview()
    write_hypothesis(either.home, "h-009", "params-forgotten", created_at="2025-01-01T00:00:00+00:00")
    with pytest.raises(ConflictError):
        either.actions.consolidate(seen, Actor.UI)
    assert hypothesis_ids(either) == ["h-001", "h-002", "h-003", "h-009"]


def test_approving_a_proposal_rewords_the_skill_and_keeps_its_figures(either, proposal):
    before = skill_of(either, CHANNEL)
    result = either.actions.decide(proposal, APPROVE, Actor.UI)
    after = skill_of(either, CHANNEL)
    assert (result.applied, result.approval.status) == (True, "approved")
    assert result.details == {"skill_name": CHANNEL, "previous_version": 1, "new_version": 2}
    assert after.description == "Channel breaks pay while the trend is up."
    assert after.what_works == (*before.what_works, "A trailing exit")
    assert after.what_doesnt_work == (*before.what_doesnt_work, "Adding to losers")
    assert (after.confidence, after.sample_size, after.version) == (before.confidence, before.sample_size, 2)


@pytest.mark.parametrize(("verdict", "status"), [(Verdict.DENY, "denied"), (Verdict.REVISE, "revised")])
def test_refusing_keeps_the_note_and_the_skill(either, proposal, verdict, status):
    before = skill_of(either, CHANNEL)
    decided = either.actions.decide(proposal, Decision(verdict, "Too bold."), Actor.UI).approval
    assert (decided.status, decided.feedback, decided.reason) == (status, "Too bold.", proposal.reason)
    assert skill_of(either, CHANNEL) == before


@pytest.mark.parametrize("verdict", [Verdict.APPROVE, Verdict.DENY, Verdict.REVISE])
def test_a_second_decision_is_refused(either, proposal, verdict):
    either.actions.decide(proposal, APPROVE, Actor.UI)
    with pytest.raises(ConflictError, match="already approved"):
        either.actions.decide(proposal, Decision(verdict, "Again."), Actor.UI)
    assert (either.approvals.get(proposal.id).status, skill_of(either, CHANNEL).version) == ("approved", 2)


@pytest.mark.parametrize(
    ("change", "decision", "actor", "error"),
    [
        ({"payload": {"skill_name": CHANNEL}}, APPROVE, Actor.UI, ConflictError),
        ({}, APPROVE, Actor.AGENT, ForbiddenError),
        ({}, APPROVE, Actor.BRAIN, ForbiddenError),
        ({}, Decision(Verdict.DENY, "x" * 4001), Actor.UI, InvalidInputError),
        ({}, Decision(Verdict.COMPLETE), Actor.UI, InvalidInputError),
    ],
)
def test_a_bad_decision_leaves_the_approval_open(either, proposal, change, decision, actor, error):
    with pytest.raises(error):
        either.actions.decide(replace(proposal, **change), decision, actor)
    assert either.approvals.get(proposal.id).is_open


def test_a_proposal_for_a_skill_that_is_gone_stays_open(either, proposal):
    (either.home / "quant-skills" / CHANNEL).rename(either.home / "elsewhere")
    with pytest.raises(ConflictError, match="still pending"):
        either.actions.decide(proposal, APPROVE, Actor.UI)
    assert either.approvals.get(proposal.id).is_open
