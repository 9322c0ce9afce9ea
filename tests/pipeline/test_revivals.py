"""A death is taken back when its strategy is revived and the evidence behind it is withdrawn."""

from dataclasses import replace

import pytest

from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.lessons.rules import LessonContent
from forven_tui.strategies.records import Role
from forven_tui.tasks.rules import TaskStatus
from forven_tui.trades.rules import TradeLabels
from tests.builders import write_skill
from tests.pipeline.accidents import died, folds, give, holdout, in_gauntlet, revive
from tests.pipeline.bench import SKILL

WITHDRAWALS = {
    "detached": lambda bench, strategy, runs: bench.lab.strategies.detach(strategy, runs, Actor.USER),
    "excluded": lambda bench, _, runs: bench.lab.runs.set_excluded(runs, True, Actor.USER),
    "holdout arrives": lambda bench, strategy, _: holdout(bench, strategy),
}


def changes(bench):
    return [change for _, change, _ in bench.outcomes()]


def lessons(bench):
    return [(each.confidence, len(each.evidence_decisions)) for each in bench.lab.lessons.strongest(9)]


def mend(bench, strategy):
    holdout(bench, strategy)
    revive(bench, strategy)


@pytest.mark.parametrize("revived_first", [False, True])
@pytest.mark.parametrize("how", WITHDRAWALS)
def test_it_takes_both_in_either_order(bench, how, revived_first):
    strategy, runs = died(bench)
    steps = [lambda: WITHDRAWALS[how](bench, strategy, runs), lambda: revive(bench, strategy)]
    steps.pop(revived_first)()
    bench.lab.brain.tick()
    assert (bench.confidence(), lessons(bench)) == (0.55, [(0.5, 1)])
    steps.pop()()
    assert (bench.confidence(), lessons(bench), changes(bench)) == (0.6, [], [-0.05, 0.05])
    bench.cycle()
    assert (bench.stage(strategy), changes(bench)) == (Stage.GAUNTLET, [-0.05, 0.05])


def test_all_that_followed_is_undone_on_the_record(bench, cli):
    strategy, _ = died(bench)
    assert [each["skill_name"] for each in cli.json("outcomes", "declining")] == [SKILL]
    holdout(bench, strategy)
    said = cli("strategies", "move", strategy, "gauntlet").stdout
    told = f"{SKILL} gets back 0.05; lesson 1 is retired; T"
    assert told in " ".join(said.split())
    assert told in cli.json("strategies", "show", strategy)["timeline"][-1]["reason"]
    refund, penalty = bench.lab.outcomes.for_skill(SKILL)
    assert (penalty.story, refund.notes) == (
        f"{strategy} was archived (taken back)",
        "No longer holds: Out-of-sample runs: 0, must be at least 1",
    )
    assert f"Outcome: {refund.story} (+0.05)." in bench.skill_file.read_text()
    assert cli.json("outcomes", "declining") == []
    assert [task.status for task in bench.tasks("type:post_mortem")] == [TaskStatus.CANCELLED]
    assert [each.outcome for each in bench.decisions("action:promote")] == [None]
    assert bench.lab.lessons.undo(1, Actor.USER).deleted_at is None
    why = bench.lab.learning.explain(bench.lab.skills.skills([SKILL])[SKILL])
    assert not any("Outcomes" in line.text for line in why)


def test_a_refund_hides_no_true_decline(bench):
    old, _ = died(bench)
    bench.clock.advance(days=10)
    died(bench)
    mend(bench, old)
    assert [(each.total_delta, each.event_count) for each in bench.lab.outcomes.declining()] == [(-0.05, 1)]


def test_a_run_in_the_wrong_role_is_put_right(bench):
    strategy = in_gauntlet(bench)
    runs = give(bench, strategy, "out-of-sample", 2018, sharpe=0.1)
    bench.cycle()
    revive(bench, strategy)
    assert changes(bench) == [-0.05]
    bench.lab.strategies.attach(strategy, runs, Role.IN_SAMPLE, Actor.USER)
    assert changes(bench) == [-0.05, 0.05]


@pytest.mark.parametrize("excuse", ["better runs", "a looser limit", "other bad runs"])
def test_evidence_that_stands_keeps_its_penalty(bench, excuse):
    strategy = in_gauntlet(bench)
    runs = give(bench, strategy, "out-of-sample", 2018, sharpe=0.1)
    bench.cycle()
    if excuse == "better runs":
        give(bench, strategy, "out-of-sample", 2019, 2020)
    elif excuse == "a looser limit":
        bench.configure("[gates]\nmin_sharpe = 0.05\n")
    else:
        bench.lab.strategies.detach(strategy, runs, Actor.USER)
        give(bench, strategy, "out-of-sample", 2019, sharpe=0.2)
    revive(bench, strategy)
    bench.cycle()
    assert bench.stage(strategy).is_active == (excuse != "other bad runs")
    assert changes(bench) == [-0.05]


def test_deaths_and_revivals_farm_nothing(bench):
    strategy, runs = died(bench)
    for _ in range(3):
        revive(bench, strategy)
        bench.cycle()
        assert (bench.stage(strategy), bench.confidence()) == (Stage.ARCHIVED, 0.55)
        bench.lab.runs.set_excluded(runs, True, Actor.USER)
        for stage in (Stage.GAUNTLET, Stage.ARCHIVED, Stage.GAUNTLET):
            revive(bench, strategy, stage)
        assert (bench.confidence(), lessons(bench)) == (0.6, [])
        bench.lab.runs.set_excluded(runs, False, Actor.USER)
        bench.cycle()
    assert changes(bench) == [-0.05, 0.05] * 3 + [-0.05]
    assert (lessons(bench), bench.lab.outcomes.for_skill(SKILL)[0].story) == ([(0.5, 1)], f"{strategy} was archived")


def test_the_penalty_stays_while_another_death_does(bench):
    strategy = in_gauntlet(bench)
    give(bench, strategy, "perturbation", 2012, 2013, 2014, sharpe=0.1)
    bench.cycle()
    revive(bench, strategy)
    folds(bench, strategy)
    bench.cycle()
    mend(bench, strategy)
    assert (changes(bench), len(lessons(bench))) == ([-0.05], 1)


@pytest.mark.parametrize("before", [0.0, 0.02])
def test_a_skill_gets_back_only_what_it_lost(bench, before):
    write_skill(bench.home, SKILL, before)
    strategy, _ = died(bench)
    bench.lab.strategies.edit(strategy, Actor.USER, cite=[write_skill(bench.home, "params-late", 0.5).parent.name])
    mend(bench, strategy)
    assert (bench.confidence(), changes(bench)) == (before, [-before, before])


def test_a_penalty_that_is_still_owed_is_never_paid(bench):
    text = bench.skill_file.read_text()
    bench.skill_file.write_text("---\n: [")
    mend(bench, died(bench)[0])
    bench.skill_file.write_text(text)
    bench.cycle()
    assert (bench.confidence(), changes(bench)) == (0.6, [])


@pytest.mark.parametrize("away", ["unreadable", "archived"])
def test_a_refund_waits_for_its_skill(bench, away):
    strategy, _ = died(bench)
    text = bench.skill_file.read_text()
    if away == "archived":
        bench.lab.skills.archive(SKILL, Actor.USER)
    else:
        bench.skill_file.write_text("---\n: [")
    mend(bench, strategy)
    bench.cycle()
    assert changes(bench) == [-0.05]
    if away == "archived":
        bench.lab.skills.restore(SKILL, Actor.USER)
    else:
        bench.skill_file.write_text(text)
    bench.cycle()
    assert (bench.confidence(), changes(bench)) == (0.6, [-0.05, 0.05])


def test_a_shared_lesson_and_proposal_lose_one_death(bench):
    first, second, third = (died(bench)[0] for _ in range(3))
    (proposal,) = bench.waiting(SKILL)
    mend(bench, first)
    (lesson,) = bench.lab.lessons.strongest(9)
    assert (lessons(bench), second in lesson.lesson_text, bench.waiting(SKILL)) == ([(0.6, 2)], True, [])
    assert "was withdrawn" in bench.lab.approvals.get(proposal.id).feedback
    bench.cycle()
    assert f"{second}, {third}." in bench.waiting(SKILL)[0].reason
    mend(bench, third)
    bench.cycle()
    assert (lessons(bench), bench.waiting(SKILL), bench.confidence()) == ([(0.5, 1)], [], 0.55)


def test_what_the_operator_wrote_stays(bench):
    first, _ = died(bench)
    lesson = bench.lab.lessons.get(1)
    bench.lab.lessons.edit(1, replace(lesson.content, lesson_text="Mine."), Actor.USER)
    own = bench.lab.lessons.add(LessonContent("Imports", "Holdout first.", 0.9, lesson.evidence_decisions), Actor.USER)
    second, _ = died(bench)
    mend(bench, first)
    mend(bench, second)
    assert bench.lab.lessons.get(1).content == LessonContent(lesson.situation_pattern, "Mine.", 0.5, ())
    assert bench.lab.lessons.get(own.id) == own


def test_a_mended_module_takes_its_lesson_back_and_a_removed_one_does_not(bench):
    strategy = in_gauntlet(bench)
    bench.module.write_text("def half(")
    bench.cycle()
    bench.module.unlink()
    revive(bench, strategy)
    assert lessons(bench) == [(0.5, 1)]
    bench.module.write_text("")
    bench.lab.brain.tick()
    assert (lessons(bench), changes(bench)) == ([], [])


@pytest.fixture
def dethroned(bench):
    bench.configure("[gates]\nstarting_balance = 1000\n")
    strategy = bench.register()
    revive(bench, strategy, Stage.PAPER)
    rows = [{"closed_at": f"2026-12-0{day}", "pnl": pnl} for day, pnl in ((1, 10), (2, -300))]
    bench.lab.trades.import_value(rows, "a test", TradeLabels(strategy=strategy), actor=Actor.USER)
    bench.cycle()
    bench.decide(strategy)
    revive(bench, strategy, Stage.PAPER)
    assert changes(bench) == [-0.05]
    return strategy


@pytest.mark.parametrize("wrong", ["pnl<0", ""])
def test_wrong_trades_are_removed_after_a_dethroning(bench, dethroned, wrong):
    bench.lab.trades.remove(Query(wrong), actor=Actor.USER)
    assert (changes(bench), lessons(bench)) == ([-0.05, 0.05], [])


@pytest.mark.parametrize(
    ("settings", "confidence"),
    [
        ("[gates]\nstarting_balance = 100000\n", 0.6),
        ("[gates]\nstarting_balance = 1000\n[brain]\ndethrone_drawdown = 0.5\n", 0.55),
    ],
)
def test_a_corrected_balance_counts_and_a_looser_watch_does_not(bench, dethroned, settings, confidence):
    bench.configure(settings)
    bench.lab.brain.tick()
    assert bench.confidence() == confidence
