"""What happened in the demo lab, day by day.

The backtests and trades are real, and so is all that learning and the brain make of them. The dates,
the citations and whatever the operator and the agents do or write are invented.
"""

from forven_tui.domain.actions import Actor
from forven_tui.domain.approvals import Decision, Verdict
from forven_tui.domain.lessons import LessonContent
from forven_tui.domain.pipeline.tasks import AgentRole
from forven_tui.domain.trades import TradeKind
from forven_tui.lab.sample.replay import Replay

PAPER, LIVE = TradeKind.PAPER, TradeKind.LIVE
FIRST_TESTS = ("in-sample", "out-of-sample")

# The skills that strategies cite.
RSI = "regime-trend-up-rsi"
EMA_RSI = "combo-ema-rsi-1d"
EMA_RSI_UP = "regime-trend-up-ema-rsi"
BOLLINGER = "regime-trend-up-bollinger"
STOCHASTIC = "params-stochastic-1d-lower-20-n-14-upper-80"
MACD = "indicator-macd-1h"
DONCHIAN = "failure-donchian-1d"


def tell(demo: Replay) -> None:
    _first_sweeps(demo)
    _first_strategies(demo)
    _trend_following(demo)
    _more_dip_buying(demo)
    _this_week(demo)


def _first_sweeps(demo: Replay) -> None:
    demo.days_ago(96)
    demo.lab.memory.set("Goal: two or three uncorrelated long-only strategies on US indexes, daily bars.", Actor.UI)
    for days, years in ((96, "1999-2000"), (93, "2001-2002"), (88, "2003-2004"), (85, "2005-2006")):
        demo.days_ago(days)
        demo.sweep(f"indexes-{years}")
    demo.promote(EMA_RSI, "indicator-bollinger-1d")
    demo.days_ago(81)
    demo.sweep("eurusd-2017-05")
    demo.promote(RSI, BOLLINGER, MACD)


def _first_strategies(demo: Replay) -> None:
    demo.days_ago(78)
    demo.submit("RsiEmaPullback_SPX", "rsi_ema_pullback", EMA_RSI, RSI)
    demo.submit("BollingerFade_SPX", "bollinger_fade", BOLLINGER, RSI)
    demo.submit("BollingerFade_COMP", "bollinger_fade", BOLLINGER)
    demo.submit("Donchian_COMP", "donchian_breakout", DONCHIAN)
    demo.cycle()
    demo.days_ago(77)
    demo.approve("RsiEmaPullback_SPX", "BollingerFade_SPX")
    demo.lab.memory.add("Dip buying holds up out of sample on the S&P 500. NASDAQ draws down too far.", Actor.BRAIN)

    demo.days_ago(66)
    demo.sweep("indexes-2007-2008")
    demo.lab.skills.archive("indicator-bollinger-1d", Actor.UI)
    demo.days_ago(58)
    demo.trade("RsiEmaPullback_SPX", PAPER, range(16), over_days=18)
    demo.cycle()
    demo.days_ago(57.5)
    demo.approve("RsiEmaPullback_SPX", ceiling_usd=2500)


def _trend_following(demo: Replay) -> None:
    demo.days_ago(52)
    for name in ("MacdFast_SPX", "MacdFast_COMP", "MacdMid_SPX", "MacdTrend_SPX", "MacdTrend_COMP"):
        demo.submit(name, "macd_trend", MACD)
    demo.submit("SmaCross_COMP", "sma_cross")
    demo.submit("SmaSlow_COMP", "sma_cross")
    demo.cycle()
    demo.days_ago(51)
    demo.approve("MacdTrend_SPX", "MacdTrend_COMP", "SmaSlow_COMP")

    demo.days_ago(44)
    for name in ("MacdMid_COMP", "MacdSlow_SPX", "MacdSlow_COMP"):
        demo.submit(name, "macd_trend", MACD)
    demo.trade("BollingerFade_SPX", PAPER, range(18), over_days=32)
    demo.cycle()
    demo.days_ago(43.5)
    demo.approve("BollingerFade_SPX", ceiling_usd=2500)
    demo.write_post_mortems()
    demo.lab.memory.add("No more daily MACD variants: six of eight fell at the quick screen.", Actor.BRAIN)
    demo.lab.lessons.add(
        LessonContent(
            "a skill learned on one timeframe is cited on another",
            "MACD earned its skill on hourly EUR/USD, and did not carry over to daily index bars. "
            "Test on the timeframe that you mean to trade.",
            confidence=0.7,
        ),
        Actor.UI,
    )


def _more_dip_buying(demo: Replay) -> None:
    demo.days_ago(36)
    demo.consolidate()
    demo.submit("RsiDip_SPX", "rsi_dip", RSI)
    demo.submit("RsiEmaSlow_SPX", "rsi_ema_pullback", EMA_RSI, RSI)
    demo.submit("BollingerFast_SPX", "bollinger_fade", BOLLINGER, STOCHASTIC)
    demo.cycle()
    demo.days_ago(35)
    demo.approve("RsiDip_SPX", "RsiEmaSlow_SPX")
    task = demo.lab.tasks.add("config_change", "Lower the Sharpe floor to 0.1 so that more ideas pass", Actor.AGENT)
    demo.decide(task.display_id, Decision(Verdict.DENY, "The floor is what keeps noise off paper."))

    demo.days_ago(17)
    demo.submit("StochasticDip_SPX", "stochastic_dip", STOCHASTIC, RSI)
    demo.trade("RsiDip_SPX", PAPER, range(17), over_days=17)
    demo.cycle()
    demo.days_ago(16)
    demo.approve("StochasticDip_SPX")
    demo.approve("RsiDip_SPX", ceiling_usd=1000)
    demo.write_post_mortems()
    demo.lab.lessons.add(
        LessonContent(
            "dip buyers that win three trades in four",
            "A high win rate hides rare deep losses. Size by the Monte Carlo drawdown, not by the backtest's.",
            confidence=0.8,
        ),
        Actor.UI,
    )


def _this_week(demo: Replay) -> None:
    demo.days_ago(2)
    demo.submit("StochasticDip_COMP", "stochastic_dip", STOCHASTIC)
    demo.submit("BollingerFast_COMP", "bollinger_fade", BOLLINGER, roles=FIRST_TESTS)
    demo.trade("MacdTrend_SPX", PAPER, range(22), over_days=48)
    demo.trade("MacdTrend_COMP", PAPER, range(12), over_days=47)
    demo.trade("SmaSlow_COMP", PAPER, range(9), over_days=45)
    demo.cycle()

    demo.days_ago(0.8)
    demo.submit("RsiEmaPullback_COMP", "rsi_ema_pullback", EMA_RSI, EMA_RSI_UP)
    demo.trade("RsiEmaPullback_SPX", LIVE, range(16, 51), over_days=55)
    demo.trade("BollingerFade_SPX", LIVE, range(18, 35), over_days=41)
    demo.trade("RsiDip_SPX", LIVE, range(17, 27), over_days=14)
    demo.trade("StochasticDip_SPX", PAPER, range(8), over_days=12)
    demo.cycle()
    demo.lab.memory.add("All three live strategies buy S&P 500 dips, so they will lose together.", Actor.BRAIN)
    demo.lab.tasks.add(
        "code_change", "Add a 5% stop to rsi_dip", Actor.AGENT, strategy="RsiDip_SPX", description="It has no stop."
    )

    demo.days_ago(0.2)
    demo.sweep("eurusd-2017-07")
    demo.register("DonchianFast_SPX", "donchian_breakout", DONCHIAN)
    demo.trade("RsiEmaSlow_SPX", PAPER, range(24), over_days=33)
    demo.lab.memory.add("Next: hourly EUR/USD from September 2017, to settle the SMA hypotheses.", Actor.UI)
    for month in ("09", "11"):
        demo.copy(f"sweeps/eurusd-2017-{month}.csv", f"more-results/eurusd-2017-{month}.csv")
    demo.lab.risk.set_regime("TREND_UP")
    demo.report_live_equity()
    demo.cycle()
    demo.days_ago(0.005)
    demo.lab.tasks.claim(AgentRole.SIMULATION)
    demo.cycle()
