"""Reads what Forven's `explain` routes say of one strategy. Any part of a reply may be missing or malformed."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from forven_tui.core.stages import STAGE_SPELLINGS
from forven_tui.core.text import one_line
from forven_tui.core.values import as_float, as_int, as_object
from forven_tui.strategies.forven_records import Blocker, Explanation
from forven_tui.strategies.gate_records import Gate, Result, Unit

_MOST_ITEMS, _LONGEST_TEXT = 20, 500
_DIRECTIONS = {"gte": "at least", "gt": "above", "lte": "at most", "lt": "below"}
_LABELS = {
    "paper_duration": "Days on paper",
    "paper_trades": "Paper trades",
    "multi_tf_sweep": "Timeframes tested",
    "validation_artifacts": "Robustness results",
}


def explanation_from(said: Mapping[str, Any], as_of: datetime) -> Explanation | None:
    """None if it does not even state a status."""
    if not (status := words(said.get("status"))):
        return None
    listed = _objects(said.get("blockers"))
    promotable = said.get("promotable")
    return Explanation(
        status=status,
        promotable=promotable if isinstance(promotable, bool) else None,
        gate_reason=words(said.get("gate_reason")),
        blockers=tuple(map(_blocker, listed)),
        next_action=_action(said.get("next_action")),
        next_stage=STAGE_SPELLINGS.get(words(as_object(said.get("next_transition")).get("to_stage"))),
        checks=(*_steps(_objects(said.get("readiness_steps")), listed), *_gauntlet(as_object(said.get("gauntlet")))),
        pending_approval=as_int(as_object(said.get("pending_approval")).get("id")),
        as_of=as_of,
    )


def words(value: object) -> str:
    """Forven's text as one line of bounded length; nothing for any other value."""
    return one_line(value[:_LONGEST_TEXT]).strip() if isinstance(value, str) else ""


def texts(value: object) -> list[str]:
    return list(filter(None, map(words, value[:_MOST_ITEMS] if isinstance(value, list) else [value])))


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value[:_MOST_ITEMS] if isinstance(each, dict)] if isinstance(value, list) else []


def _action(value: object) -> str:
    action = as_object(value)
    return words(action.get("label")) or words(action.get("key")).replace("_", " ")


def _blocker(said: Mapping[str, Any]) -> Blocker:
    code = words(said.get("code"))
    awaits_approval = as_object(said.get("action")).get("key") == "review_approval"
    return Blocker(
        reason=words(said.get("reason")) or code.replace("_", " ") or "no reason given",
        code=code,
        kind="approval" if awaits_approval else words(said.get("kind")),
        action=_action(said.get("action")),
    )


def _steps(steps: Sequence[Mapping[str, Any]], blockers: Sequence[Mapping[str, Any]]) -> list[Gate]:
    """A step that fails only for want of evidence is not a verdict on the strategy."""
    lacking = {words(each.get("step")) for each in blockers if each.get("kind") == "evidence"}
    gates = []
    for step in steps:
        name, status, extra = words(step.get("name")), step.get("status"), step.get("extra")
        if not name or status == "skipped":
            continue
        result = Result.PASS if status == "passed" else Result.MISSING
        if status == "failed" and name not in lacking:
            result = Result.FAIL
        label = _LABELS.get(name) or name.replace("_", " ").capitalize()
        note = words(step.get("detail")) if result is Result.FAIL else ""
        gates.append(Gate(name=name, label=label, result=result, note=note, **_measure(extra)))
    return gates


def _measure(extra: object) -> dict[str, Any]:
    """A step's value and limit, with percent as fractions, as in every other gate."""
    if isinstance(extra, list):
        return {"value": len(extra), "value_text": str(len(extra))}
    stated = as_object(extra)
    current, bound = as_float(stated.get("current")), as_float(stated.get("threshold"))
    scale, suffix = (100, "%") if stated.get("unit") == "%" else (1, "")
    measure: dict[str, Any] = {"value_text": "-"}
    if current is not None:
        places = 0 if current.is_integer() and not suffix else 2
        # A near miss must not be rounded onto its limit.
        text = f"{current:.8g}" if bound != current and bound == round(current, places) else Unit(places).text(current)
        measure |= {"value": current / scale, "value_text": text + suffix}
    if bound is not None:
        direction = _DIRECTIONS.get(words(stated.get("direction")), "")
        measure |= {"limit": bound / scale, "limit_text": f"{direction} {bound:g}{suffix}".strip()}
    return measure


def _gauntlet(said: Mapping[str, Any]) -> list[Gate]:
    gates = []
    if (required := texts(said.get("required_tests"))) and isinstance(said.get("missing_required"), list):
        missing = texts(said["missing_required"])
        done = sum(each not in missing for each in required)
        gates.append(
            Gate(
                name="required_tests",
                label="Required tests",
                result=Result.MISSING if missing else Result.PASS,
                value=done,
                limit=len(required),
                value_text=f"{done} of {len(required)}",
                limit_text="all",
                note=", ".join(missing).replace("_", " "),
            )
        )
    score, least = as_float(said.get("composite_robustness_score")), as_float(said.get("min_robustness_score"))
    if score is not None and least is not None:
        # Until its tests are run the score is only a first guess, which they will overwrite.
        is_final = not said.get("missing_required")
        gates.append(
            Gate(
                name="robustness_score",
                label="Robustness score",
                result=(Result.PASS if score >= least else Result.FAIL) if is_final else Result.MISSING,
                value=score,
                limit=least,
                value_text=f"{score:g}",
                limit_text=f"at least {least:g}",
            )
        )
    return gates
