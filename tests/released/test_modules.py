"""Requests for paper that were waiting in a lab that the first release really wrote."""

import tarfile

import pytest

from forven_tui.approvals.rules import Decision, NotAppliedError, Verdict
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.lab.lab import open_lab
from tests.released.modules import ARCHIVE, LEAVES_A_MARK

AGENTS, OPERATORS = 1, 2


@pytest.fixture
def old(home, clock):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(home.parent, filter="data")
    (home / "forven-tui.toml").write_text("[brain]\nauto_approve_promotions = true\n")
    with open_lab(home, clock=clock) as lab:
        clock.advance(seconds=(lab.approvals.get(AGENTS).created_at - clock()).total_seconds())
        yield lab


def modules_run(home):
    return [mark.name for mark in home.glob("*.ran")]


def test_they_say_who_named_the_module_and_who_supplied_the_runs(old, home):
    agents, operators = (old.approval_evidence.gather(old.approvals.get(each)) for each in (AGENTS, OPERATORS))
    assert f"{home / 'other.py'} (named by an agent)" in agents.consequence(Verdict.APPROVE)
    assert f"{home / 'Operators.py'} (named by the operator)" in operators.consequence(Verdict.APPROVE)
    assert agents.supplied == operators.supplied == (("run", Actor.AGENT, 6),)


def test_the_agents_file_waits_for_the_operator(old, home):
    old.brain.run()
    assert (old.strategies.get("Agents").stage, modules_run(home)) == (Stage.GAUNTLET, ["Operators.py.ran"])
    old.approvals.decide(AGENTS, Decision(Verdict.APPROVE), Actor.USER)
    assert old.strategies.get("Agents").stage is Stage.PAPER


def test_they_are_bound_to_the_code_that_was_asked_about(old, home):
    (home / "other.py").write_text(f"{LEAVES_A_MARK}PERIOD = 14\n")
    with pytest.raises(NotAppliedError, match="changed after this was asked"):
        old.approvals.decide(AGENTS, Decision(Verdict.APPROVE), Actor.USER)
    assert modules_run(home) == []
