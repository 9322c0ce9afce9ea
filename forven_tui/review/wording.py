"""Verdicts, their reasons and what to test next, in sentences that need no statistics."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from forven_tui.core.periods import DAYS_A_YEAR, Period, length_text
from forven_tui.core.text import counted, listed
from forven_tui.evidence.luck import MOST_LUCK
from forven_tui.review.records import ALL_EXCLUDED, BestSetting, Forward, Headline, NextTest, Reason, Review, Verdict
from forven_tui.runs.breakdown import Group, standing_out
from forven_tui.runs.records import FORVEN, FREQTRADE
from forven_tui.runs.wording import HOW_TO_DATE, HOW_TO_NAME, made, money, percent

LONGEST_WAIT_DAYS = 30 * DAYS_A_YEAR
_FAR_MORE_OFTEN = 2
#: A discount smaller than a fifth is not worth a sentence.
_NOTICEABLE = 1.25
_COUNTS = {
    Verdict.HOLDS: ("holds", "hold"),
    Verdict.COULD_BE_LUCK: ("could be luck", "could be luck"),
    Verdict.TOO_GOOD: ("is too good to be true", "are too good to be true"),
    Verdict.LOSES: ("loses", "lose"),
    Verdict.TOO_LITTLE: ("has too little data", "have too little data"),
}

FEWEST_DAYS = 60
_MOST_DAYS = 3 * DAYS_A_YEAR
_TIMEFRAME = re.compile(r"\d+[smhdwM]")


def headline_text(headline: Headline) -> str:
    unnamed = f"{counted(headline.unnamed, 'run')} without a name got no verdict: {HOW_TO_NAME}."
    if not headline.strategies:
        return unnamed if headline.unnamed else "No runs to review yet."
    counts = headline_counts(headline).values()
    forward = [
        f"{n:,} {what}" for n, what in ((headline.below, "below the backtest"), (headline.losing, "losing")) if n
    ]
    sentences = (
        headline.partly_imported and "An import is unfinished, so these verdicts lack trials and may be too kind.",
        headline.unnamed and unnamed,
        f"Review of {counted(headline.strategies, 'strategy', 'strategies')}: {', '.join(counts)}.",
        forward and f"On paper or live: {', '.join(forward)}.",
    )
    return " ".join(sentence for sentence in sentences if sentence)


def headline_counts(headline: Headline) -> dict[Verdict, str]:
    return {Verdict.HOLDS: "none holds"} | {
        verdict: f"{count:,} {_COUNTS[verdict][count != 1]}" + f" ({by_luck(headline)})" * (verdict is Verdict.HOLDS)
        for verdict in Verdict
        if (count := headline.verdicts.get(verdict, 0))
    }


def by_luck(headline: Headline) -> str:
    expected = headline.by_luck
    return f"about {f'{expected:,.0f}' if expected >= 1 else f'{expected:.1g}'} would by luck"


def explanation(review: Review) -> str:
    if review.suspect:
        return (
            f"Too good to be true: run {review.suspect.run_id} has a Sharpe ratio of {review.suspect.sharpe:.1f}, "
            "which points to a look at future prices, or to fills that no exchange would give."
        )
    if review.lacks == ALL_EXCLUDED:
        return "Too little to judge: all of its runs are excluded."
    if review.best is None or review.luck is None:
        return f"Too little to judge: none of its runs has {review.lacks}."
    time = length_text(review.years * DAYS_A_YEAR)
    if review.verdict is Verdict.LOSES:
        return f"Loses: it did badly enough, over {time}, to rule out a usable edge."
    if review.best.sharpe <= 0:
        return f"Could be luck: it made nothing, but over {time} a usable edge can do that too."
    if review.best.credited <= 0:
        if review.best.market_return is None:
            return "Could be luck: its gains do not outweigh its losses."
        return "Could be luck: it made no more than holding as much of the market would have."
    who = "a strategy" if review.trials == 1 else f"the best of its {review.trials:,} trials"
    chance = f"with no edge, {who} would do this well {_how_often(review.luck)}."
    if review.verdict is Verdict.HOLDS and review.is_of_other_setting:
        return f"Holds, but only with another setting than it has now: {chance}"
    if review.verdict is Verdict.HOLDS and review.lacks_market:
        return f"Holds, unless it only rode its market, whose return was not found: {chance}"
    if review.verdict is Verdict.HOLDS:
        return f"Holds{f' on {review.best.market}, the best of its markets' if review.best.market else ''}: {chance}"
    if review.luck <= MOST_LUCK:
        tested, more = (length_text(days) for days in (review.best.days, review.days_needed or 1))
        return (
            f"Could be luck: {tested} can be one kind spell of the market. About {more} more like this would settle it."
        )
    if (review.days_needed or 0) > LONGEST_WAIT_DAYS:
        return f"Could be luck: {chance} At this rate, decades more would not settle it."
    return f"Could be luck: {chance} About {length_text(review.days_needed or 1)} more like this would settle it."


def reasons(review: Review, groups: Mapping[str, Sequence[Group]]) -> Iterator[Reason]:
    """`groups` is the breakdown of its leading run."""
    yield Reason("Verdict", explanation(review))
    yield Reason("Forward", forward_text(review.forward))
    if (pace := review.forward and review.forward.pace) and not 1 / _FAR_MORE_OFTEN < pace < _FAR_MORE_OFTEN:
        how = f"{pace:.1f} times as often as" if pace > 1 else f"only {pace:.0%} as often as"
        yield Reason("Pace", f"It trades {how} its backtest. Compare their markets and settings.")
    if (best := review.best) is None:
        return
    is_forvens = review.tool == FORVEN
    if review.is_of_other_setting:
        yield Reason("Setting", "No usable run has its present market and parameters, so this judges another setting.")
    if (expected := review.expected_sharpe) is not None and (margin := review.expected_margin):
        outlook = f"about {expected:z.1f} ({expected - margin:z.1f} to {expected + margin:z.1f})"
        instead = f", not {best.sharpe:.1f}" * (best.sharpe - expected >= 0.1)
        yield Reason("Expect", f"Next year, expect a Sharpe ratio of {outlook}{instead}.")
    time = f"{length_text(review.years * DAYS_A_YEAR)} ({review.covered})"
    whose = "Its runs' out-of-sample parts" if is_forvens else "Its runs"
    yield Reason("Covers", f"{whose} cover {time}, with a pooled Sharpe ratio of {review.sharpe:z.2f}.")
    if review.max_drawdown is not None:
        yield Reason("Falls", f"The deepest drawdown in any of its runs is {percent(review.max_drawdown)}.")
    if review.runs > 1:
        which = "".join((f" ({best.setting})" * bool(best.setting), f", on {best.market}," * bool(best.market)))
        result = f"a Sharpe ratio of {best.sharpe:z.2f} over {length_text(best.days)}"
        where = f": {best.parts}" if best.parts else f", in run {best.run_id}"
        yield Reason("Best", f"Its {leading_setting(review)}{which} has {result}{where}.")
    yield Reason("Trials", _trials(review))
    if review.lacks_market:
        yield Reason("Market", "Its market's return was not found, so none of its growth is put down to that.")
    yield from _discounts(best) if best.sharpe > 0 else ()
    yield from _money(groups)


def leading_setting(review: Review) -> str:
    return "present setting" if review.tool == FORVEN and not review.is_of_other_setting else "strongest setting"


def _how_often(luck: float) -> str:
    if luck > 0.6:
        return "more often than not"
    if luck < 1e-4:
        return "less than once in 10,000"
    return f"about 1 time in {float(f'{1 / luck:.2g}'):,.0f}" if luck < 0.4 else "about half of the time"


def borne_out(forward: Forward, *, backtest_lists_trades: bool) -> str:
    """Whether the trades bear the backtest out, for where their record is shown already."""
    if forward.below_after:
        return f"Below its backtest by more than chance allows, after {counted(forward.below_after, 'trading day')}."
    if not forward.compared:
        lack = "too few trades have returns on equity" if backtest_lists_trades else "its trades were not found"
        return f"{forward.label.capitalize()}, but not compared with the backtest: {lack}."
    if forward.verdict == "losing":
        return "Losing, though not yet by more than its backtest could by chance."
    return "On track: not below its backtest by more than chance."


def forward_text(forward: Forward | None) -> str:
    if forward is None:
        return "It has backtests only, and no paper or live trades."
    record = f"{counted(forward.trades, 'paper or live trade')} ({forward.period}) made {money(forward.pnl)}"
    if forward.below_after:
        days = counted(forward.below_after, "trading day")
        return f"{record}: below its backtest by more than chance allows, after {days}."
    if not forward.compared:
        needed = "a usable run, and dated trades with their returns on both sides"
        return f"{record}. They cannot be set against its backtest, which takes {needed}."
    if forward.verdict == "losing":
        return f"{record}: it is losing, though not yet by more than its backtest could by chance."
    return f"{record}, which is not below its backtest by more than chance."


def _trials(review: Review) -> str:
    declared = f", {review.declared:,} of them declared" if review.declared else ""
    text = f"Its family ({review.family}) has {counted(review.trials, 'trial')} on those dates{declared}."
    if review.searched > review.trials:
        why = "Forven tries more than it stores, so" if review.tool == FORVEN else "So many parameters vary that"
        return f"{text} {why} they are judged as {review.searched:,}."
    return text


def _discounts(best: BestSetting) -> Iterator[Reason]:
    if best.market_return is not None and best.own_share * _NOTICEABLE < 1:
        held = "with its exposure unknown" if best.exposure is None else f"and it was {percent(best.exposure)} exposed"
        moved = f"The market moved {percent(best.market_return, signed=True)}, {held}"
        yield Reason("Market", f"{moved}: {1 - best.own_share:.0%} of its growth is put down to that.")
    if 1 + best.doubt_about_losses > _NOTICEABLE:
        yield Reason(
            "Losses", f"It won {best.win_rate or 0:.0%} of its trades: too few losses to tell how bad they can be."
        )
    if best.smoothing > _NOTICEABLE and best.own_share:
        yield Reason(
            "Streaks", "Its good and bad days come in streaks, so they count for less than as many separate ones."
        )


def _money(groups: Mapping[str, Sequence[Group]]) -> Iterator[Reason]:
    for label, how, is_better in (("Strong", "Better", True), ("Weak", "Worse", False)):
        if names := [f"{kind} {each.key} ({made(each)})" for kind, each in standing_out(groups, is_better=is_better)]:
            yield Reason(label, f"{how} than its other trades, beyond chance: {listed(names)}.")
    markets = groups.get("market", ())
    if len(markets) > 1 and (worst := markets[-1]).pnl < 0 and not worst.stands_out:
        yield Reason("Worst", f"It lost most on {worst.key} ({made(worst)}), which may be chance.")


def next_test(review: Review, today: date) -> NextTest:
    """The most useful thing to test next. Its command is text for the user to paste, and is never run."""
    if review.suspect:
        if review.tool == FREQTRADE:
            text = "Check whether it reads future candles, and then whether its fills are real."
            return NextTest(text, _command(review, "lookahead-analysis", review.suspect.period))
        return NextTest(
            "Check whether it reads future prices: delay every signal by one bar, add costs, and run it again."
        )
    if review.lacks == ALL_EXCLUDED:
        return NextTest("Include one of its runs again, or import another.")
    if review.tool == FORVEN and (review.seen is None or review.lacks == "dates"):
        return NextTest("Have Forven backtest it again: its rows do not say which dates were out of sample.")
    if review.lacks == "dates":
        return NextTest(f"Give its runs their dates: {HOW_TO_DATE}.")
    if review.seen is None:
        return NextTest(
            f"Import a whole backtest of it, with dates and {review.lacks}.", _command(review, "backtesting", None)
        )
    forward = review.forward
    if forward and forward.verdict != "on_track" and not forward.period.shared_days(review.seen):
        text = (
            f"Backtest the dates that it traded, {dates_text(forward.period)}. If that loses too, the edge has gone; "
            "if it wins, the backtest's fills are not real."
        )
        return NextTest(text, _command(review, "backtesting", forward.period))
    period = unseen(review.seen, review.days_needed or 0, today)
    return NextTest(
        _advice(review).format(f"dates that it has not seen: {dates_text(period)}"),
        _command(review, "backtesting", period),
    )


def _advice(review: Review) -> str:
    if review.verdict is Verdict.TOO_LITTLE:
        return f"Get a run with {review.lacks}, on {{}}."
    if review.verdict is Verdict.LOSES:
        return "Drop it. If you change it, test the change on {}."
    if review.forward and review.forward.verdict != "on_track":
        return "Risk no money on it until it passes, unchanged, on {}."
    if review.verdict is Verdict.HOLDS and not review.forward:
        return "Test it, unchanged, on {}. Then trade it on paper."
    return "Test it, unchanged, on {}."


def unseen(seen: Period, days: int, today: date, least: int = FEWEST_DAYS) -> Period:
    """What came after, if enough has, and else what came before."""
    days = max(min(days, _MOST_DAYS), DAYS_A_YEAR, least)
    after = Period(seen.stop, min(seen.stop + days, today.toordinal()))
    return after if after.days >= least else Period(seen.first - days, seen.first)


def dates_text(period: Period) -> str:
    return "{} to {}".format(*period.dates)


def _command(review: Review, command: str, period: Period | None) -> str | None:
    return tool_command(review.tool, review.strategy, review.timeframe, command, period)


def tool_command(tool: str, name: str, timeframe: str | None, command: str, period: Period | None) -> str | None:
    if tool != FREQTRADE:
        return None
    words = [FREQTRADE, command, *([f"--strategy={name}"] if name.startswith("-") else ["--strategy", name])]
    if timeframe and _TIMEFRAME.fullmatch(timeframe):
        words += ["--timeframe", timeframe]
    if period:
        words += ["--timerange", "-".join(f"{date.fromordinal(day):%Y%m%d}" for day in period)]
    return shlex.join(words)
