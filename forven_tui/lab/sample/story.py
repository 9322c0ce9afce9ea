"""What happened in the demo lab, day by day.

The backtests and trades were really run, and so is all that learning and the brain make of them. The dates,
the citations and whatever the operator and the agents do or write are invented.
"""

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.core.permissions import Actor
from forven_tui.lab.sample.replay import Replay
from forven_tui.lessons.rules import LessonContent
from forven_tui.strategies.records import Role
from forven_tui.tasks.rules import AgentRole
from forven_tui.trades.rules import TradeKind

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
