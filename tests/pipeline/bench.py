"""A lab with shortcuts for giving strategies evidence. Everything goes through the real doors."""

from datetime import timedelta

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.ingest.service import IngestOptions
from forven_tui.lab.lab import open_lab, open_or_create_lab
from forven_tui.strategies.records import Role
from forven_tui.trades.rules import TradeLabels
from tests.builders import write_skill

SKILL = "indicator-rsi-1h"
GO_LIVE = Decision(Verdict.APPROVE, confirm="GO LIVE", ceiling_usd=500)
STEADY = (0.02, -0.01) * 10
WINNING = (100, 100, -50) * 4
FITTED = {"start": "1998-01-01", "end": "2001-12-31"}
#: Long enough for a Sharpe ratio of 1 to hold after some dozens of trials.
HELD_OUT = {"start": "2002-01-01", "end": "2021-12-31"}


#: A range, unlike `itertools.count`, can be copied.
_ENOUGH = 10**9


class Bench:
    def __init__(self, home, clock):
        self.home = home
        self.clock = clock
        self.lab = open_or_create_lab(home, clock=clock)
        self._numbers = iter(range(1, _ENOUGH))
        self._folds = iter(range(_ENOUGH))
        self._days = iter(range(_ENOUGH))
        self._first_day = clock() - timedelta(days=1000)
        self.skill_file = write_skill(home, SKILL, 0.6)
        self.module = home / "strategy.py"
        self.module.write_text("PERIOD = 14\n")

    def configure(self, settings):
        (self.home / "forven-tui.toml").write_text(settings)
        self.lab.close()
        self.lab = self.another_process()

    def another_process(self):
        return open_lab(self.home, clock=self.clock)

    def register(self, **fields):
        fields = {"module": self.module, "cited_skills": [SKILL]} | fields
        return self.lab.strategies.add(f"RsiDip {next(self._numbers)}", Actor.USER, **fields).id

    def attach(self, owner, role="backtest", count=1, actor=Actor.USER, **figures):
        good = {"strategy": "RsiDip", "trades": 20, "sharpe": 1.0, "max_drawdown": 0.1, "total_return": 0.1}
        runs = [good | self._dates(role) | {"params": {"n": next(self._numbers)}} | figures for _ in range(count)]
        return self.lab.ingest.value(runs, "a test", actor, self.options(owner, role)).run_ids

    def options(self, owner, role="backtest"):
        return IngestOptions(attach_to=owner, role=Role(role))

    def _dates(self, role):
        if role != "walk-forward":
            return FITTED if role in ("backtest", "in-sample") else HELD_OUT
        year = 2002 + next(self._folds) % 20
        return {"start": f"{year}-01-01", "end": f"{year}-12-31"}

    def make_robust(self, strategy, actor=Actor.USER):
        self.attach(strategy, "out-of-sample", actor=actor, trade_returns=list(STEADY))
        self.attach(strategy, "walk-forward", 2, actor)
        self.attach(strategy, "perturbation", 3, actor)

    def trade(self, strategy, profits=WINNING, kind="paper"):
        rows = [
            {
                "closed_at": (self._first_day + timedelta(days=2 * next(self._days))).isoformat(),
                "pnl": pnl,
                "kind": kind,
            }
            for pnl in profits
        ]
        self.lab.trades.import_value(rows, "a test", TradeLabels(strategy=strategy, balance=10_000), actor=Actor.USER)

    def in_gauntlet(self, **fields):
        strategy = self.register(**fields)
        self.attach(strategy)
        self.cycle()
        return strategy

    def ready_for_paper(self, **fields):
        strategy = self.register(**fields)
        self.make_robust(strategy)
        self.cycle()
        return strategy

    def on_paper(self, **fields):
        strategy = self.ready_for_paper(**fields)
        self.decide(strategy)
        return strategy

    def ready_for_live(self, **fields):
        strategy = self.on_paper(**fields)
        self.trade(strategy)
        self.cycle()
        return strategy

    def live(self, **fields):
        strategy = self.ready_for_live(**fields)
        self.decide(strategy, GO_LIVE)
        return strategy

    def died_in_gauntlet(self, **fields):
        strategy = self.in_gauntlet(**fields)
        self.attach(strategy, "perturbation", 3, sharpe=0.1)
        self.cycle()
        return strategy

    def trip_kill_switch(self):
        self.lab.risk.report_equity(1000, Actor.BOT)
        self.lab.risk.report_equity(850, Actor.BOT)

    def cycle(self):
        """What it decided."""
        return [decision.action for decision in self.lab.brain.run().decisions]

    def decide(self, target, decision=None):
        (approval,) = self.waiting(target)
        decision = Decision(decision, "Try a longer window") if isinstance(decision, Verdict) else decision
        return self.lab.approvals.decide(approval.id, decision or Decision(Verdict.APPROVE), Actor.USER)

    def waiting(self, target=None):
        return [each for each in self.lab.approvals.pending.rows() if target in (None, each.target_id)]

    def strategy(self, strategy):
        return self.lab.strategies.get(strategy)

    def stage(self, strategy):
        return self.strategy(strategy).stage

    def tasks(self, text=""):
        """Oldest first."""
        return list(self.lab.tasks.listing.rows(Query(text, reverse=True)))

    def decisions(self, text=""):
        return list(self.lab.brain.decisions.rows(Query(text, reverse=True)))

    def outcomes(self):
        query = "SELECT strategy_id, confidence_delta, triggered_by FROM skill_outcome_events ORDER BY id"
        return self.lab.store.own.execute_sql(query).fetchall()

    def confidence(self):
        self.lab.skills.refresh()
        return self.lab.skills.row(SKILL).confidence

    def contents(self):
        """Everything stored, but for the brain's counters."""
        return [line for line in self.lab.store.own.connection().iterdump() if not line.startswith('INSERT INTO "kv"')]
