"""Which runs count as a strategy's evidence: those large enough, on dates of their own, and of its own family.

One file or folder can name several strategies, and one strategy may be saved under several names. So a verdict
stands only if it is the same whichever of them is meant.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from forven_tui.core.families import family_of
from forven_tui.core.periods import Period
from forven_tui.core.text import name_key
from forven_tui.gates.settings import GatesSettings
from forven_tui.strategies.gate_records import Gate, Result
from forven_tui.strategies.records import MAIN_ROLES, EvidenceRun, Role, Strategy, in_role

#: Of the longer of two periods.
SAME_DATES = 0.9
_NO_DATES = "has no dates"
#: People name a run after its part in a test, which says nothing of its strategy.
_PART_OF_A_TEST = re.compile(
    r"(?:(?:back)?test|fold|forward|hold|in|is|of|oos|out|period|result|run|sample|split|strategy|train|validation"
    r"|walk|wf[ao]?|window|year|ing|q|[\W\d_])*"
)

_NAMES_SHOWN = 5
#: How the note of a gate begins when its runs name several strategies that disagree.
DISPUTED = "one strategy's runs"


class Sifted(NamedTuple):
    counted: list[EvidenceRun]
    #: Each run that does not count, with the end of the sentence "Run 7 ...".
    left_out: list[tuple[EvidenceRun, str]]

    @property
    def remark(self) -> str:
        if not self.left_out:
            return ""
        (run, why), *others = self.left_out
        return f"run {run.run_id} {why}" + f" ({len(others):,} more do not count)" * bool(others)

    def without(self, objection: Callable[[EvidenceRun], str | None]) -> "Sifted":
        judged = [(run, objection(run)) for run in self.counted]
        refused = [(run, why) for run, why in judged if why]
        return Sifted([run for run, why in judged if not why], [*self.left_out, *refused])


def sizeable(runs: Iterable[EvidenceRun], rules: GatesSettings) -> Sifted:
    """A figure from a handful of trades, or from another strategy, neither passes nor fails anything."""

    def objection(run: EvidenceRun) -> str | None:
        least = rules.min_fold_trades if run.role is Role.WALK_FORWARD else rules.min_trades
        if run.is_stranger:
            return f"is of another strategy, {run.name}: detach it, or correct its family"
        if run.trades is None and not run.listed_trades:
            return "does not state its number of trades"
        return f"has under {least} trades" if (run.trades or run.listed_trades) < least else None

    return Sifted([*runs], []).without(objection)


def holdouts(runs: Sequence[EvidenceRun], rules: GatesSettings) -> Sifted:
    """Those whose dates show that they share none with a run on which the strategy may have been fitted."""
    fitted = {run.period: run for run in in_role(runs, Role.IN_SAMPLE, Role.BACKTEST)}

    def objection(holdout: EvidenceRun) -> str | None:
        for period, other in fitted.items():
            if holdout.period is None:
                return _NO_DATES
            if period is None:
                return f"may overlap {other.role} run {other.run_id}, which {_NO_DATES}"
            if overlap(holdout.period, period):
                return f"overlaps {other.role} run {other.run_id}"
        return None

    return sizeable(in_role(runs, Role.OUT_OF_SAMPLE), rules).without(objection)


def folds(runs: Sequence[EvidenceRun], rules: GatesSettings) -> tuple[list[list[EvidenceRun]], Sifted]:
    """As many as fit end to end, chosen by their dates alone. Runs over the same dates are one, on whatever market."""
    dated = sizeable(in_role(runs, Role.WALK_FORWARD), rules).without(lambda run: None if run.period else _NO_DATES)
    chosen: dict[Period, list[EvidenceRun]] = {}
    overlapping: dict[int, str] = {}
    by_end = sorted(((run.period, run) for run in dated.counted if run.period), key=lambda each: each[0][::-1])
    for period, run in by_end:
        last = next(reversed(chosen), None)
        if last and same_dates(period, last):
            chosen[last].append(run)
        elif last and overlap(period, last):
            overlapping[run.run_id] = f"overlaps run {chosen[last][0].run_id}"
        else:
            chosen[period] = [run]
    return [*chosen.values()], dated.without(lambda run: overlapping.get(run.run_id))


def neighbours(runs: Sequence[EvidenceRun], families: Collection[str], rules: GatesSettings) -> Sifted:
    """A run that names no strategy is taken at its word."""
    return sizeable(in_role(runs, Role.PERTURBATION), rules).without(
        lambda run: f"is of another family ({run.family})" if run.family and run.family not in families else None
    )


def own_families(strategy: Strategy, runs: Iterable[EvidenceRun]) -> frozenset[str]:
    """Its own, and that of its backtests if it was registered under a name that they do not have."""
    named = frozenset({strategy.family, family_of(strategy.name)})
    tested = Counter(run.family for run in in_role(runs, *MAIN_ROLES) if _tells(run.family))
    return named if named & tested.keys() else named.union(family for family, _ in tested.most_common(1))


def with_strangers_marked(strategy: Strategy, runs: Sequence[EvidenceRun]) -> list[EvidenceRun]:
    """A stranger's family has no word in common with the strategy's. Neighbours have a stricter rule."""
    own = {word for family in own_families(strategy, runs) for word in _words(family)}
    kin = (run.name for run in runs if not _tells(run.family) or own.intersection(_words(run.family)))
    names = set(map(name_key, ("", strategy.name, *kin)))
    return [
        run if run.role is Role.PERTURBATION or name_key(run.name) in names else replace(run, is_stranger=True)
        for run in runs
    ]


def doubts(strategy: Strategy, runs: Sequence[EvidenceRun], role: Role, rules: GatesSettings) -> list[str]:
    """What to tell whoever has just attached runs in this role."""
    found, runs = [], with_strangers_marked(strategy, runs)
    if role is Role.PERTURBATION:
        sifted = [neighbours(runs, own_families(strategy, runs), rules)]
    elif role is Role.WALK_FORWARD:
        sifted = [folds(runs, rules)[1]]
        if not (strategy.stage.is_trading or in_role(runs, Role.OUT_OF_SAMPLE)):
            found.append(f"{strategy.id} has no out-of-sample run. Without one, it fails.")
    else:
        sifted = [holdouts(runs, rules), sizeable(in_role(runs, Role.IN_SAMPLE, Role.BACKTEST), rules)]
    return [*found, *(f"Not counted: {each.remark}." for each in sifted if each.left_out)]


def _tells(family: str) -> bool:
    return not _PART_OF_A_TEST.fullmatch(family)


def _words(family: str) -> list[str]:
    return re.findall(r"[^\W\d]+", family)


def same_dates(one: Period, other: Period) -> bool:
    return one.shared_days(other) >= SAME_DATES * max(one.days, other.days)


def overlap(one: Period, other: Period) -> bool:
    """One often ends on the day that the next begins."""
    return one.shared_days(other) > (min(one.days, other.days) > 2)


def by_name(runs: Sequence[EvidenceRun]) -> dict[str, list[EvidenceRun]]:
    """Under "" are those that name no strategy."""
    groups: dict[str, list[EvidenceRun]] = defaultdict(list)
    for run in runs:
        groups[run.name.casefold()].append(run)
    return groups


def unless_disputed(
    judge: Callable[[Sequence[EvidenceRun]], list[Gate]],
    runs: Sequence[EvidenceRun],
    roles: Collection[Role],
    needs: str,
    *,
    ignoring: Result | None = None,
) -> list[Gate]:
    """The gates as `judge` finds them, but missing where one name's runs in these roles give another result."""
    gates = judge(runs)
    if len({run.name for run in runs}) < 2:
        return gates
    mixed = {role for role in roles if len({run.name.casefold() for run in runs if run.role is role and run.name}) > 1}
    shared = [run for run in runs if run.role not in mixed or not run.name]
    groups = by_name([run for run in runs if run.role in mixed and run.name])
    results = {gate.name: gate.result for gate in gates if gate.result is not Result.MISSING}
    disputed = {
        gate.name
        for group in groups.values()
        for gate in judge([*shared, *group])
        if gate.result not in (results.get(gate.name, gate.result), ignoring)
    }
    if not disputed:
        return gates
    names = sorted(min(run.name for run in group) for group in groups.values())
    listed = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
    note = f"{DISPUTED}: those attached name {len(names):,} ({listed}) and disagree, so detach the others"
    return [
        replace(gate, result=Result.MISSING, note=note, needs=needs, close=False) if gate.name in disputed else gate
        for gate in gates
    ]


class Offered(NamedTuple):
    run_id: int
    name: str
    family: str


def own_runs(
    strategy: Strategy, attached: Sequence[EvidenceRun], files: Iterable[Sequence[Offered]], role: Role
) -> list[Offered]:
    """Of a file that names several strategies: those of its name, else of its attached runs' name, else its family.

    A sweep or a walk forward may name each of its runs, so there the whole family is taken.
    """
    names = ({name_key(strategy.name)}, {name_key(run.name) for run in in_role(attached, *MAIN_ROLES) if run.name})
    families = own_families(strategy, attached)

    def namesakes(runs: Sequence[Offered]) -> set[str]:
        return next(filter(None, (_names(runs) & known for known in names)), set())

    def wanted(runs: Sequence[Offered]) -> set[str]:
        if len(_names(runs)) < 2:
            return _names(runs)
        kin = _names(run for run in runs if run.family in families)
        if role is Role.PERTURBATION:
            return kin | namesakes(runs)
        return namesakes(runs) or (kin if role is Role.WALK_FORWARD or len(kin) == 1 else set())

    taken = [run for file in files for run in _only(file, wanted(file))]
    return _only(taken, namesakes(taken) or _names(taken)) if role in MAIN_ROLES else taken


def _names(runs: Iterable[Offered]) -> set[str]:
    return {name_key(run.name) for run in runs if run.name}


def _only(runs: Sequence[Offered], names: set[str]) -> list[Offered]:
    return [run for run in runs if not run.name or name_key(run.name) in names]
