"""The gates into the gauntlet and into paper, which read a strategy's backtests.

Where a role has several runs, Sharpe ratios count by their median and drawdowns by their worst, so
attaching a whole sweep cannot pass a gate on its luckiest run. `counted_runs` says which runs count at all.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import median

from forven_tui.gates import counted_runs
from forven_tui.gates.counted_runs import Sifted, by_name, sizeable, unless_disputed
from forven_tui.gates.limits import PLACES, Limit
from forven_tui.gates.settings import GatesSettings
from forven_tui.strategies.gate_records import COUNT, FINE_PERCENT, MULTIPLE, PERCENT, RATIO, Gate, Result
from forven_tui.strategies.records import MAIN_ROLES, EvidenceRun, Role, in_role

_SHARPE_LABELS = {
    Role.OUT_OF_SAMPLE: "Sharpe, out of sample",
    Role.BACKTEST: "Sharpe",
    Role.IN_SAMPLE: "Sharpe, in sample",
}
_ROBUSTNESS_GATES = ("walk_forward", "perturbation", "monte_carlo")
#: Every run of a sweep can list as many trades, and each list costs up to a second.
_MOST_RESAMPLED = 5
PERCENTILE = 0.95
#: Long trade lists get fewer samples, so that no run costs more than about a second.
_MOST_DRAWS = 5_000_000
_FEWEST_SAMPLES = 100
#: Stands in for the logarithm of zero when a trade loses everything.
_RUIN = -50.0


def screen_gates(runs: Sequence[EvidenceRun], rules: GatesSettings) -> list[Gate]:
    """To enter the gauntlet. Checks on a split that the strategy does not have are left out."""
    return unless_disputed(lambda some: _screen_gates(some, rules), runs, MAIN_ROLES, "backtest")


def _screen_gates(runs: Sequence[EvidenceRun], rules: GatesSettings) -> list[Gate]:
    roles = {role: sizeable(in_role(runs, role), rules) for role in MAIN_ROLES}
    # A fall is real even if its run is no true holdout.
    falls = {
        run.run_id: run.max_drawdown for each in roles.values() for run in each.counted if run.max_drawdown is not None
    }
    roles[Role.OUT_OF_SAMPLE] = holdouts = counted_runs.holdouts(runs, rules)
    role = _most_trusted_role(roles)
    return [
        _trades(runs, rules),
        _sharpe(role, roles[role], rules),
        _drawdown(role, roles[role], falls, rules),
        *_split_gates(roles[Role.IN_SAMPLE], holdouts, rules),
        *_walk_forward_has_holdout(runs, holdouts, rules),
    ]


def robustness_gates(
    runs: Sequence[EvidenceRun], families: Collection[str], resampled_drawdown: float | None, rules: GatesSettings
) -> list[Gate]:
    """The three further tests to enter paper."""
    limit = rules.max_monte_carlo_drawdown
    monte_carlo = Limit("monte_carlo", "Monte Carlo drawdown", "at most", limit, FINE_PERCENT)
    wanted = f"a run that lists its trades, {rules.min_trades} or more"
    return [
        # Folds can each have a name of their own, and one alone is too few to judge by.
        *unless_disputed(
            lambda some: [_walk_forward(some, rules)],
            runs,
            (Role.WALK_FORWARD,),
            "walk_forward",
            ignoring=Result.MISSING,
        ),
        _perturbation(counted_runs.neighbours(runs, families, rules), rules),
        monte_carlo.missing(wanted, "trade_list")
        if resampled_drawdown is None
        else monte_carlo.judge(resampled_drawdown, note="95th percentile of resampled trades"),
    ]


def robustness_score(gates: Iterable[Gate]) -> float | None:
    """The mean of: profitable folds, stable neighbours, and room left under the drawdown limit."""
    parts = [
        max(0.0, 1 - gate.value / gate.limit) if gate.name == "monte_carlo" else gate.value
        for gate in gates
        if gate.name in _ROBUSTNESS_GATES and gate.value is not None and gate.limit
    ]
    return round(sum(parts) / len(parts), 4) if len(parts) == len(_ROBUSTNESS_GATES) else None


def runs_to_resample(runs: Sequence[EvidenceRun], rules: GatesSettings) -> list[tuple[EvidenceRun, ...]]:
    """The trade lists for the Monte Carlo test, of which the worst result counts.

    They are each main role's longest under each name, and failing those the walk-forward folds end to end.
    """
    runs = [run for run in runs if not run.is_stranger]
    longest: list[tuple[EvidenceRun, ...]] = []
    for role in MAIN_ROLES:
        if listed := [run for run in runs if run.role is role and run.listed_trades >= rules.min_trades]:
            tied = [run for named in by_name(listed).values() for run in _longest(named)]
            longest += [(run,) for run in sorted(tied, key=_riskiest_first)[:_MOST_RESAMPLED]]
    if longest:
        return longest
    folds, _ = counted_runs.folds([run for run in runs if run.listed_trades], rules)
    return [tuple(min(_longest(fold), key=_riskiest_first) for fold in folds)] if folds else []


def _longest(runs: Sequence[EvidenceRun]) -> list[EvidenceRun]:
    most = max(run.listed_trades for run in runs)
    return [run for run in runs if run.listed_trades == most]


def _riskiest_first(run: EvidenceRun) -> tuple[float, float, float]:
    return -(run.max_drawdown or 0), run.sharpe or 0, run.total_return or 0


def _most_trusted_role(roles: Mapping[Role, Sifted]) -> Role:
    """Nothing stands in for a holdout that does not count."""
    if roles[Role.OUT_OF_SAMPLE].left_out:
        return Role.OUT_OF_SAMPLE
    counted = (role for role in MAIN_ROLES if roles[role].counted)
    return next(counted, None) or next((role for role in MAIN_ROLES if roles[role].left_out), Role.BACKTEST)


def _task_for(role: Role) -> str:
    return "out_of_sample" if role is Role.OUT_OF_SAMPLE else "backtest"


def _lack(role: Role, runs: Sifted, otherwise: str) -> str:
    """What a gate needs: a run that counts, if none of that role does."""
    if runs.counted or not runs.left_out:
        return otherwise
    return f"{'a backtest' if role is Role.BACKTEST else f'an {role} run'} that counts: {runs.remark}"


def _median_sharpe(runs: Iterable[EvidenceRun]) -> float | None:
    known = sorted(run.sharpe for run in runs if run.sharpe is not None)
    return known[len(known) // 2] / 2 + known[(len(known) - 1) // 2] / 2 if known else None


def _trades(runs: Sequence[EvidenceRun], rules: GatesSettings) -> Gate:
    limit = Limit("trades", "Trades in a stored run", "at least", rules.min_trades, COUNT)
    most = max((run.trades for run in runs if run.trades is not None and not run.is_stranger), default=None)
    if most is not None and limit.holds(most):
        return limit.judge(most)
    return limit.missing(f"a backtest with {rules.min_trades} or more trades", "backtest", value=most)


def _sharpe(role: Role, runs: Sifted, rules: GatesSettings) -> Gate:
    limit = Limit("sharpe", _SHARPE_LABELS[role], "at least", rules.min_sharpe, RATIO)
    if (sharpe := _median_sharpe(runs.counted)) is None:
        return limit.missing(_lack(role, runs, f"a Sharpe ratio in its {role} run"), _task_for(role))
    several = f"median of {len(runs.counted)} runs" * (len(runs.counted) > 1)
    return limit.judge(sharpe, note=_notes(several, runs.remark))


def _drawdown(role: Role, runs: Sifted, falls: Mapping[int, float], rules: GatesSettings) -> Gate:
    limit = Limit("max_drawdown", "Max drawdown", "at most", rules.max_drawdown, FINE_PERCENT)
    # A less trusted run can fail the gate, but not pass it in another's place.
    if all(run.max_drawdown is None for run in runs.counted) and limit.holds(max(falls.values(), default=0)):
        wanted = "a backtest that states its drawdown" if role is Role.BACKTEST else f"a drawdown in its {role} run"
        return limit.missing(_lack(role, runs, wanted), _task_for(role))
    worst = max(falls, key=falls.__getitem__)
    return limit.judge(falls[worst], note=f"run {worst} fell the most of {len(falls)} runs" * (len(falls) > 1))


def _split_gates(fitted: Sifted, holdouts: Sifted, rules: GatesSettings) -> list[Gate]:
    if not (fitted.counted or fitted.left_out):
        return []
    ratio = Limit("sharpe_ratio", "Sharpe, in / out of sample", "at most", rules.max_sharpe_ratio, MULTIPLE)
    sign = Limit("in_sample_sign", "Sharpe, in sample", "at least", 0, RATIO)
    inside, outside = _median_sharpe(fitted.counted), _median_sharpe(holdouts.counted)
    if inside is None:
        wanted = _lack(Role.IN_SAMPLE, fitted, "a Sharpe ratio in its in-sample run")
        return [ratio.missing(wanted, "backtest"), sign.missing(wanted, "backtest")]
    if outside is None:
        wanted = _lack(Role.OUT_OF_SAMPLE, holdouts, "an out-of-sample run to compare with")
        return [ratio.missing(wanted, "out_of_sample"), sign.missing(wanted, "out_of_sample", value=inside)]
    if outside > 0:
        luck = "a profit out of sample after a loss in sample is luck" if inside < 0 else ""
        return [ratio.judge(inside / outside), sign.judge(inside, note=luck)]
    if inside > 0:
        return [ratio.judge(float("inf"), text=f"{inside:.2f} / {outside:.2f}")]
    return []


def _walk_forward_has_holdout(runs: Sequence[EvidenceRun], holdouts: Sifted, rules: GatesSettings) -> list[Gate]:
    if not sizeable(in_role(runs, Role.WALK_FORWARD), rules).counted:
        return []
    limit = Limit("out_of_sample", "Out-of-sample runs", "at least", 1, COUNT)
    if lack := _lack(Role.OUT_OF_SAMPLE, holdouts, ""):
        return [limit.missing(lack, "out_of_sample", value=0)]
    note = "" if holdouts.counted else "walk-forward results count only beside an out-of-sample result"
    return [replace(limit.judge(len(holdouts.counted), note=note), close=False)]


def _walk_forward(runs: Sequence[EvidenceRun], rules: GatesSettings) -> Gate:
    limit = Limit("walk_forward", "Walk-forward folds in profit", "at least", rules.min_profitable_folds, PERCENT)
    folds, sifted = counted_runs.folds([run for run in runs if (run.total_return, run.sharpe) != (None, None)], rules)
    things = "walk-forward folds" + " over different dates" * (len(folds) < len(sifted.counted))
    gate = _share(limit, [_is_in_profit(fold) for fold in folds], rules.min_folds, things, sifted.remark)
    if gate.result is Result.MISSING and not in_role(runs, Role.OUT_OF_SAMPLE):
        # Folds that came alone would end the strategy, so they are not asked for yet.
        note = f"an out-of-sample run, and then {rules.min_folds} walk-forward folds"
        return replace(gate, note=note, needs="out_of_sample")
    return gate


def _is_in_profit(fold: Sequence[EvidenceRun]) -> bool:
    returns = [run.total_return for run in fold if run.total_return is not None]
    return round(median(returns) if returns else _median_sharpe(fold) or 0, PLACES) > 0


def _perturbation(neighbours: Sifted, rules: GatesSettings) -> Gate:
    label = f"Neighbours with Sharpe above {rules.min_sharpe:g}"
    limit = Limit("perturbation", label, "at least", rules.min_stable_neighbours, PERCENT)
    sharpes = map(_median_sharpe, _by_setting(neighbours.counted))
    stable = [round(sharpe, PLACES) > rules.min_sharpe for sharpe in sharpes if sharpe is not None]
    return _share(limit, stable, rules.min_neighbours, "neighbouring settings", neighbours.remark)


def _by_setting(runs: Sequence[EvidenceRun]) -> Iterable[list[EvidenceRun]]:
    """Where a file leaves settings unsaid, different results on the same data are different settings."""
    groups: dict[object, list[EvidenceRun]] = defaultdict(list)
    on_same_data: Counter[object] = Counter()
    for run in sorted(runs, key=lambda run: (run.sharpe is None, run.sharpe or 0)):
        setting, is_unsaid = run.params or run.name, run.omits_settings or not run.params
        data = (setting, run.market, run.start, run.end)
        on_same_data[data] += is_unsaid
        groups[setting, is_unsaid and on_same_data[data]].append(run)
    return groups.values()


def _share(limit: Limit, good: Sequence[bool], needed: int, things: str, remark: str) -> Gate:
    if len(good) < needed:
        has = f"only {len(good)}" if good else "none"
        return limit.missing(_notes(f"{needed} {things}, has {has}", remark), limit.name, text=has)
    return limit.judge(sum(good) / len(good), text=f"{sum(good)} of {len(good)}", note=remark)


def _notes(*parts: str) -> str:
    return "; ".join(filter(None, parts))


def resampled_drawdown(trade_returns: Sequence[float], samples: int, seed: int) -> float:
    """The 95th-percentile drawdown over `samples` draws, with replacement, of as many trades."""
    # Sorted, so that the order in which a file lists its trades cannot move the result.
    steps = sorted(math.log1p(each) if each > -1 else _RUIN for each in trade_returns)
    if not steps:
        return 0.0
    samples = min(samples, max(_FEWEST_SAMPLES, _MOST_DRAWS // len(steps)))
    draw = random.Random(seed).choices
    depths = sorted(_deepest(draw(steps, k=len(steps))) for _ in range(samples))
    return -math.expm1(-depths[math.ceil(PERCENTILE * samples) - 1])


def _deepest(steps: list[float]) -> float:
    """The furthest that a running sum falls below its peak."""
    depth = deepest = 0.0
    for step in steps:
        depth -= step
        if depth < 0.0:
            depth = 0.0
        elif depth > deepest:
            deepest = depth
    return deepest
