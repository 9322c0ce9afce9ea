"""Forven's own figures and verdicts on a strategy. A limit is shown only where Forven states it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import fmean
from typing import Any, NamedTuple

from forven_tui.core.values import as_float, as_int, as_object
from forven_tui.strategies.forven_explanation import texts, words
from forven_tui.strategies.forven_records import Explanation
from forven_tui.strategies.gate_records import COUNT, FINE_PERCENT, PERCENT, RATIO, Gate, Result, Unit
from forven_tui.strategies.records import Figures, Strategy, TimelineEvent

#: For each of Forven's robustness tests: our name for it, its label, and the unit of its main figure.
_TESTS = {
    "walk_forward": ("walk_forward", "Walk-forward folds in profit", PERCENT),
    "param_jitter": ("perturbation", "Parameter jitter pass rate", PERCENT),
    "monte_carlo": ("monte_carlo", "Monte Carlo drawdown", FINE_PERCENT),
    "cost_stress": ("cost_stress", "Sharpe lost to higher costs", FINE_PERCENT),
    "regime_split": ("regime_split", "Regimes in profit", PERCENT),
}
TEST_TYPES = tuple(_TESTS)
_VERDICTS = {"PASS": Result.PASS, "FAIL": Result.FAIL}
DRAWDOWN_KEYS = ("max_drawdown", "max_dd", "drawdown", "max_drawdown_pct")
#: With fewer, Forven fails a regime split whatever share of them is in profit.
_FEWEST_REGIMES = 2


class TestRun(NamedTuple):
    """A robustness row: its metrics, and the error in its configuration."""

    result: Mapping[str, Any]
    error: str

    @property
    def is_running(self) -> bool:
        return self.result.get("status") == "running" and not self.error


class Rejection(NamedTuple):
    reason: str
    at: datetime | None


class _Measure(NamedTuple):
    """A figure of a robustness test, with the limit that Forven stored beside it."""

    what: str
    value: float | None
    limit: float | None
    unit: Unit
    at_most: bool = False

    @property
    def limit_text(self) -> str:
        return f"at {'most' if self.at_most else 'least'} {(self.limit or 0) * self.unit.scale:g}{self.unit.suffix}"

    @property
    def is_missed(self) -> bool:
        if self.value is None or self.limit is None:
            return False
        return self.value > self.limit if self.at_most else self.value < self.limit

    @property
    def shortfall(self) -> str:
        return f"{self.what} {self.unit.text(self.value or 0)}, must be {self.limit_text}"


def recorded_figures(metrics: Mapping[str, Any]) -> Figures:
    """The out-of-sample figures in a strategy's `metrics`."""
    outside = _section(metrics, "out_of_sample")
    drawdown = _first(first_figure(outside, *DRAWDOWN_KEYS), first_figure(metrics, *DRAWDOWN_KEYS))
    trades = _first(first_figure(outside, "total_trades"), first_figure(metrics, "total_trades"))
    return Figures(
        sharpe=_first(first_figure(outside, "sharpe"), first_figure(metrics, "oos_sharpe", "sharpe")),
        max_drawdown=_fraction(drawdown),
        trades=as_int(trades),
        robustness=_fraction(first_figure(metrics, "robustness")),
    )


def figure_gates(metrics: Mapping[str, Any]) -> list[Gate]:
    """Forven stores neither a verdict on these nor their limits."""
    figures = recorded_figures(metrics)
    inside = _first(
        first_figure(_section(metrics, "in_sample"), "sharpe"),
        first_figure(metrics, "is_sharpe", "in_sample_sharpe"),
    )
    factor = first_figure(_section(metrics, "out_of_sample") or metrics, "profit_factor")
    plain: Sequence[tuple[str, str, float | None, Unit]] = (
        ("trades", "Trades, out of sample", figures.trades, COUNT),
        ("sharpe", "Sharpe, out of sample", figures.sharpe, RATIO),
        ("in_sample_sharpe", "Sharpe, in sample", inside, RATIO),
        ("max_drawdown", "Max drawdown", figures.max_drawdown, FINE_PERCENT),
        ("profit_factor", "Profit factor", factor, RATIO),
    )
    return [_gate(name, label, value, unit, None) for name, label, value, unit in plain]


def test_gates(tests: Mapping[str, Sequence[TestRun]]) -> list[Gate]:
    """`tests` holds the runs of each robustness test, newest first, down to one that has ended."""
    return [_test(kind, tests[kind]) for kind in _TESTS if tests.get(kind)]


def explained_gates(explanation: Explanation) -> list[Gate]:
    """Forven's gate reads more than its steps show, so its own answer leads them."""
    if explanation.promotable is None:
        return list(explanation.checks)
    held = [each for each in explanation.blockers if each.kind != "approval"]
    if not explanation.reasons:
        result = Result.PASS
    else:
        result = Result.MISSING if held and all(each.kind == "evidence" for each in held) else Result.FAIL
    passes = result is Result.PASS
    whole = Gate(
        name="forven_gate",
        label="Forven's gate",
        result=result,
        value=passes * 1,
        value_text="met" if passes else "not met",
    )
    return [whole, *explanation.checks]


def refusal_gates(strategy: Strategy, timeline: Sequence[TimelineEvent], rejection: Rejection | None) -> list[Gate]:
    event = timeline[-1] if timeline and is_refusal(timeline[-1]) else None
    if (refusal := latest_refusal(event, rejection, strategy.stage_changed_at)) is None:
        return []
    label = "Forven's last check" + (f", {refusal.at.day} {refusal.at:%b}" if refusal.at else "")
    return [Gate(name="refusal", label=label, result=Result.FAIL, value_text="refused", note=refusal.reason)]


def latest_refusal(
    event: TimelineEvent | None, rejection: Rejection | None, since: datetime | None
) -> Rejection | None:
    """A rejection counts only if it came in this stay: one from before it entered the stage was overcome."""
    floor = (event and event.created_at) or since
    if rejection and rejection.at and floor and rejection.at > floor:
        return rejection
    return Rejection(event.reason, event.created_at) if event else None


def is_refusal(event: TimelineEvent) -> bool:
    """Whether Forven's gates turned a move down, as opposed to its waiting for the operator."""
    motion = event.details.get("motion")
    return (
        not event.moved and isinstance(motion, str) and "approval" not in motion and "requested_stage" in event.details
    )


def _test(kind: str, runs: Sequence[TestRun]) -> Gate:
    """A test that runs again does not hide the verdict before it."""
    name, label, unit = _TESTS[kind]
    run = runs[-1]
    if run.is_running:
        return Gate(name=name, label=label, result=Result.MISSING, value_text="running")
    verdict = _VERDICTS.get(str(run.result.get("verdict")).strip().upper())
    error = run.error or words(run.result.get("error"))
    if verdict is None and (error or run.result.get("status") in ("failed", "error")):
        note = f"a new {kind.replace('_', ' ')} test, as the last broke off: {error or 'Forven recorded no cause'}"
        return Gate(name=name, label=label, result=Result.MISSING, value_text="error", note=note)
    main, *others = measures = _measures(kind, run.result)
    gate = _gate(name, label + ", running again" * (len(runs) > 1), main.value, unit, verdict, main.what)
    if main.limit is not None:
        gate = replace(gate, limit=main.limit, limit_text=main.limit_text)
    if verdict is not Result.FAIL:
        return gate
    reasons = [each.rstrip(".") for each in texts(run.result.get("verdict_reasons")) + texts(error)]
    reasons += [each.shortfall for each in others if each.is_missed]
    if not reasons and any(each.is_missed for each in measures):
        return gate
    return replace(gate, note=f"{kind.replace('_', ' ').capitalize()}: {'; '.join(reasons) or 'no reason is recorded'}")


def _measures(kind: str, result: Mapping[str, Any]) -> list[_Measure]:
    """The figure of its row, then the others that its verdict rests on. Percent becomes fractions here."""
    limits, limit = _section(result, "verdict_thresholds"), first_figure(result, "verdict_threshold")
    if kind == "param_jitter":
        return [_Measure("", first_figure(result, "pass_rate"), _fraction(limit), PERCENT)]
    if kind == "monte_carlo":
        deepest = _first(
            first_figure(result, "max_dd_p95_ratio"), _percent(_section(result, "drawdown_distribution"), "p95")
        )
        least = _first(_percent(limits, "min_prob_profitable"), _percent(result, "verdict_threshold"))
        return [
            _Measure("", deepest, _percent(limits, "max_dd_p95"), FINE_PERCENT, at_most=True),
            _Measure("runs in profit", _percent(result, "prob_profitable"), least, FINE_PERCENT),
        ]
    if kind == "cost_stress":
        return [
            _Measure("", _percent(result, "degradation_pct"), None, FINE_PERCENT),
            _Measure("Sharpe at higher costs", first_figure(_section(result, "stressed"), "sharpe"), limit, RATIO),
        ]
    if kind == "regime_split":
        return [
            _Measure("", first_figure(result, "profitable_regime_share"), _fraction(limit), PERCENT),
            _Measure("regimes with enough trades", first_figure(result, "n_regimes"), _FEWEST_REGIMES, COUNT),
        ]
    splits = result.get("splits")
    folds = [first_figure(_section(s, "out_of_sample"), "sharpe") for s in splits] if isinstance(splits, list) else []
    known = [sharpe > 0 for sharpe in folds if sharpe is not None]
    decay, most = first_figure(result, "degradation"), first_figure(limits, "max_degradation")
    return [
        _Measure(f"{sum(known)} of {len(known)}" if known else "", fmean(known) if known else None, None, PERCENT),
        _Measure("Sharpe lost out of sample", decay, most, FINE_PERCENT, at_most=True),
        _Measure(
            "Sharpe out of sample",
            first_figure(result, "avg_oos_sharpe"),
            first_figure(limits, "min_oos_sharpe"),
            RATIO,
        ),
        _Measure("folds", len(folds) if isinstance(splits, list) else None, first_figure(limits, "min_folds"), COUNT),
    ]


def _percent(stored: Mapping[str, Any], key: str) -> float | None:
    return None if (value := first_figure(stored, key)) is None else value / 100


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


def first_figure(stored: Mapping[str, Any], *keys: str) -> float | None:
    for key in keys:
        if (value := as_float(stored.get(key))) is not None:
            return value
    return None


def _first(*values: float | None) -> float | None:
    return next((value for value in values if value is not None), None)


def _fraction(value: float | None) -> float | None:
    """Old rows hold percent."""
    return None if value is None else abs(value) / (100 if abs(value) > 1 else 1)
