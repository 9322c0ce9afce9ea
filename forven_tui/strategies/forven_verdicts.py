"""Forven's own figures and verdicts on a strategy.

Its gates have other limits than ours and it does not store them, so no limit is ever shown here.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from forven_tui.core.values import as_float, as_int, as_object
from forven_tui.strategies.records import (
    COUNT,
    FINE_PERCENT,
    PERCENT,
    RATIO,
    Figures,
    Gate,
    Result,
    TimelineEvent,
    Unit,
)

#: For each of Forven's robustness tests: our name for it, its label, its main figure and unit.
_TESTS = {
    "walk_forward": ("walk_forward", "Walk-forward folds in profit", "", PERCENT),
    "param_jitter": ("perturbation", "Parameter jitter pass rate", "pass_rate", PERCENT),
    "monte_carlo": ("monte_carlo", "Monte Carlo drawdown", "max_dd_p95_ratio", FINE_PERCENT),
    "cost_stress": ("cost_stress", "Sharpe lost to higher costs", "degradation_pct", FINE_PERCENT),
    "regime_split": ("regime_split", "Regimes in profit", "profitable_regime_share", PERCENT),
}
TEST_TYPES = tuple(_TESTS)
_VERDICTS = {"PASS": Result.PASS, "FAIL": Result.FAIL}
_DRAWDOWN_KEYS = ("max_drawdown", "max_dd", "drawdown", "max_drawdown_pct")


def recorded_figures(metrics: Mapping[str, Any]) -> Figures:
    """The out-of-sample figures in a strategy's `metrics`."""
    outside = _section(metrics, "out_of_sample")
    drawdown = _first(_figure(outside, *_DRAWDOWN_KEYS), _figure(metrics, *_DRAWDOWN_KEYS))
    trades = _first(_figure(outside, "total_trades"), _figure(metrics, "total_trades"))
    return Figures(
        sharpe=_first(_figure(outside, "sharpe"), _figure(metrics, "oos_sharpe", "sharpe")),
        max_drawdown=_fraction(drawdown),
        trades=as_int(trades),
        robustness=_fraction(_figure(metrics, "robustness")),
    )


def recorded_gates(
    metrics: Mapping[str, Any],
    tests: Mapping[str, Mapping[str, Any]],
    last_event: TimelineEvent | None,
) -> list[Gate]:
    """`tests` holds the latest result of each robustness test that Forven ran."""
    figures = recorded_figures(metrics)
    inside = _first(
        _figure(_section(metrics, "in_sample"), "sharpe"),
        _figure(metrics, "is_sharpe", "in_sample_sharpe"),
    )
    factor = _figure(_section(metrics, "out_of_sample") or metrics, "profit_factor")
    plain: Sequence[tuple[str, str, float | None, Unit]] = (
        ("trades", "Trades, out of sample", figures.trades, COUNT),
        ("sharpe", "Sharpe, out of sample", figures.sharpe, RATIO),
        ("in_sample_sharpe", "Sharpe, in sample", inside, RATIO),
        ("max_drawdown", "Max drawdown", figures.max_drawdown, FINE_PERCENT),
        ("profit_factor", "Profit factor", factor, RATIO),
    )
    gates = [_gate(name, label, value, unit, None) for name, label, value, unit in plain]
    gates += [_test(kind, tests[kind]) for kind in _TESTS if kind in tests]
    if last_event and is_refusal(last_event):
        refusal = Gate(
            name="refusal",
            label="Forven's last check",
            result=Result.FAIL,
            value_text="refused",
            note=last_event.reason,
        )
        gates.append(refusal)
    return gates


def is_refusal(event: TimelineEvent) -> bool:
    """Whether Forven's gates turned a move down, as opposed to its waiting for the operator."""
    motion = event.details.get("motion")
    return (
        not event.moved and isinstance(motion, str) and "approval" not in motion and "requested_stage" in event.details
    )


def _test(kind: str, result: Mapping[str, Any]) -> Gate:
    name, label, key, unit = _TESTS[kind]
    verdict = _VERDICTS.get(str(result.get("verdict")).strip().upper())
    if kind != "walk_forward":
        value = _figure(result, key)
        in_percent = value is not None and key.endswith("_pct")
        return _gate(name, label, value / 100 if value and in_percent else value, unit, verdict)
    splits = result.get("splits")
    folds = [_figure(_section(s, "out_of_sample"), "sharpe") for s in splits] if isinstance(splits, list) else []
    known = [sharpe > 0 for sharpe in folds if sharpe is not None]
    if not known:
        return _gate(name, label, None, unit, verdict)
    return _gate(name, label, sum(known) / len(known), unit, verdict, f"{sum(known)} of {len(known)}")


def _gate(name: str, label: str, value: float | None, unit: Unit, verdict: Result | None, text: str = "") -> Gate:
    return Gate(
        name=name,
        label=label,
        result=verdict or (Result.MISSING if value is None else Result.UNJUDGED),
        value=value,
        value_text=text or ("unknown" if value is None else unit.text(value)),
    )


def _section(stored: object, key: str) -> Mapping[str, Any]:
    return as_object(as_object(stored).get(key))


def _figure(stored: Mapping[str, Any], *keys: str) -> float | None:
    for key in keys:
        if (value := as_float(stored.get(key))) is not None:
            return value
    return None


def _first(*values: float | None) -> float | None:
    return next((value for value in values if value is not None), None)


def _fraction(value: float | None) -> float | None:
    """Old rows hold percent."""
    return None if value is None else abs(value) / (100 if abs(value) > 1 else 1)
