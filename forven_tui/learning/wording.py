"""What a finding says, in sentences that stay true however its runs have gone."""

from collections.abc import Iterable

from forven_tui.core.families import INDICATORS, members, spelled_in
from forven_tui.core.periods import Period, joined, length_text
from forven_tui.core.text import counted, listed, one_line
from forven_tui.evidence.forward import Traded
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.findings import Finding, supports
from forven_tui.runs.wording import money

_ACRONYMS = frozenset({"adx", "atr", "cci", "ema", "macd", "orb", "psar", "rsi", "sma", "vwap"})
_LONGEST_TEXT = 120
_MOST_NAMES = 2
#: A credited ratio within this of the plain one is not worth a mention.
_NOTICEABLE = 0.05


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
        return [*missing, "dates for its runs (give --start and --end)"]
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
