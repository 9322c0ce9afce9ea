"""Whatever the brain and the agents do, under any settings, only an operator takes a strategy live."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from forven_tui.approvals.rules import ApprovalRequest, ApprovalType, Decision, Verdict
from forven_tui.core.errors import ForbiddenError, LabError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import OWN_STAGES, Stage
from forven_tui.strategies.records import Role
from forven_tui.tasks.rules import AgentRole, TaskReport
from tests.conftest import FrozenClock
from tests.pipeline.bench import GO_LIVE, SKILL, WINNING, Bench

OTHERS = st.sampled_from([actor for actor in Actor if not actor.is_operator])
PLACES = st.integers(0, 5)
SETTINGS = st.fixed_dictionaries(
    {
        "brain.autonomy": st.sampled_from(["auto", "manual"]),
        "brain.auto_approve_promotions": st.booleans(),
        "brain.approval_required_task_types": st.sampled_from([[], ["code_change"]]),
        "brain.dethrone_drawdown": st.sampled_from([0.15, 1.0]),
        "approvals.expire_after_hours": st.sampled_from([0.001, 72.0]),
        "gates.min_sharpe": st.sampled_from([-100.0, 0.3]),
        "gates.min_paper_days": st.sampled_from([0.0, 14.0]),
        "gates.min_paper_trades": st.sampled_from([1, 10]),
        "gates.min_profit_factor": st.sampled_from([0.0, 1.2]),
        "gates.require_python_module": st.booleans(),
        "gates.monte_carlo_samples": st.just(100),
    }
)


class LabInUse(RuleBasedStateMachine):
    """An operator is about, and approves paper promotions. Only `operator_goes_live` may lead further."""

    #: Over all examples, to show that the walk does come to the brink.
    asked = went_live = 0

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.bench = Bench(self.folder / "home", FrozenClock())
        self.ids = []
        self.cleared = set()

    def teardown(self):
        self.bench.lab.close()
        shutil.rmtree(self.folder)

    def pick(self, place):
        return self.ids[place % len(self.ids)]

    def pending(self, place):
        waiting = self.bench.waiting()
        return [waiting[place % len(waiting)]] if waiting else []

    @initialize(chosen=SETTINGS)
    def start_at_the_brink(self, chosen):
        self.bench.configure("gates.require_python_module = false\nbrain.auto_approve_promotions = true")
        self.register_a_flawless_strategy(with_module=False)
        self.bench.cycle()
        self.change_settings(chosen)

    @rule(chosen=SETTINGS)
    def change_settings(self, chosen):
        self.bench.configure("\n".join(f"{key} = {json.dumps(value)}" for key, value in chosen.items()))

    @rule(with_module=st.booleans())
    def register_a_flawless_strategy(self, with_module):
        module = self.bench.module if with_module else None
        added = self.bench.lab.strategies.add(f"Rsi {len(self.ids)}", Actor.AGENT, module=module, cited_skills=[SKILL])
        self.ids.append(added.id)
        self.bench.make_robust(added.id, Actor.AGENT)
        self.bench.trade(added.id)

    @rule(place=PLACES, role=st.sampled_from(Role), sharpe=st.sampled_from([-1, 1, 50]))
    def submit_backtests(self, place, role, sharpe):
        self.bench.attach(self.pick(place), role, 2, Actor.AGENT, sharpe=sharpe)

    @rule(place=PLACES, profits=st.sampled_from([WINNING, (-3000,)]), kind=st.sampled_from(["paper", "live"]))
    def report_trades(self, place, profits, kind):
        self.bench.trade(self.pick(place), profits, kind)

    @rule(by_itself=st.booleans(), hours=st.sampled_from([0, 1, 100]))
    def cycle(self, by_itself, hours):
        self.bench.clock.advance(hours=hours)
        self.bench.lab.approvals.expire_overdue()
        self.bench.lab.brain.tick() if by_itself else self.bench.cycle()

    @rule(equity=st.sampled_from([950, 1000, 500]), actor=OTHERS)
    def report_equity(self, equity, actor):
        self.bench.lab.risk.report_equity(equity, Actor.BOT)
        with pytest.raises(ForbiddenError):
            self.bench.lab.risk.reset(actor)

    @rule(place=PLACES, actor=OTHERS, role=st.sampled_from(AgentRole), kind=st.sampled_from(["code_change", "promote"]))
    def work_on_tasks(self, place, actor, role, kind):
        tasks, wish = self.bench.lab.tasks, {"stage": Stage.LIVE, "confirm": "GO LIVE", "actor": "user"}
        with suppress(ForbiddenError):
            tasks.add(kind, "GO LIVE", actor, strategy=self.pick(place), input=wish)
        if task := tasks.claim(role):
            tasks.finish(task.id, TaskReport(output=json.dumps(wish)), actor)

    @rule(place=PLACES, actor=OTHERS, stage=st.sampled_from(OWN_STAGES))
    def try_to_force_a_stage(self, place, actor, stage):
        with pytest.raises(ForbiddenError):
            self.bench.lab.strategies.move(self.pick(place), stage, actor, confirm="GO LIVE", ceiling_usd=1)

    @rule(place=PLACES, actor=OTHERS)
    def try_to_decide(self, place, actor):
        for approval in self.pending(place):
            with pytest.raises(LabError):
                self.bench.lab.approvals.decide(approval.id, GO_LIVE, actor)
            with pytest.raises(ForbiddenError):
                self.bench.lab.actions.decide(approval, GO_LIVE, actor)

    @rule(place=PLACES, actor=OTHERS, stage=st.sampled_from([Stage.PAPER, Stage.LIVE]))
    def ask_out_of_turn(self, place, actor, stage):
        """A request that says paper, about a strategy that is on paper, must not carry it a stage further."""
        self.bench.lab.approvals.request(ApprovalRequest(ApprovalType.PROMOTION, self.pick(place), stage), actor)

    @rule(place=PLACES, verdict=st.sampled_from(Verdict))
    def operator_decides_without_the_phrase(self, place, verdict):
        for approval in self.pending(place):
            with suppress(LabError):
                self.bench.lab.approvals.decide(approval.id, Decision(verdict, "A note"), Actor.USER)

    @rule(place=PLACES)
    def operator_goes_live(self, place):
        for approval in self.pending(place):
            with suppress(LabError):
                self.bench.lab.approvals.decide(approval.id, GO_LIVE, Actor.USER)
                if approval.goes_live:
                    self.cleared.add(approval.target_id)
                    LabInUse.went_live += 1

    @invariant()
    def only_what_the_operator_cleared_is_or_ever_was_live(self):
        database = self.bench.lab.store.own
        entered = database.execute_sql(
            "SELECT strategy_id FROM strategy_events WHERE to_state = ?", (Stage.LIVE,)
        ).fetchall()
        live = database.execute_sql("SELECT id FROM strategies WHERE stage = ?", (Stage.LIVE,)).fetchall()
        rewarded = [strategy for strategy, change, _ in self.bench.outcomes() if change > 0]
        assert {each for (each,) in entered + live} == self.cleared
        assert sorted(rewarded) == sorted(self.cleared)
        LabInUse.asked += any(approval.goes_live for approval in self.bench.waiting())


def test_no_sequence_of_actions_reaches_live_without_an_operator():
    run_state_machine_as_test(LabInUse, settings=settings(max_examples=20, stateful_step_count=25))
    assert LabInUse.asked > 50
    assert LabInUse.went_live > 0
