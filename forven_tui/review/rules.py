"""Works out the verdict on each strategy name of a family, and on a registered strategy's edge."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from forven_tui.core.periods import DAYS_A_YEAR, Period, length_text, span_of
from forven_tui.core.text import listed
from forven_tui.evidence.candidates import (
    Candidate,
    attached_candidate,
    candidate_among,
    joined_with,
    varying_params,
    with_paper,
)
from forven_tui.evidence.luck import MOST_LUCK, Searches, can_compare, days_until_below, expected_sharpe
from forven_tui.evidence.pooling import pool, total
from forven_tui.evidence.trials import Family, Traded, Trading, Trial, by_name, usable_among
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.review.grounds import Grounds, on_one_scale
from forven_tui.review.records import ALL_EXCLUDED, BestSetting, Forward, Review, Suspect, Verdict
from forven_tui.review.wording import LONGEST_WAIT_DAYS, dates_text, explanation, unseen
from forven_tui.runs.records import FORVEN
from forven_tui.runs.series import RunSeries, ratios_of, smoothing_of
from forven_tui.runs.wording import brief_asset, setting_text
from forven_tui.strategies.records import Edge

_PLACES = 6
#: A bot's pace is told once it should have made this many trades, or has.
_FEWEST_FOR_PACE = 20


class Reviewer:
    def __init__(self, family: Family, rules: LearningSettings, searches: Searches | None = None) -> None:
        """With the `searches` of a whole family, `family` need hold only the names to review."""
        self._family, self._rules = family, rules
        self.named = by_name(sorted((*family.trials, *family.namesakes), key=lambda trial: trial.run_id))
        self.searches = searches or Searches(self.named.values(), sum(family.declared.values()), rules)

    def reviews(
        self,
        attached: Mapping[str, Sequence[Trial]],
        trading_of: Callable[[str], Trading],
        series_of: Callable[[int], RunSeries],
    ) -> Iterator[tuple[str, Review]]:
        """By name. One with runs in several families belongs to that of its newest."""
        for name, own in self.named.items():
            if name and own[-1].family == self._family.name:
                yield name, self.grounds(name, attached, trading_of, series_of).review

    def grounds(
        self,
        name: str,
        attached: Mapping[str, Sequence[Trial]],
        trading_of: Callable[[str], Trading],
        series_of: Callable[[int], RunSeries],
    ) -> Grounds:
        family, rules, own = self._family, self._rules, self.named[name]
        usable_attached = usable_among(attached.get(name, ()), rules)
        usable = usable_among(own, rules) or usable_attached
        pick = attached_candidate if usable_attached else candidate_among
        candidate = pick(usable_attached or usable, family.swings, rules) if usable else None
        traded = family.traded.get(name)
        trading = trading_of(name) if traded else Trading((), 0)
        forward = forward_of(traded, trading, candidate, series_of) if traded else None
        review = self.review(own, usable, candidate, forward, attached.get(name, ()))
        backtests = _apart(candidate) if candidate and traded else ()
        return Grounds(review, candidate, own, self.searches, trading.days, backtests, series_of)

    def review(
        self,
        own: Sequence[Trial],
        usable: Sequence[Trial],
        candidate: Candidate | None,
        forward: Forward | None,
        attached: Sequence[Trial] = (),
    ) -> Review:
        """`own` are its runs, the newest last."""
        newest = own[-1]
        suspect = max(
            (each for each in (*own, *attached) if each.is_too_good), key=lambda each: each.sharpe or 0, default=None
        )
        like = suspect or (candidate.lead if candidate else newest)
        dates = _span(own)
        review = Review(
            strategy=newest.strategy or "",
            family=newest.family,
            verdict=Verdict.TOO_LITTLE,
            runs=len(own),
            trials=0 if candidate else self.searches.over(dates).trials,
            declared=self.searches.declared,
            max_drawdown=max(
                (t.max_drawdown for t in own if t.max_drawdown is not None and not t.excluded), default=None
            ),
            forward=forward,
            lacks="" if candidate else self._lack(own),
            seen=self._seen_around(_span([*own, *attached])),
            tool=like.tool,
            timeframe=like.timeframe,
            is_of_other_setting=bool(like.tool == FORVEN and candidate and candidate.lead not in attached),
        )
        if candidate:
            review = self._judged(review, usable, candidate)
        if suspect and suspect.sharpe and suspect.period:
            found = Suspect(suspect.run_id, suspect.sharpe, suspect.period)
            return replace(review, verdict=Verdict.TOO_GOOD, suspect=found, expected_sharpe=None, expected_margin=None)
        return review

    def _judged(self, review: Review, usable: Sequence[Trial], candidate: Candidate) -> Review:
        rules, best = self._rules, candidate.pooled
        pooled = best if len(usable) == 1 else total(pool(usable, self._family.swings))
        search = self.searches.over(candidate.period)
        luck = search.luck(candidate.z, candidate.attempts)
        # Forven tries each strategy on other timeframes and costs too, and it trades none of those.
        weighed = best if review.tool == FORVEN and not review.is_of_other_setting else pooled
        is_ruled_out = (rules.works_above_sharpe - weighed.sharpe) * math.sqrt(weighed.years) >= rules.min_strength
        loses = weighed.sharpe < rules.fails_below_sharpe and is_ruled_out
        holds = luck <= MOST_LUCK and best.days >= rules.min_days
        verdict = Verdict.HOLDS if holds else Verdict.LOSES if loses else Verdict.COULD_BE_LUCK
        mean = best.sharpe if search.mean_sharpe is None else search.mean_sharpe
        expected, margin = expected_sharpe(best.sharpe, mean, best.years)
        days_needed = None
        if verdict is Verdict.COULD_BE_LUCK and best.credited > 0:
            years = (search.z_needed(candidate.attempts) / max(best.credited, 1e-3)) ** 2
            days = max(rules.min_days, round(years * DAYS_A_YEAR))
            days_needed = max(1, days - best.days)
        return replace(
            review,
            verdict=verdict,
            trials=search.trials,
            searched=search.searched,
            covered=_span(usable),
            years=round(pooled.years, 3),
            sharpe=round(pooled.sharpe, _PLACES),
            best_sharpe=round(max(trial.sharpe or 0 for trial in usable), _PLACES),
            luck=luck,
            expected_sharpe=round(expected, _PLACES),
            expected_margin=margin,
            days_needed=days_needed,
            best=_best(candidate, usable),
        )

    def _lack(self, own: Sequence[Trial]) -> str:
        """Of the run that comes nearest."""
        included = [trial for trial in own if not trial.excluded]
        enough = [trial for trial in included if (trial.trades or 0) >= self._rules.min_trades]
        if any(trial.sharpe is not None for trial in enough):
            return "dates"
        return "a Sharpe ratio" if enough else f"{self._rules.min_trades} trades" if included else ALL_EXCLUDED

    def _seen_around(self, own: Period | None) -> Period | None:
        if own is None:
            return None
        seen = self.searches.seen
        first = bisect_right(seen, own.first, key=lambda each: each.stop)
        return span_of([own, *seen[first : bisect_left(seen, own.stop, key=lambda each: each.first)]])


def forward_of(
    traded: Traded, trading: Trading, candidate: Candidate | None, series_of: Callable[[int], RunSeries]
) -> Forward:
    days, bot_days = trading
    runs = _apart(candidate) if candidate else []
    backtest, forward, _ = on_one_scale([series_of(run.run_id) for run in runs], days)
    compared = bool(forward) and can_compare(backtest)
    below_after = days_until_below(backtest, forward.values()) if compared else None
    expected = sum(run.trades or 0 for run in runs) / (sum(run.days for run in runs) or 1) * bot_days
    return Forward(
        *traded,
        verdict="below" if below_after else "losing" if traded.pnl < 0 else "on_track",
        period=Period(days[0].day, days[-1].day + 1),
        compared=compared,
        below_after=below_after,
        pace=traded.trades / expected if expected and max(expected, traded.trades) >= _FEWEST_FOR_PACE else None,
    )


def _span(trials: Sequence[Trial]) -> Period | None:
    return span_of(trial.period for trial in trials)


def _best(candidate: Candidate, usable: Sequence[Trial]) -> BestSetting:
    lead, runs = candidate.lead, _apart(candidate)
    gainer = max(runs, key=lambda run: (run.sharpe or 0) * run.days)
    markets = {run.asset for run in usable if run.period == lead.period}
    is_picked = len(markets) > 1 and lead.asset and brief_asset(lead.asset) == lead.asset
    parts = (
        f"{run.sharpe:z.2f} in {run.period} (run {run.run_id})"
        for run in sorted(runs, key=lambda run: run.period or ())
    )
    return BestSetting(
        lead.run_id,
        setting_text(varying_params(lead, usable)),
        *candidate.pooled,
        market=lead.asset if is_picked and len(runs) == 1 else None,
        parts=listed(parts) if len(runs) > 1 else "",
        own_share=gainer.own_share,
        doubt_about_losses=gainer.doubt_about_losses(max(0, gainer.sharpe or 0) * gainer.own_share),
        smoothing=gainer.smoothing or 1,
        market_return=gainer.market_return if (gainer.total_return or 0) > 0 else None,
        exposure=gainer.exposure,
        win_rate=gainer.win_rate,
    )


def _apart(candidate: Candidate) -> list[Trial]:
    """Its leading run, and the longest of the others that share no day, so that no trade counts twice."""
    taken: dict[Period, Trial] = {}
    for run in (candidate.lead, *sorted(candidate.runs[1:], key=lambda run: -run.days)):
        if run.period and all(run.period.shared_days(other) <= 1 and run.period != other for other in taken):
            taken[run.period] = run
    return [*taken.values()]


class EdgeJudge:
    """The verdict that the gate into live reads, for every strategy that came out of one search.

    It rests on a strategy's attached runs, its retried holdouts and its paper days.
    """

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
        if (grounds := self.grounds(run_ids, holdouts, trading)) is None or grounds.candidate is None:
            wanted = f"an attached run with dates, a Sharpe ratio and {self._rules.min_trades} trades"
            explained = f"Too little to judge: it lacks {wanted}."
            trials = len(self._trials.keys() & run_ids)
            return Edge(verdict=Verdict.TOO_LITTLE, trials=trials, explanation=explained, wanted=wanted)
        unattached = [each for each in grounds.candidate.runs if each.run_id not in run_ids]
        holdout = grounds.review.seen and unseen(grounds.review.seen, grounds.review.days_needed or 0, today)
        dates = holdout and [*map(str, holdout.dates)]
        return replace(edge_of(grounds.review), wanted=_wanted(grounds.review, unattached, holdout), next_holdout=dates)

    def grounds(self, run_ids: Collection[int], holdouts: Collection[int], trading: Trading) -> Grounds | None:
        attached = [self._trials[each] for each in sorted(run_ids) if each in self._trials]
        if not (usable := usable_among(attached, self._rules)):
            return None
        picked = attached_candidate(usable, self._swings, self._rules, holdouts)
        candidate, forward = self._with_retries(picked, run_ids, holdouts), None
        if days := trading.days:
            traded = Traded(sum(day.trades for day in days), sum(day.pnl for day in days))
            forward = forward_of(traded, trading, picked, self._series_of)
            candidate = with_paper(candidate, _as_trial(trading, picked.lead), self._swings)
        suspects = [self._suspects[name] for name in {each.name for each in attached} if name in self._suspects]
        review = self._reviewer.review([*suspects, *attached], usable, candidate, forward)
        own = self._reviewer.named[picked.lead.name] if picked.lead.name else attached
        return Grounds(review, candidate, own, self._reviewer.searches, days, _apart(picked), self._series_of)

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


def edge_of(review: Review) -> Edge:
    return Edge(
        verdict=review.verdict,
        trials=review.trials,
        luck=review.luck,
        most_luck=MOST_LUCK,
        expected_sharpe=review.expected_sharpe,
        expected_margin=review.expected_margin,
        forward=review.forward.verdict if review.forward else None,
        explanation=explanation(review),
    )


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


def _wanted(review: Review, unattached: Sequence[Trial], holdout: Period | None) -> str:
    if review.suspect:
        return f"run {review.suspect.run_id} checked for look-ahead and unreal fills, then excluded or corrected"
    if review.forward and review.forward.verdict == "below":
        return "a backtest that its trades bear out: backtest the dates that it traded, and compare the fills"
    if review.verdict is Verdict.HOLDS or not holdout:
        return ""
    days = review.days_needed or 0
    more = f"about {length_text(days)} more like this" if 0 < days <= LONGEST_WAIT_DAYS else "a stronger result"
    counting = f". Run {unattached[0].run_id} counts too, as another try of its setting" if unattached else ""
    return f"an edge beyond luck: {more}, on paper or in a new holdout such as {dates_text(holdout)}{counting}"
