"""Proposes each run's role from dates and settings. No run gets a role, or loses one, for having done well or badly."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.periods import Period, days_covered, span_of
from forven_tui.gates.counted_runs import SAME_DATES, overlap, same_dates, sizeable
from forven_tui.gates.searches import (
    Groups,
    Searched,
    Setting,
    Tries,
    by_dates,
    hides_settings,
    on_market_of,
    reruns,
    setting_of,
    step_from,
)
from forven_tui.gates.settings import GatesSettings
from forven_tui.strategies.records import MAIN_ROLES, EvidenceRun, Role, in_role


class Part(NamedTuple):
    """A run's roles, which may be none, and why."""

    roles: tuple[Role, ...]
    why: str


class Casting(NamedTuple):
    #: For each run on offer.
    parts: Mapping[int, Part]
    #: A run of the setting that is taken for the strategy's. None if dates single none out.
    lead: EvidenceRun | None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def propose_roles(
    runs: Sequence[EvidenceRun],
    offered: Collection[int],
    attached: Sequence[EvidenceRun],
    tries: Iterable[Tries],
    rules: GatesSettings,
    chosen: EvidenceRun | None = None,
) -> Casting:
    """`runs` are all of one name, of which those `offered` get a part.

    `chosen` is a run of the setting that the operator trades.
    """
    held = {run.run_id for run in attached}
    waiting = [run for run in runs if run.run_id in offered and run.run_id not in held]
    every = [*{run.run_id: run for run in (*runs, *attached)}.values()]
    groups = by_dates(every)
    tested = in_role(attached, Role.IN_SAMPLE, Role.BACKTEST) or in_role(attached, Role.OUT_OF_SAMPLE)
    if chosen and tested and setting_of(chosen) not in map(setting_of, tested):
        raise InvalidInputError(
            f"Run {tested[0].run_id} is attached, and has another setting. Take the roles of that setting away first."
        )
    leads = [chosen] if chosen else tested or _carried_forward(every, groups)
    if not leads:
        note = "Its dates do not show which of its settings you trade, and the best result is no guide."
        return Casting({run.run_id: Part((), "no setting is chosen") for run in waiting}, None, (note,) * bool(waiting))
    search = Searched(groups, tries, {*map(setting_of, leads)})
    study = _Study(groups, search, attached, rules)
    undated = {setting_of(run) for run in every if run.period is None}
    study.cast(waiting, is_search_undated=len(undated - {setting_of(run) for run in every if run.period}) > 1)
    warnings = [
        f"Holdout {run.run_id} is on dates that other runs searched, so it is no true holdout."
        for run in in_role(attached, Role.OUT_OF_SAMPLE)
        if run.period and search.covers(run.period)
    ]
    lead = next((run for run in leads if run.period), leads[0])
    return Casting(study.parts, lead, (*study.notes, *study.mixtures()), tuple(warnings[:1]))


def _carried_forward(runs: Sequence[EvidenceRun], groups: Groups) -> list[EvidenceRun]:
    """The runs of the setting that went on from the largest search, else was tested longest, else most often."""
    by_setting = defaultdict(list)
    for run in runs:
        by_setting[setting_of(run)].append(run)
    tried = {period: {*map(setting_of, group)} for period, group in groups.items()}
    search = max((each for each in tried if len(tried[each]) > 1), key=lambda each: len(tried[each]), default=None)

    def use(setting: Setting) -> tuple[bool, int, int]:
        periods = [run.period for run in by_setting[setting] if run.period]
        went_on = bool(search and setting in tried[search] and not all(overlap(search, each) for each in periods))
        # In months, so that an indicator's warm-up decides nothing.
        return went_on, round(days_covered(periods) / 30), len(by_setting[setting])

    uses = {setting: use(setting) for setting in by_setting}
    most = max(uses.values(), default=None)
    leading = [setting for setting in uses if uses[setting] == most]
    return by_setting[leading[0]] if len(leading) == 1 else []


def _within(inner: Period, outer: Period) -> bool:
    return inner.shared_days(outer) >= SAME_DATES * inner.days


def _periods(runs: Iterable[EvidenceRun]) -> dict[Period, EvidenceRun]:
    return {run.period: run for run in runs if run.period}


def _meeting(period: Period, others: Mapping[Period, EvidenceRun]) -> EvidenceRun | None:
    return next((run for each, run in others.items() if overlap(period, each)), None)


class _Study:
    def __init__(self, groups: Groups, search: Searched, attached: Sequence[EvidenceRun], rules: GatesSettings) -> None:
        self.parts: dict[int, Part] = {}
        self.notes: list[str] = []
        self._groups, self._search, self._attached, self._rules = groups, search, attached, rules

    def cast(self, waiting: Sequence[EvidenceRun], *, is_search_undated: bool) -> None:
        own = [run for run in waiting if self._search.is_own(run)]
        for run in own:
            if run.period is None and (run.trades or run.listed_trades):
                self._give(run, "has no dates, so no holdout can count", Role.BACKTEST)
            elif run.period is None:
                self._give(run, "states neither dates nor trades")
        dated = sorted(((run.period, run) for run in own if run.period), key=lambda each: each[0])
        if in_role(self._attached, *MAIN_ROLES):
            clear = self._beside_attached(dated)
        elif is_search_undated and len(_periods(own)) > 1:
            clear = []
            self.notes.append("Its search has no dates, so no run is known to be a holdout. Give it its dates first.")
            for _, run in dated:
                self._give(run, "may be tuned on these", Role.BACKTEST)
        else:
            clear = self._after_fitting(dated)
        self._cast_holdouts(clear)
        self._cast_other_settings([run for run in waiting if not self._search.is_own(run)])

    def _give(self, run: EvidenceRun, why: str, *roles: Role) -> None:
        self.parts[run.run_id] = Part(roles, why)

    def mixtures(self) -> list[str]:
        """What counts together though it may not all be the strategy, which only the operator knows."""
        tested = [[run for run in group if {*self._roles(run)} & {*MAIN_ROLES}] for group in self._groups.values()]
        markets = {run.asset: run for group in tested for run in group}.values()
        found = []
        if again := [run for group in tested for run in reruns(group)]:
            found.append(
                f"Run {again[-1].run_id} repeats another with code, pairs or settings that may differ. "
                "All versions count: give no role to any that you dropped."
            )
        if any(not on_market_of(run, [*markets][:1]) for run in markets):
            found.append(
                "Its runs are on several markets, and all count: give no role to any that you never meant to trade."
            )
        return found

    def _after_fitting(self, dated: Sequence[tuple[Period, EvidenceRun]]) -> list[tuple[Period, EvidenceRun]]:
        """Casts the runs that the setting may have been chosen on, and returns those after them."""
        searched = {period for period in {each for each, _ in dated} if self._search.covers(period)}
        search = min(
            (each for each in self._search.periods if any(overlap(each, period) for period in searched)), default=None
        )
        later = [period for period, _ in dated if search and period not in searched and period.first > search.first]
        kept = []
        for period, run in dated:
            if search and _only_joins(period, search, later) and any(same_dates(search, each) for each in searched):
                self._give(run, "repeats the in-sample and holdout dates")
            else:
                kept.append((period, run))
        fitted = span_of([*(period for period, _ in kept[:1]), *(period for period, _ in kept if period in searched)])
        clear = []
        for period, run in kept:
            assert fitted
            if period.first < fitted.first or overlap(period, fitted):
                fitted = span_of([fitted, period])
            else:
                clear.append((period, run))
        tuned = kept[: len(kept) - len(clear)]
        held_out = {run.asset: run for _, run in clear}.values()
        carried = {run.run_id for _, run in tuned if on_market_of(run, held_out)}
        wholes = self._wholes(run for _, run in tuned)
        for period, run in tuned:
            if carried and run.run_id not in carried:
                self._give(run, "a market not carried on")
            elif (whole := _whole_of(period, run, wholes)) and not (search and same_dates(period, search)):
                self._give(run, f"a part of run {whole.run_id}")
            elif search and _within(period, search):
                self._give(run, "the searched dates", Role.IN_SAMPLE)
            elif period in searched:
                self._give(run, "dates searched too", Role.BACKTEST)
            elif clear and not searched:
                self._give(run, "its earliest dates", Role.IN_SAMPLE)
            else:
                self._give(run, "may be tuned on these", Role.BACKTEST)
        if clear and not searched:
            self.notes.append(
                "No search is on record, so its earliest dates are taken as those it was tuned on. "
                "If you tuned it on later ones too, make those runs backtests."
            )
        return clear

    def _beside_attached(self, dated: Sequence[tuple[Period, EvidenceRun]]) -> list[tuple[Period, EvidenceRun]]:
        """The same, where attached runs say which dates it was fitted on."""
        fitted = _periods(in_role(self._attached, Role.IN_SAMPLE, Role.BACKTEST))
        wholes = self._wholes(in_role(self._attached, Role.IN_SAMPLE, Role.BACKTEST))
        holdouts = _periods(in_role(self._attached, Role.OUT_OF_SAMPLE))
        tested = in_role(self._attached, *MAIN_ROLES)
        newest, first_day = max(run.run_id for run in tested), min(_periods(tested), default=Period(0, 0)).first
        lacks_neighbours = len(in_role(self._attached, Role.PERTURBATION)) < self._rules.min_neighbours
        clear = []
        for period, run in dated:
            fit, holdout = _meeting(period, fitted), _meeting(period, holdouts)
            is_rerun = fit and fit.period and same_dates(period, fit.period) and run.market == fit.market
            if fit and is_rerun and lacks_neighbours and run.run_id > fit.run_id and hides_settings(run):
                self._give(run, f"run {fit.run_id} again, so taken as a changed setting", Role.PERTURBATION)
            elif fit and holdout:
                self._give(run, f"overlaps both run {fit.run_id} and holdout {holdout.run_id}")
            elif whole := _whole_of(period, run, wholes):
                self._give(run, f"a part of run {whole.run_id}")
            elif fit:
                is_inside = fit.period and _within(period, fit.period)
                self._give(run, f"overlaps run {fit.run_id}", fit.role if is_inside else Role.BACKTEST)
            elif any(_is_part(period, each) for each in holdouts):
                clear.append((period, run))
            elif self._search.covers(period):
                self._give(run, "dates searched too", Role.BACKTEST)
            elif period.first < first_day and run.run_id < newest:
                self._give(run, "may be tuned on these", Role.BACKTEST)
            else:
                clear.append((period, run))
        backtests = _periods(run for _, run in dated if Role.BACKTEST in self._roles(run))
        for period, run in clear:
            if other := _meeting(period, backtests):
                self._give(run, f"overlaps run {other.run_id}", Role.BACKTEST)
        return [each for each in clear if each[1].run_id not in self.parts]

    def _wholes(self, runs: Iterable[EvidenceRun]) -> list[EvidenceRun]:
        """Those that can speak for their parts: a median of hand-picked spells says little of the whole."""
        stated = (run for run in sizeable(runs, self._rules).counted if None not in (run.sharpe, run.max_drawdown))
        return [*{(run.market, run.period): run for run in stated}.values()]

    def _roles(self, run: EvidenceRun) -> tuple[Role, ...]:
        return self.parts[run.run_id].roles if run.run_id in self.parts else ()

    def _cast_holdouts(self, clear: Sequence[tuple[Period, EvidenceRun]]) -> None:
        """Every one of them counts. A part of a longer one is a fold, and so is each of several."""
        holdouts = _periods(in_role(self._attached, Role.OUT_OF_SAMPLE)) | dict(clear)
        wholes = {each: run for each, run in holdouts.items() if not any(_is_part(each, other) for other in holdouts)}
        for period, run in clear:
            if whole := next((whole for each, whole in wholes.items() if _is_part(period, each)), None):
                if whole.market == run.market:
                    self._give(run, f"a part of holdout {whole.run_id}", Role.WALK_FORWARD)
                else:
                    self._give(run, "unsearched dates", Role.OUT_OF_SAMPLE)
            elif not all(overlap(period, each) for each in wholes) and len(wholes) == len(holdouts):
                self._give(run, "unsearched, in a row", Role.OUT_OF_SAMPLE, Role.WALK_FORWARD)
            else:
                self._give(run, "unsearched dates", Role.OUT_OF_SAMPLE)

    def _cast_other_settings(self, others: Sequence[EvidenceRun]) -> None:
        tested = {run.run_id for run in in_role(self._attached, *MAIN_ROLES)}
        tested |= {run_id for run_id, part in self.parts.items() if {*part.roles} & {*MAIN_ROLES}}
        runs = (run for group in self._groups.values() for run in group)
        proposed = [run for run in runs if Role.OUT_OF_SAMPLE in self._roles(run)]
        holdouts = [*in_role(self._attached, Role.OUT_OF_SAMPLE), *proposed]
        held_out = _periods(holdouts)
        bases: dict[int, Iterable[EvidenceRun]] = {}
        for group in self._groups.values():
            alike = {(run.market, run.params): run for run in group if run.run_id in tested}.values()
            bases |= dict.fromkeys((run.run_id for run in group), alike)
        for run in others:
            steps = ((base, step_from(base, run)) for base in bases.get(run.run_id, ()))
            if near := next((each for each in steps if each[1]), None):
                self._give(run, f"another {near[1]} than run {near[0].run_id}", Role.PERTURBATION)
            elif run.run_id in self._search.refitted and holdouts:
                self._give(run, "a refitted window", Role.WALK_FORWARD)
            elif run.run_id in self._search.refitted:
                self._give(run, "a fold, which needs a holdout first")
            elif run.period and self._search.may_be_own(run) and not _meeting(run.period, held_out):
                self._give(run, "may be of its setting", Role.BACKTEST)
            else:
                self._give(run, "another setting")


def _is_part(period: Period, whole: Period) -> bool:
    return _within(period, whole) and period.days < whole.days and not same_dates(period, whole)


def _whole_of(period: Period, run: EvidenceRun, wholes: Iterable[EvidenceRun]) -> EvidenceRun | None:
    alike = (each for each in wholes if each.market == run.market)
    return next((each for each in alike if each.period and _is_part(period, each.period)), None)


def _only_joins(period: Period, search: Period, later: Collection[Period]) -> bool:
    """Whether it runs from the searched dates into later ones, and adds no day of its own."""
    beyond = Period(search.stop, period.stop)
    shared = [Period(max(each.first, beyond.first), min(each.stop, beyond.stop)) for each in later]
    covered = days_covered(each for each in shared if each.days > 0)
    is_inside = period.first >= search.first - (1 - SAME_DATES) * search.days
    return (
        overlap(period, search)
        and is_inside
        and not _within(period, search)
        and covered >= SAME_DATES * beyond.days > 0
    )
