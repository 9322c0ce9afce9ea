"""What the operator's decisions do, and what a strategy's fate does to its skills."""

import pytest

from forven_tui.approvals.rules import ApprovalRequest, ApprovalType, Decision, NotAppliedError, Verdict
from forven_tui.core.errors import InvalidInputError, StoreError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.trades.rules import TradeLabels
from tests.builders import write_skill
from tests.pipeline.bench import GO_LIVE, SKILL

WENT_LIVE = "transition_stage:live_graduated"
ARCHIVED = "transition_stage:archived"


def test_going_live_rewards_each_cited_skill_and_settles_the_promotions(bench):
    write_skill(bench.home, "params-rsi-14", 0.99)
    strategy = bench.live(cited_skills=[SKILL, "params-rsi-14", "no-such-skill"])
    assert (bench.stage(strategy), bench.strategy(strategy).ceiling_usd) == (Stage.LIVE, 500)
    assert bench.outcomes() == [(strategy, 0.03, WENT_LIVE), (strategy, 0.01, WENT_LIVE)]
    assert bench.confidence() == 0.63
    assert {each.outcome for each in bench.decisions("action:promote,request_promotion")} == {"success"}


def test_dying_in_the_gauntlet_costs_each_cited_skill(bench):
    strategy = bench.died_in_gauntlet()
    assert (bench.outcomes(), bench.confidence()) == ([(strategy, -0.05, ARCHIVED)], 0.55)
    assert [each.outcome for each in bench.decisions("action:promote")] == ["failure"]


def test_a_second_death_of_the_same_strategy_does_not_count(bench):
    strategy = bench.died_in_gauntlet()
    bench.lab.strategies.move(strategy, Stage.GAUNTLET, Actor.USER)
    bench.cycle()
    assert (bench.stage(strategy), bench.confidence()) == (Stage.ARCHIVED, 0.55)
    assert [each.outcome for each in bench.decisions("action:archive")] == ["failure", None]


def test_moves_by_hand_never_count(bench):
    strategy = bench.on_paper()
    bench.lab.strategies.move(strategy, Stage.LIVE, Actor.USER, confirm="go live", ceiling_usd=100)
    bench.lab.strategies.move(strategy, Stage.ARCHIVED, Actor.USER)
    assert bench.outcomes() == []
    assert bench.strategy(strategy).ceiling_usd is None


def test_broken_code_is_an_untestable_archive_and_never_counts(bench):
    bench.module.write_text("def broken(:\n")
    strategy = bench.ready_for_paper()
    assert bench.strategy(strategy).status_reason.startswith("untestable:broken_code: line 1")
    assert bench.strategy(strategy).untestable
    assert bench.outcomes() == []


def test_an_outcome_waits_for_a_skill_that_cannot_be_read(bench):
    text = bench.skill_file.read_text()
    bench.skill_file.write_text("---\nname: [\n")
    strategy = bench.died_in_gauntlet()
    bench.cycle()
    assert (bench.stage(strategy), bench.outcomes()) == (Stage.ARCHIVED, [])
    bench.skill_file.write_text(text)
    bench.cycle()
    bench.cycle()
    assert (bench.outcomes(), bench.confidence()) == ([(strategy, -0.05, ARCHIVED)], 0.55)


@pytest.mark.parametrize("decision", [Decision(Verdict.APPROVE), Decision(Verdict.APPROVE, confirm="GO LIVE")])
def test_going_live_needs_the_phrase_and_a_ceiling(bench, decision):
    strategy = bench.ready_for_live()
    with pytest.raises(InvalidInputError, match="Going live needs"):
        bench.decide(strategy, decision)
    assert (bench.stage(strategy), len(bench.waiting())) == (Stage.PAPER, 1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda bench, strategy: bench.trade(strategy, [-700]), "no longer passes"),
        (lambda bench, strategy: bench.trade(strategy, [-1600], "live"), "Live drawdown"),
        (lambda bench, _: bench.trip_kill_switch(), "kill switch"),
        (lambda bench, _: bench.module.unlink(), "there is no file"),
        (lambda bench, _: bench.module.write_text("def broken(:"), "does not compile"),
        (lambda bench, _: bench.module.write_text("1 / 0"), "changed after this was asked"),
    ],
)
def test_an_approval_that_cannot_be_applied_stays_pending_with_the_reason(bench, spoil, cause):
    strategy = bench.ready_for_live()
    spoil(bench, strategy)
    with pytest.raises(NotAppliedError, match=cause):
        bench.decide(strategy, GO_LIVE)
    assert cause in bench.waiting(strategy)[0].error
    assert (bench.stage(strategy), bench.outcomes()) == (Stage.PAPER, [])


def test_approving_a_request_for_paper_never_carries_a_strategy_further(bench):
    strategy = bench.on_paper()
    bench.trade(strategy)
    key = bench.lab.pipeline.inputs.one(bench.strategy(strategy)).evidence.key()
    bench.lab.approvals.request(
        ApprovalRequest(ApprovalType.PROMOTION, strategy, Stage.PAPER, evidence_key=key), Actor.AGENT
    )
    with pytest.raises(NotAppliedError, match="leads to live"):
        bench.decide(strategy, GO_LIVE)


def test_a_failure_while_writing_the_outcome_takes_the_whole_decision_back(bench):
    strategy = bench.ready_for_live()
    database = bench.lab.store.own
    database.execute_sql("CREATE TRIGGER fault BEFORE INSERT ON skill_outcome_events BEGIN SELECT abs(-1 << 63); END")
    before = bench.contents(), bench.skill_file.read_text()
    with pytest.raises(StoreError, match="overflow"):
        bench.decide(strategy, GO_LIVE)
    assert (bench.contents(), bench.skill_file.read_text()) == before
    database.execute_sql("DROP TRIGGER fault")
    bench.decide(strategy, GO_LIVE)
    assert bench.confidence() == 0.63


def test_a_module_that_changes_during_its_import_is_not_promoted(bench):
    bench.module.write_text("open(__file__, 'a').write('# changed')\n")
    with pytest.raises(NotAppliedError, match="changed while it was checked"):
        bench.decide(bench.ready_for_paper())


@pytest.mark.parametrize("verdict", [Verdict.DENY, Verdict.REVISE])
def test_a_refusal_holds_until_there_is_new_evidence(bench, verdict):
    strategy = bench.ready_for_paper()
    bench.decide(strategy, verdict)
    bench.clock.advance(days=30)
    assert bench.cycle() == []
    assert "was refused" in bench.strategy(strategy).blocker
    assert bench.decisions("action:request_promotion")[0].outcome == "failure"
    bench.attach(strategy, "walk-forward")
    assert bench.cycle() == ["request_promotion"]


def test_a_note_sent_back_becomes_a_task(bench):
    strategy = bench.ready_for_paper()
    assert "T00001" in bench.decide(strategy, Verdict.REVISE).message
    task = bench.lab.tasks.claim("strategy-developer")
    assert (task.description, task.strategy_id) == ("Try a longer window", strategy)


def test_an_expired_approval_is_asked_again(bench):
    strategy = bench.ready_for_paper()
    bench.clock.advance(hours=71)
    assert bench.cycle() == []
    bench.clock.advance(hours=1)
    assert bench.cycle() == ["request_promotion"]
    assert [each.status for each in bench.lab.approvals.about("strategy", strategy)] == ["pending_approval", "expired"]


def test_a_move_withdraws_the_request_that_it_overtakes(bench):
    strategy = bench.ready_for_paper()
    bench.lab.strategies.move(strategy, Stage.ARCHIVED, Actor.USER)
    assert bench.waiting() == []


@pytest.mark.parametrize(("loss", "asked"), [(-1499, False), (-1500, True)])
def test_a_drawdown_of_fifteen_percent_asks_to_dethrone(bench, loss, asked):
    strategy = bench.on_paper()
    bench.trade(strategy, [loss])
    assert ("request_dethrone" in bench.cycle()) is asked
    assert bench.stage(strategy) is Stage.PAPER


def test_an_approved_dethroning_is_the_brains_judgement_and_counts(bench):
    strategy = bench.live()
    bench.trade(strategy, [-1600], "live")
    bench.cycle()
    bench.decide(strategy)
    assert bench.outcomes() == [(strategy, 0.03, WENT_LIVE), (strategy, -0.05, ARCHIVED)]
    assert (bench.stage(strategy), bench.confidence()) == (Stage.ARCHIVED, 0.58)
    assert bench.tasks()[-1].type == "post_mortem"
    assert len(bench.lab.lessons.search("too far live")) == 1


def test_a_denied_dethroning_returns_only_for_a_deeper_drawdown(bench):
    strategy = bench.on_paper()
    bench.trade(strategy, [-1600])
    bench.cycle()
    bench.decide(strategy, Verdict.DENY)
    bench.clock.advance(days=10)
    bench.trade(strategy, [50])
    assert bench.cycle() == []
    bench.trade(strategy, [-200])
    assert bench.cycle() == ["request_dethrone"]


def test_a_deeper_drawdown_on_paper_never_hides_one_with_real_money(bench):
    strategy = bench.live()
    bench.trade(strategy, [-3000])
    bench.cycle()
    bench.decide(strategy, Verdict.DENY)
    bench.clock.advance(days=10)
    bench.trade(strategy, [-1600], "live")
    assert bench.cycle() == ["request_dethrone"]
    [request] = bench.waiting()
    assert request.reason.startswith("Live drawdown: 16.0%")
    assert "Paper drawdown" in request.reason


def test_a_dethroning_is_checked_again_when_it_is_approved(bench):
    strategy = bench.on_paper()
    bench.trade(strategy, [-1600])
    bench.cycle()
    bench.configure("[brain]\ndethrone_drawdown = 0.2\n")
    with pytest.raises(NotAppliedError, match="no longer over the limit"):
        bench.decide(strategy)


def test_taking_evidence_away_is_no_new_evidence(bench):
    strategy = bench.register()
    bench.make_robust(strategy)
    spare = bench.attach(strategy, "perturbation", 2)
    bench.cycle()
    bench.decide(strategy, Verdict.DENY)
    bench.lab.runs.set_excluded(spare[:1], True, Actor.USER)
    assert bench.cycle() == []
    bench.lab.runs.set_excluded(spare[:1], False, Actor.USER)
    bench.lab.strategies.detach(strategy, spare[1:], Actor.USER)
    assert bench.cycle() == []
    bench.module.write_text("PERIOD = 200\n")
    assert bench.cycle() == ["request_promotion"]


def test_a_refusal_covers_the_trades_that_came_while_it_waited_but_no_later_one(bench):
    strategy = bench.ready_for_live()
    bench.trade(strategy, [7])
    bench.decide(strategy, Verdict.DENY)
    assert bench.cycle() == []
    bench.lab.trades.remove(Query("pnl<8 pnl>0"), actor=Actor.USER)
    assert bench.cycle() == []
    bench.trade(strategy, [9])
    assert bench.cycle() == ["request_promotion"]


def test_a_denied_dethroning_covers_the_drawdown_as_it_stood_and_any_shallower(bench):
    strategy = bench.on_paper()
    bench.trade(strategy, [-1600])
    bench.cycle()
    bench.trade(strategy, [-200])
    bench.decide(strategy, Verdict.DENY)
    bench.clock.advance(days=10)
    assert bench.cycle() == []
    assert bench.lab.trades.remove(Query("pnl>-300"), actor=Actor.USER) == 1
    assert bench.cycle() == []


def test_the_list_says_when_the_watch_on_a_live_strategy_lacks_a_balance(bench):
    strategy = bench.live()
    trade = {"closed_at": "2025-01-06", "pnl": -500, "kind": "live"}
    bench.lab.trades.import_value(trade, "a bot", TradeLabels(strategy=strategy), actor=Actor.BOT)
    assert bench.strategy(strategy).blocking_gate == "live_drawdown"
    assert "balance at the first live trade" in bench.strategy(strategy).blocker
