"""The demo lab: real backtests from `sample_data/`, and an invented season of work on them.

The backtests and trades were really run, and so is all that learning and the brain make of them. The dates,
the citations and whatever the operator and the agents do or write are invented.
"""

import csv
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from forven_tui.approvals.rules import GO_LIVE_PHRASE, Decision, Verdict
from forven_tui.core.permissions import Actor
from forven_tui.core.places import bundled
from forven_tui.core.times import SECONDS_PER_DAY, iso
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.lab.lab import Lab, open_lab
from forven_tui.lessons.rules import LessonContent
from forven_tui.strategies.records import Role
from forven_tui.tasks.rules import POST_MORTEM, AgentRole, TaskReport
from forven_tui.trades.rules import TradeKind, TradeLabels

_ACCOUNT_USD = 10_000
_POST_MORTEM_COST_USD = 0.04


class Replay:
    """What the operator and the agents of the demo can do, on a clock that the story sets."""

    def __init__(self, lab: Lab) -> None:
        self._data = bundled("sample_data")
        self._end = self._now = lab.clock()
        self.lab = open_lab(lab.home, clock=lambda: self._now, environ=lab.environ)
        self.lab.store.own.synchronous = "OFF"  # A sample can be made again.

    @contextmanager
    def days_ago(self, days: float) -> Iterator[None]:
        """What happened then, in one transaction."""
        self._now = self._end - timedelta(seconds=round(days * SECONDS_PER_DAY))
        with self.lab.store.write() as transaction:
            yield
            # They would assess each strategy again after each of its runs, and a cycle has just done that.
            transaction.callbacks.clear()

    def copy(self, pattern: str, folder: str) -> None:
        """Files of the sample data, into a folder of the home."""
        with self.lab.store.write() as transaction:
            for source in self._data.glob(pattern):
                transaction.files.write(self.lab.home / folder / source.name, source.read_bytes())

    def sweep(self, name: str) -> None:
        self.lab.ingest.paths([self._data / "sweeps" / f"{name}.csv"], Actor.USER)
        self.lab.learning.learn()

    def backtest(self, name: str) -> None:
        """Of a strategy that nobody registers."""
        source = f"evidence/{name}.jsonl"
        self.lab.ingest.content((self._data / source).read_bytes(), f"sample_data/{source}", Actor.USER)

    def promote(self, *patterns: str) -> None:
        """The operator does not wait for enough strength."""
        for hypothesis in self._hypotheses(patterns):
            self.lab.hypotheses.promote(hypothesis, Actor.UI)

    def dismiss(self, *patterns: str) -> None:
        for hypothesis in self._hypotheses(patterns):
            self.lab.hypotheses.dismiss(hypothesis, Actor.UI)

    def consolidate(self) -> None:
        self.lab.consolidation.apply(self.lab.consolidation.preview(), Actor.UI)

    def submit(self, name: str, rule: str, *cites: str, roles: Collection[Role] = tuple(Role)) -> None:
        """An agent registers a strategy with the code of one of the sample's rules, and sends its runs in `roles`."""
        source = f"evidence/{name}.jsonl"
        runs = [json.loads(line) for line in (self._data / source).read_text().splitlines()]
        market = {"symbol": runs[0]["asset"], "timeframe": runs[0]["timeframe"]}
        strategy = self.lab.strategies.add(
            name, Actor.AGENT, module=f"strategies/{rule}.py", cited_skills=cites, **market
        )
        if not (runs := [run for run in runs if run["role"] in roles]):
            return
        (report,) = self.lab.ingest.value(runs, f"sample_data/{source}", Actor.AGENT).files
        for role in roles:
            if ids := [each for each, run in zip(report.run_ids, runs, strict=True) if each and run["role"] == role]:
                self.lab.strategies.attach(strategy.id, ids, role, Actor.AGENT)

    def trade(self, name: str, kind: TradeKind, numbers: range, *, over_days: float) -> None:
        """Some of its recorded trades, squeezed into the days up to now with their spacing kept."""
        with (self._data / "trades" / f"{name}.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))[numbers.start : numbers.stop]
        closed = [datetime.fromisoformat(row["closed_at"]) for row in rows]
        squeeze = timedelta(days=over_days) / (closed[-1] - closed[0])
        for row, moment in zip(rows, closed, strict=True):
            row["closed_at"] = iso(self._now - (closed[-1] - moment) * squeeze)
        labels = TradeLabels(strategy=name, kind=kind, allow_unknown=True)
        self.lab.trades.import_value(rows, f"sample_data/trades/{name}.csv", labels, actor=Actor.BOT)

    def report_live_equity(self) -> None:
        profit = sum(totals.pnl for totals in self.lab.trades.totals(TradeKind.LIVE).values())
        self.lab.risk.report_equity(round(_ACCOUNT_USD + profit, 2), Actor.BOT)

    def cycle(self) -> None:
        self.lab.learning.learn()
        self.lab.brain.run()

    def approve(self, *names: str, ceiling_usd: float | None = None) -> None:
        """With a ceiling, the operator also types the phrase that goes live."""
        for name in names:
            self.decide(name, Decision(Verdict.APPROVE, "", GO_LIVE_PHRASE if ceiling_usd else None, ceiling_usd))

    def decide(self, subject: str, decision: Decision) -> None:
        """On the open approval about a strategy, a skill or a task."""
        strategy = self.lab.strategies.find(subject)
        target = strategy.id if strategy else subject
        (approval,) = (each for each in self.lab.approvals.pending.rows() if each.target_id == target)
        self.lab.approvals.decide(approval.id, decision, Actor.UI)

    def write_post_mortems(self) -> None:
        while task := self.lab.tasks.claim(AgentRole.RESEARCHER, types=[POST_MORTEM]):
            report = TaskReport(output=task.description, cost_usd=_POST_MORTEM_COST_USD, claim=task.claim)
            self.lab.tasks.finish(task.id, report, Actor.AGENT)

    def _hypotheses(self, patterns: Collection[str]) -> list[Hypothesis]:
        return [each for each in self.lab.hypotheses.all() if each.pattern in patterns]


PAPER, LIVE = TradeKind.PAPER, TradeKind.LIVE
FIRST_TESTS = (Role.IN_SAMPLE, Role.OUT_OF_SAMPLE)

# The skills that strategies cite.
RSI = "regime-trend-up-rsi"
EMA_RSI = "combo-ema-rsi-1d"
EMA_RSI_UP = "regime-trend-up-ema-rsi"
BOLLINGER = "regime-trend-up-bollinger"
STOCHASTIC = "indicator-stochastic-1d"
MACD = "indicator-macd-1h"
DONCHIAN = "failure-donchian-1d"
DOWN_DAYS = "indicator-down-days-1d"


TIMEFRAME_LESSON = LessonContent(
    "a skill learned on one timeframe is cited on another",
    "MACD looked good on hourly EUR/USD, and that did not carry over to daily index bars. "
    "Test on the timeframe that you mean to trade.",
    confidence=0.7,
)
WIN_RATE_LESSON = LessonContent(
    "dip buyers that win three trades in four",
    "A high win rate hides rare deep losses. Size by the Monte Carlo drawdown, not by the backtest's.",
    confidence=0.8,
)


def tell(demo: Replay) -> None:
    demo.copy("strategies/*.py", "strategies")
    demo.copy("sweeps/eurusd-2017-0[79].csv", "more-results")
    demo.copy("sweeps/invented-2017-2018.csv", "more-results")
    _first_sweeps(demo)
    _first_strategies(demo)
    _trend_following(demo)
    _more_dip_buying(demo)
    _this_week(demo)


def _first_sweeps(demo: Replay) -> None:
    with demo.days_ago(96.3):
        demo.lab.memory.set("Goal: two or three uncorrelated long-only strategies on US indexes.", Actor.UI)
        demo.sweep("indexes-1999-2000")
    for days, years in ((93.1, "2001-2002"), (88.4, "2003-2004"), (85.2, "2005-2006")):
        with demo.days_ago(days):
            demo.sweep(f"indexes-{years}")
    with demo.days_ago(81.7):
        demo.sweep("eurusd-2017-05")
        demo.sweep("golden-cross")
        demo.backtest("CentredFade")
    with demo.days_ago(80.9):
        demo.promote(EMA_RSI, RSI, EMA_RSI_UP, BOLLINGER, STOCHASTIC, MACD, "indicator-bollinger-1d")


def _first_strategies(demo: Replay) -> None:
    with demo.days_ago(78.2):
        demo.submit("RsiEmaPullback_SPX", "rsi_ema_pullback", EMA_RSI, RSI)
        demo.submit("BollingerFade_SPX", "bollinger_fade", BOLLINGER, RSI)
        demo.submit("BollingerFade_COMP", "bollinger_fade", BOLLINGER)
        demo.submit("Donchian_COMP", "donchian_breakout", DONCHIAN)
        demo.cycle()
    with demo.days_ago(77.9):
        demo.approve("RsiEmaPullback_SPX", "BollingerFade_SPX")
        demo.lab.memory.add("Dip buying holds up out of sample on the S&P 500. NASDAQ draws down further.", Actor.BRAIN)
    with demo.days_ago(66.5):
        demo.sweep("indexes-2007-2008")
        demo.sweep("invented-2011-2016")
        demo.submit("SnapBack_2", "snap_back", DOWN_DAYS, RSI)
        demo.cycle()
    with demo.days_ago(66.2):
        demo.approve("SnapBack_2")
    with demo.days_ago(58.3):
        demo.lab.skills.archive("indicator-bollinger-1d", Actor.UI)
        demo.trade("RsiEmaPullback_SPX", PAPER, range(16), over_days=18)
        demo.cycle()


def _trend_following(demo: Replay) -> None:
    with demo.days_ago(52.4):
        for name in ("MacdFast_SPX", "MacdFast_COMP", "MacdMid_SPX", "MacdTrend_SPX", "MacdTrend_COMP"):
            demo.submit(name, "macd_trend", MACD)
        demo.submit("SmaCross_COMP", "sma_cross")
        demo.submit("SmaSlow_COMP", "sma_cross")
        demo.cycle()
    with demo.days_ago(51.9):
        demo.approve("MacdTrend_SPX", "MacdTrend_COMP", "SmaSlow_COMP", MACD)
    with demo.days_ago(44.6):
        for name in ("MacdMid_COMP", "MacdSlow_SPX", "MacdSlow_COMP"):
            demo.submit(name, "macd_trend", MACD)
        demo.trade("BollingerFade_SPX", PAPER, range(18), over_days=32)
        demo.trade("SnapBack_2", PAPER, range(24), over_days=21)
        demo.cycle()
    with demo.days_ago(43.95):
        demo.approve("SnapBack_2", ceiling_usd=2500)
        demo.write_post_mortems()
        demo.lab.memory.add("No more daily MACD variants: six of eight fell at the quick screen.", Actor.BRAIN)
        demo.lab.lessons.add(TIMEFRAME_LESSON, Actor.UI)


def _more_dip_buying(demo: Replay) -> None:
    with demo.days_ago(38.85):
        demo.consolidate()
    with demo.days_ago(36.3):
        demo.submit("RsiDip_SPX", "rsi_dip", RSI)
        demo.submit("RsiEmaSlow_SPX", "rsi_ema_pullback", EMA_RSI, RSI)
        demo.submit("BollingerFast_SPX", "bollinger_fade", BOLLINGER, STOCHASTIC)
        demo.submit("SnapBack_3", "snap_back", DOWN_DAYS, RSI)
        demo.cycle()
        task = demo.lab.tasks.add("config_change", "Lower the Sharpe floor to 0.1", Actor.AGENT)
    with demo.days_ago(35.75):
        demo.approve("RsiDip_SPX", "RsiEmaSlow_SPX", "SnapBack_3")
        demo.decide(task.display_id, Decision(Verdict.DENY, "The floor is what keeps noise off paper."))
    with demo.days_ago(17.2):
        demo.submit("StochasticDip_SPX", "stochastic_dip", STOCHASTIC, RSI)
        demo.trade("RsiDip_SPX", PAPER, range(17), over_days=17)
        demo.cycle()
    with demo.days_ago(16.1):
        demo.approve("StochasticDip_SPX")
        demo.write_post_mortems()
        demo.lab.lessons.add(WIN_RATE_LESSON, Actor.UI)


def _this_week(demo: Replay) -> None:
    with demo.days_ago(1.7):
        demo.submit("StochasticDip_COMP", "stochastic_dip", STOCHASTIC)
        demo.submit("BollingerFast_COMP", "bollinger_fade", BOLLINGER, roles=FIRST_TESTS)
        demo.trade("MacdTrend_SPX", PAPER, range(22), over_days=48)
        demo.trade("MacdTrend_COMP", PAPER, range(12), over_days=47)
        demo.trade("SmaSlow_COMP", PAPER, range(9), over_days=45)
        demo.trade("CentredFade", PAPER, range(150), over_days=56)
        demo.cycle()
    with demo.days_ago(0.8):
        demo.submit("RsiEmaPullback_COMP", "rsi_ema_pullback", EMA_RSI, EMA_RSI_UP)
        demo.trade("RsiEmaPullback_SPX", PAPER, range(16, 51), over_days=55)
        demo.trade("BollingerFade_SPX", PAPER, range(18, 35), over_days=41)
        demo.trade("RsiDip_SPX", PAPER, range(17, 27), over_days=14)
        demo.trade("SnapBack_2", LIVE, range(24, 66), over_days=42)
        demo.trade("StochasticDip_SPX", PAPER, range(8), over_days=12)
        demo.cycle()
        demo.lab.memory.add("The S&P 500 dip buyers earn on paper, but could still be luck.", Actor.BRAIN)
        why = "It sells only when RSI recovers, so nothing limits the loss on one trade."
        demo.lab.tasks.add("code_change", "Add a stop to rsi_dip", Actor.AGENT, strategy="RsiDip_SPX", description=why)
    with demo.days_ago(0.1):
        demo.sweep("eurusd-2017-11")
        demo.submit("DonchianFast_SPX", "donchian_breakout", DONCHIAN, roles=())
        demo.trade("RsiEmaSlow_SPX", PAPER, range(24), over_days=33)
        demo.trade("SnapBack_3", PAPER, range(36), over_days=34)
        demo.lab.memory.add("Next: ingest more-results/, to settle some hypotheses.", Actor.UI)
        demo.lab.risk.set_regime("TREND_UP", Actor.BOT)
        demo.report_live_equity()
        demo.cycle()
    with demo.days_ago(0.005):
        demo.dismiss("failure-ema-rsi-1d", "indicator-rsi-1d")
        demo.lab.tasks.claim(AgentRole.SIMULATION)
        demo.cycle()


def fill_with_sample(lab: Lab) -> None:
    """Fill an empty lab through the doors that users and agents take, on a clock that runs up to now."""
    replay = Replay(lab)
    with replay.lab:
        tell(replay)
    lab.review.refresh()
    lab.skills.refresh()
    lab.effectiveness.refresh()
