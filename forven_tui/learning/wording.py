"""Words a finding as a description and two lists of advice, in sentences that stay true however its runs go."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import median

from forven_tui.core.families import INDICATORS, members, spelled_in
from forven_tui.core.periods import Period, days_covered, joined, length_text
from forven_tui.core.text import counted, listed, one_line
from forven_tui.evidence.candidates import varying_params
from forven_tui.evidence.pooling import pool, total
from forven_tui.evidence.trials import Family, Traded, Trial
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.findings import Finding, Part, supports, weigh
from forven_tui.runs.breakdown import breakdown, standing_out
from forven_tui.runs.series import TradeList
from forven_tui.runs.wording import HOW_TO_DATE, brief_asset, made, money, setting_text

_ACRONYMS = frozenset({"adx", "atr", "cci", "ema", "macd", "orb", "psar", "rsi", "sma", "vwap"})
_LONGEST_TEXT = 120
_MOST_NAMES = 2
#: A credited ratio within this of the plain one is not worth a mention.
_NOTICEABLE = 0.05

#: Each line is under a topic, by which a rewrite finds it.
Lines = dict[str, str]

_SETTINGS_LOOKED_AT = 10
_SETTINGS_NAMED = 3


def tally(finding: Finding) -> str:
    """Such as "4 of 5 backtests in support, over 3 years, at strength 2.1"."""
    support = f"{len(finding.supporting):,} of {counted(finding.runs, 'backtest')} in support"
    if not finding.pooled.days:
        return support
    return f"{support}, over {length_text(finding.pooled.days)}, at strength {finding.strength:z.2f}"


def describe(finding: Finding) -> str:
    """Such as "MACD failed on 1d in 41 of 60 backtests (1999 to 2008): pooled Sharpe -0.31. From backtests only."."""
    claim = f"{subject(finding)} {'failed' if finding.pattern.claims_failure else 'worked'}{condition(finding)}"
    if not finding.runs:
        return f"No counted run is left to say whether {claim}."
    held = f"{claim} in {len(finding.supporting):,} of {counted(finding.runs, 'backtest')}"
    if 0 < len(finding.strategies) <= _MOST_NAMES and set(members(finding.pattern.family)) <= INDICATORS:
        held += f" of {listed(map(short, finding.strategies))}"
    forward = f"On paper or live: {record(finding.traded)}." if finding.traded.trades else "From backtests only."
    if not finding.parts:
        return f"{held} without dates. {forward}"
    return f"{held} ({coverage(part.period for part in finding.parts)}): {_pooled(finding)}. {forward}"


def lacking(finding: Finding, rules: LearningSettings) -> list[str]:
    """What stands between it and promotion."""
    missing = []
    if (more := rules.promote_at - finding.count) > 0:
        missing.append(counted(more, "more supporting backtest"))
    if rules.count_by == "run":
        return missing
    if not finding.pooled.days:
        return [*missing, f"dates for its runs ({HOW_TO_DATE})"]
    if (days := rules.min_days - finding.pooled.days) > 0:
        missing.append(counted(days, "more day"))
    if finding.strength < rules.min_strength:
        searched = " after the search that picked it" * (finding.pattern.type == "params")
        missing.append(f"strength {rules.min_strength:g}{searched} (it has {finding.strength:z.2f})")
    if not supports(finding.pattern, finding.pooled, rules):
        if finding.pattern.claims_failure:
            missing.append(f"a pooled Sharpe below {rules.fails_below_sharpe:g} (it has {finding.pooled.sharpe:z.2f})")
        else:
            missing.append(
                f"a credited Sharpe above {rules.works_above_sharpe:g} (it has {finding.pooled.credited:z.2f})"
            )
    return missing


def what_would_settle(finding: Finding, rules: LearningSettings) -> str:
    """Such as "needs 1 more supporting backtest; covered: 1999 to 2004"."""
    if not (missing := lacking(finding, rules)):
        return "nothing: it has enough support"
    parts = [f"needs {listed(missing)}{f', in {finding.pattern.regime}' if finding.pattern.regime else ''}"]
    if finding.parts:
        parts.append(f"covered: {coverage(part.period for part in finding.parts)}")
        if finding.undated and rules.count_by == "period":
            parts.append("runs without dates add to the count and not to the time")
    return "; ".join(parts)


def why_contested(finding: Finding, rules: LearningSettings) -> str:
    if finding.is_contested_by_trades:
        return f"on paper or live its strategies have {record(finding.traded)}"
    return f"to be promoted today it would need {listed(lacking(finding, rules))}"


def record(traded: Traded) -> str:
    return f"{counted(traded.trades, 'trade')}, net {money(traded.pnl)}"


def subject(finding: Finding) -> str:
    pattern = finding.pattern
    titles = (name.upper() if name in _ACRONYMS else _title(name, finding) for name in members(pattern.family))
    family = " with ".join(titles)
    return f"{family} ({short(finding.varying or pattern.setting)})" if pattern.setting else family


def condition(finding: Finding) -> str:
    pattern = finding.pattern
    if pattern.regime:
        return f" in {pattern.regime} markets"
    return f" on {short(pattern.timeframe)}" if pattern.timeframe else ""


def coverage(periods: Iterable[Period]) -> str:
    return listed(map(str, joined(periods)))


def short(text: str) -> str:
    """Users' text on one line, since a bullet that spans two ends Forven's reading of the list."""
    line = one_line(text)
    return line if len(line) <= _LONGEST_TEXT else f"{line[: _LONGEST_TEXT - 3]}..."


def _title(family: str, finding: Finding) -> str:
    """As the user spells it, where that is known."""
    spellings = (spelled_in(name, family) for name in finding.strategies if family not in INDICATORS)
    return next(filter(None, spellings), family.replace("_", " ").capitalize())


def _pooled(finding: Finding) -> str:
    pooled = finding.pooled
    if finding.pattern.claims_failure or pooled.sharpe - pooled.credited < _NOTICEABLE:
        return f"pooled Sharpe {pooled.sharpe:z.2f}"
    return f"pooled Sharpe {pooled.sharpe:z.2f}, credited with {pooled.credited:z.2f}"


class Advice:
    """A skill's two lists: where it held and where not, its markets, its settings and its forward record."""

    def __init__(
        self, finding: Finding, family: Family, trades_of: Callable[[int], TradeList], rules: LearningSettings
    ) -> None:
        self._finding, self._family, self._rules = finding, family, rules
        sides = finding.sides
        self._trials = [trial for trial in family.trials if trial.run_id in sides]
        self.works: Lines = {}
        self.fails: Lines = {}
        self._is_failure = finding.pattern.claims_failure
        self._verb, self._did = ("fail", "failed") if self._is_failure else ("hold", "held")
        self._agree, self._disagree = (self.fails, self.works) if self._is_failure else (self.works, self.fails)
        self._periods()
        self._markets()
        self._stand_outs(trades_of)
        self._settings()
        self._forward()

    def _periods(self) -> None:
        finding = self._finding
        if supporting := [trial for trial in self._trials if supports(finding.pattern, trial, self._rules)]:
            held = coverage(part.period for part in finding.parts if part.supports)
            where = f"{subject(finding)} {self._did}{condition(finding)}{held and ' in '}{held}"
            self._agree["support"] = f"{where}. {_typical(supporting)}"
        # A period that merely did not fail is no advice on what works.
        others = [p for p in finding.parts if not p.supports and not (self._is_failure and p.pooled.sharpe <= 0)]
        if others:
            self._disagree["exceptions"] = f"It did not {self._verb} in {listed(map(self._aside, others))}"

    def _markets(self) -> None:
        by_market = defaultdict(list)
        for trial in self._trials:
            if trial.asset and trial.period:
                by_market[trial.asset].append(trial)
        if len(by_market) < 2:
            return
        results = sorted(
            ((total(pool(runs, self._family.swings)), asset) for asset, runs in by_market.items()), reverse=True
        )
        for side, lines, verb in ((True, self._agree, self._did), (False, self._disagree, f"did not {self._verb}")):
            named = [
                f"{_market(asset)} ({self._ratio(pooled.sharpe, pooled.credited, side)})"
                for pooled, asset in results
                if supports(self._finding.pattern, pooled, self._rules) is side
            ]
            if named:
                lines["markets"] = f"It {verb} on {listed(named)}"

    def _stand_outs(self, trades_of: Callable[[int], TradeList]) -> None:
        """From one run, since the runs of a sweep repeat each other's trades."""
        dated = [(trial.period.days, trial.trades, trial.sharpe, trial) for trial in self._trials if trial.period]
        for *_, trial in sorted(dated, key=lambda each: each[:3], reverse=True)[:3]:
            if not (trades := trades_of(trial.run_id)):
                continue
            groups = breakdown(trades)
            for is_better, lines in ((True, self.works), (False, self.fails)):
                found = standing_out(groups, is_better=is_better)
                named = [f"{kind} {short(each.key)} ({made(each)})" for kind, each in found]
                if named:
                    how = "Better" if is_better else "Worse"
                    lines["stand_out"] = (
                        f"{how} than its other trades in {trial.period}, beyond chance: {listed(named)}"
                    )
            return

    def _settings(self) -> None:
        """Only those tried on half of its days: one lucky period proves nothing."""
        by_setting = defaultdict(list)
        for trial in self._trials:
            if trial.setting and trial.period:
                by_setting[trial.setting].append(trial)
        ranked = sorted(
            (_mean_sharpe(runs), setting)
            for setting, runs in by_setting.items()
            if 2 * days_covered(run.period for run in runs if run.period) >= self._finding.pooled.days
        )
        if len(ranked) < 2:
            return

        def label(setting: str) -> str:
            return short(setting_text(varying_params(by_setting[setting][0], self._trials)))

        (lowest, worst), (highest, best) = ranked[0], ranked[-1]
        if not (label(best) and label(worst)):
            return
        tried = f"of {len(ranked):,} settings tried"
        in_hindsight = f"Best {tried}, in hindsight: {label(best)} (Sharpe {highest:z.2f})"
        if self._is_failure:
            lines = self.works if highest > 0 else self.fails
            lines["best"] = (
                in_hindsight if highest > 0 else f"Even the best {tried}: {label(best)} (Sharpe {highest:z.2f})"
            )
            return
        steady = []
        for sharpe, setting in ranked[::-1][:_SETTINGS_LOOKED_AT]:
            parts = weigh(self._finding.pattern, by_setting[setting], self._family.swings, self._rules).parts
            held = sum(part.supports for part in parts)
            if len(parts) > 1 and held >= self._rules.min_support_share * len(parts):
                steady.append(f"{label(setting)} ({held} of {len(parts)} periods, Sharpe {sharpe:z.2f})")
        across = f"Settings that held across periods, {tried}: {'; '.join(steady[:_SETTINGS_NAMED])}"
        self.works["best"] = across if steady else in_hindsight
        if lowest <= self._rules.works_above_sharpe:
            self.fails["worst"] = f"Worst {tried}: {label(worst)} (Sharpe {lowest:z.2f})"

    def _forward(self) -> None:
        names = {trial.name: trial.strategy or "" for trial in self._trials if trial.name in self._family.traded}
        for in_profit, lines in ((True, self.works), (False, self.fails)):
            named = [
                f"{short(names[name])} ({record(traded)})"
                for name in sorted(names)
                if ((traded := self._family.traded[name]).pnl > 0) is in_profit
            ]
            if named:
                lines["forward"] = f"{'Made' if in_profit else 'Lost'} money on paper or live: {listed(named)}"

    def _aside(self, part: Part) -> str:
        return f"{part.period} ({self._ratio(part.pooled.sharpe, part.pooled.credited, part.supports)})"

    def _ratio(self, sharpe: float, credited: float, held: bool) -> str:
        was_discounted = not (held or self._is_failure) and sharpe > self._rules.works_above_sharpe
        return f"Sharpe {sharpe:z.2f}" + f", credited with {credited:z.2f}" * was_discounted


def _market(asset: str) -> str:
    return short(asset) if (brief := brief_asset(asset)) == asset else f"a list of {brief}"


def _mean_sharpe(trials: Iterable[Trial]) -> float:
    weighed = [(trial.period.days, trial.sharpe or 0) for trial in trials if trial.period]
    return round(sum(days * sharpe for days, sharpe in weighed) / sum(days for days, _ in weighed), 9)


def _typical(runs: Sequence[Trial]) -> str:
    figures = [f"Sharpe {median(run.sharpe or 0 for run in runs):z.2f}"]
    if returns := [run.total_return for run in runs if run.total_return is not None]:
        figures.append(f"return {median(returns):+.1%}")
    if drawdowns := [run.max_drawdown for run in runs if run.max_drawdown is not None]:
        figures.append(f"drawdown {median(drawdowns):.1%}")
    assets = {run.asset for run in runs}
    market = f" on {_market(asset)}" if len(assets) == 1 and (asset := assets.pop()) else ""
    names = listed(sorted({short(run.strategy) for run in runs if run.strategy}), most=2)
    whose = f"{counted(len(runs), 'supporting run')}{names and ' of '}{names}{market}"
    return f"{'Median of' if len(runs) > 1 else 'In'} {whose}: {', '.join(figures)}"
