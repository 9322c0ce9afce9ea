"""The verdict that the gate into live reads: a strategy's attached runs, its retried holdouts and its paper days."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date

from forven_tui.core.periods import DAYS_A_YEAR, Period, length_text
from forven_tui.evidence.candidates import Candidate, attached_candidate, joined_with, with_paper
from forven_tui.evidence.forward import Traded, Trading
from forven_tui.evidence.luck import MOST_LUCK
from forven_tui.evidence.trials import Family, Trial, usable_among
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.review.next_test import unseen_dates
from forven_tui.review.records import Review, Verdict
from forven_tui.review.rules import Reviewer, forward_of
from forven_tui.review.wording import LONGEST_WAIT_DAYS, explanation
from forven_tui.runs.series import RunSeries, ratios_of, smoothing_of
from forven_tui.strategies.edge import Edge


class EdgeJudge:
    """Serves every strategy that came out of one search."""

    def __init__(self, search: Family, rules: LearningSettings, series_of: Callable[[int], RunSeries]) -> None:
        self._rules, self._swings, self._series_of = rules, search.swings, series_of
        self._reviewer = Reviewer(search, rules)
        self._trials = {trial.run_id: trial for trial in search.trials}
        self._suspects = {trial.name: trial for trial in search.trials if trial.is_too_good and trial.name}
        self._by_name: defaultdict[str, dict[object, list[Trial]]] = defaultdict(dict)
        for trial in usable_among((each._replace(excluded=False) for each in search.trials), rules):
            self._by_name[trial.name].setdefault(_setting(trial), []).append(self._trials[trial.run_id])

    def edge(self, run_ids: Collection[int], holdouts: Collection[int], trading: Trading, today: date) -> Edge:
        """`run_ids` are its attached runs, less its neighbours. Some of them are `holdouts`."""
        attached = [self._trials[each] for each in sorted(run_ids) if each in self._trials]
        if not (usable := usable_among(attached, self._rules)):
            wanted = f"an attached run with dates, a Sharpe ratio and {self._rules.min_trades} trades"
            explained = f"Too little to judge: it lacks {wanted}."
            return Edge(verdict=Verdict.TOO_LITTLE, trials=len(attached), explanation=explained, wanted=wanted)
        picked = attached_candidate(usable, self._swings, self._rules, holdouts)
        candidate, forward = self._with_retries(picked, run_ids, holdouts), None
        if days := trading.days:
            traded = Traded(sum(day.trades for day in days), sum(day.pnl for day in days))
            forward = forward_of(traded, trading, picked, self._series_of)
            candidate = with_paper(candidate, _as_trial(trading, picked.lead), self._swings)
        suspects = [self._suspects[name] for name in {each.name for each in attached} if name in self._suspects]
        review = self._reviewer.review([*suspects, *attached], usable, candidate, forward)
        return Edge(
            verdict=review.verdict,
            trials=review.trials,
            luck=review.luck,
            most_luck=MOST_LUCK,
            expected_sharpe=review.expected_sharpe,
            expected_margin=review.expected_margin,
            forward=forward.verdict if forward else None,
            explanation=explanation(review),
            wanted=_wanted(review, [each for each in candidate.runs if each.run_id not in run_ids], today),
        )

    def _with_retries(self, picked: Candidate, run_ids: Collection[int], holdouts: Collection[int]) -> Candidate:
        """Trying other dates or markets until a holdout passes gains nothing: all the tries count, if they were worse.

        An excluded try may be plain wrong, so it counts only as one more chance to be lucky.
        """
        lead = picked.fitted_run(holdouts)
        tries = [each for each in self._alike(picked.runs) if each.run_id not in run_ids and each.reaches_beyond(lead)]
        if included := [each for each in tries if not each.excluded]:
            whole = joined_with(lead, [*picked.runs, *included], self._swings, self._rules)
            picked = min(picked, whole, key=lambda each: each.z)
        return picked._replace(attempts=1 + len(tries) - len(included))

    def _alike(self, runs: Sequence[Trial]) -> Iterator[Trial]:
        kinds = {(run.name, _setting(run)): run for run in runs}.values()
        for name in dict.fromkeys(run.name for run in kinds):
            for alike in self._by_name[name].values():
                if any(run.name == name and alike[0].may_be_setting_of(run) for run in kinds):
                    yield from alike


def _setting(trial: Trial) -> object:
    return trial.timeframe, trial.setting


def _as_trial(trading: Trading, like: Trial) -> Trial:
    """A Sharpe ratio has no scale, so each day's profit in money serves and no balance is needed."""
    period = Period(trading.days[0].day, trading.days[-1].day + 1)
    profits = {day.day: day.pnl for day in trading.days}
    daily = [profits.get(day, 0.0) for day in range(*period)]
    # One day's trades move together, so its days are what won or lost.
    win_rate = sum(each > 0 for each in profits.values()) / len(profits)
    sharpe = ratios_of(daily, DAYS_A_YEAR)[0] or 0.0
    return Trial(0, like.recorded_at, len(profits), sharpe, period, win_rate=win_rate, smoothing=smoothing_of(daily))


def _wanted(review: Review, unattached: Sequence[Trial], today: date) -> str:
    if review.suspect:
        return f"run {review.suspect.run_id} checked for look-ahead and unreal fills, then excluded or corrected"
    if review.forward and review.forward.verdict == "below":
        return "a backtest that its trades bear out: backtest the dates that it traded, and compare the fills"
    if review.verdict is Verdict.HOLDS or not review.seen:
        return ""
    days = review.days_needed or 0
    more = f"about {length_text(days)} more like this" if 0 < days <= LONGEST_WAIT_DAYS else "a stronger result"
    counting = f". Run {unattached[0].run_id} counts too, as another try of its setting" if unattached else ""
    holdout = unseen_dates(review.seen, days, today)
    return f"an edge beyond luck: {more}, on paper or in a new holdout such as {holdout}{counting}"
