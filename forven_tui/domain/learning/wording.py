"""What a pattern's votes say, in sentences that stay true however the votes have gone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from forven_tui.domain.families import members
from forven_tui.domain.learning.patterns import Pattern
from forven_tui.domain.learning.periods import joined
from forven_tui.domain.learning.trials import Trial
from forven_tui.domain.learning.votes import BENCHMARK, Ballot, Vote, median_sharpe
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.domain.text import counted, one_line, percent_as_set

_ACRONYMS = frozenset({"adx", "atr", "cci", "ema", "macd", "orb", "psar", "rsi", "sma", "vwap"})
_MOST_LISTED = 4
_LONGEST_SETTING = 120

Trials = Mapping[int, Trial]


def vote_noun(rules: LearningSettings) -> str:
    return "period" if rules.count_by == "period" else "run"


def tally(ballot: Ballot, rules: LearningSettings) -> str:
    """Such as "4 of 5 periods in support"."""
    return f"{len(ballot.supporting):,} of {counted(len(ballot.votes), vote_noun(rules))} in support"


def describe(ballot: Ballot, rules: LearningSettings) -> str:
    """Such as "MACD failed on 1d in 4 of 5 independent periods (1999 to 2008): Sharpe ..."."""
    pattern, votes = ballot.pattern, ballot.votes
    if not votes:
        return f"No counted run is left to say whether {_claim(pattern)}."
    noun = "independent period" if rules.count_by == "period" else "run"
    held = f"{len(ballot.supporting)} of {counted(len(votes), noun)}"
    figures = [f"Sharpe {_sharpe(median(vote.sharpe for vote in votes))} median"]
    if excesses := [vote.excess_return for vote in votes if vote.excess_return is not None]:
        verb, sign = ("lagged", -1) if pattern.claims_failure else ("beat", 1)
        times = sum(sign * excess > 0 for excess in excesses)
        figures.append(f"{verb} {BENCHMARK} in {times} of {len(excesses)}")
    return f"{_claim(pattern)} in {held} ({_coverage(votes)}): {', '.join(figures)}."


def what_would_settle(ballot: Ballot, rules: LearningSettings) -> str:
    """Such as "needs 1 more period; 1999 to 2004 are covered"."""
    needed = ballot.votes_needed(rules)
    noun = vote_noun(rules)
    if needed == 0:
        return "nothing: it has enough support"
    if ballot.is_contested(rules):
        blocked = f"{len(ballot.supporting)} for, {len(ballot.contradicting)} against"
        if needed is None:
            return f"{blocked}: every vote must support it"
        more = counted(needed, f"more supporting {noun}")
        need = f"{blocked}: needs {more} to reach {percent_as_set(rules.min_support_share)}"
    else:
        need = f"needs {counted(needed or 0, f'more {noun}')}"
    if ballot.pattern.regime:
        need += f", in {ballot.pattern.regime}"
    dated = [vote for vote in ballot.votes if vote.period]
    parts = [need]
    if dated:
        parts.append(f"{_coverage(dated)} {'is' if len(dated) == 1 else 'are'} covered")
    if len(dated) < len(ballot.votes) and rules.count_by == "period":
        parts.append("runs without dates share one vote")
    return "; ".join(parts)


def findings(ballot: Ballot, trials: Trials) -> tuple[dict[str, str], dict[str, str]]:
    """What works and what does not, each line under a topic that a rewrite can find it by."""
    pattern = ballot.pattern
    agree: dict[str, str] = {}
    disagree: dict[str, str] = {}
    if supporting := ballot.supporting:
        where = f"{_subject(pattern)}{_condition(pattern)}, {_coverage(supporting)}"
        agree["support"] = f"{where}: {_typical_run(supporting, trials)}"
    if pattern.claims_failure:
        # A period that merely did not fail is no advice on what works.
        exceptions = [vote for vote in ballot.contradicting if vote.sharpe > 0]
        if exceptions:
            disagree["exceptions"] = f"It did not fail in {_listed(map(_aside, exceptions))}"
    elif ballot.contradicting:
        disagree["exceptions"] = f"It did not hold in {_listed(map(_aside, ballot.contradicting))}"

    if len(ranked := _ranked_settings(ballot, trials)) > 1:
        tried = f"of {len(ranked):,} settings tried"
        best = f"Best {tried}, in hindsight: {ranked[-1][1]}"
        if not pattern.claims_failure:
            agree["best"], disagree["worst"] = best, f"Worst {tried}: {ranked[0][1]}"
        elif ranked[-1][0] > 0:
            disagree["best"] = best
        else:
            agree["best"] = f"Even the best {tried}: {ranked[-1][1]}"
    return (disagree, agree) if pattern.claims_failure else (agree, disagree)


def _claim(pattern: Pattern) -> str:
    verb = "failed" if pattern.claims_failure else "worked"
    beat = " and beat its family's median" if pattern.setting else ""
    return f"{_subject(pattern)} {verb}{_condition(pattern)}{beat}"


def _subject(pattern: Pattern) -> str:
    titles = [
        name.upper() if name in _ACRONYMS else name.replace("_", " ").capitalize() for name in members(pattern.family)
    ]
    family = " with ".join(titles)
    return f"{family} ({_short(pattern.setting)})" if pattern.setting else family


def _condition(pattern: Pattern) -> str:
    if pattern.regime:
        return f" in {pattern.regime} markets"
    return f" on {_short(pattern.timeframe)}" if pattern.timeframe else ""


def _coverage(votes: Sequence[Vote]) -> str:
    stretches = joined([vote.period for vote in votes if vote.period])
    texts = [str(stretch) for stretch in stretches]
    if any(vote.period is None for vote in votes):
        texts.append("runs without dates")
    return _listed(texts)


def _aside(vote: Vote) -> str:
    why = "" if vote.reason.startswith("Sharpe not") else f", {vote.reason.split(' but ')[-1]}"
    return f"{vote.period or 'runs without dates'} (Sharpe {_sharpe(vote.sharpe)}{why})"


def _typical_run(votes: Sequence[Vote], trials: Trials) -> str:
    runs = [trials[run_id] for vote in votes for run_id in vote.run_ids]
    figures = [f"Sharpe {_sharpe(median(vote.sharpe for vote in votes))}"]
    if returns := [run.total_return for run in runs if run.total_return is not None]:
        figures.append(f"return {median(returns):+.1%}")
    if drawdowns := [run.max_drawdown for run in runs if run.max_drawdown is not None]:
        figures.append(f"drawdown {median(drawdowns):.1%}")
    assets = sorted({_short(run.asset) for run in runs if run.asset})
    markets = f" on {_listed(assets)}" if assets else ""
    return f"{', '.join(figures)} (medians; {counted(len(runs), 'run')}{markets})"


def _ranked_settings(ballot: Ballot, trials: Trials) -> list[tuple[float, str]]:
    """Worst first, and only those tried in most periods: one lucky period proves nothing."""
    sharpes: dict[str, list[float]] = defaultdict(list)
    for vote in ballot.votes:
        by_setting: dict[str, list[Trial]] = defaultdict(list)
        for run_id in vote.run_ids:
            by_setting[trials[run_id].setting].append(trials[run_id])
        for setting, runs in by_setting.items():
            sharpes[setting].append(median_sharpe(runs))
    periods = len(ballot.votes)
    return sorted(
        (median(values), _setting_result(setting, values, periods))
        for setting, values in sharpes.items()
        if setting and 2 * len(values) > periods
    )


def _setting_result(setting: str, sharpes: Sequence[float], periods: int) -> str:
    partly = f", tried in {len(sharpes):,} of {periods:,} periods" if len(sharpes) < periods else ""
    return f"{_short(setting)} (Sharpe {_sharpe(median(sharpes))} median{partly})"


def _listed(items: Iterable[str]) -> str:
    texts = list(items)
    if len(texts) > _MOST_LISTED + 1:
        texts[_MOST_LISTED:] = [f"{len(texts) - _MOST_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def _sharpe(value: float) -> str:
    return f"{value:.2f}"


def _short(text: str) -> str:
    """Users' text on one line, since a bullet that spans two ends Forven's reading of the list."""
    line = one_line(text)
    return line if len(line) <= _LONGEST_SETTING else f"{line[: _LONGEST_SETTING - 3]}..."
