"""`_hypotheses/h-NNN.json`: its format."""

import json
from typing import Any, NamedTuple

from forven_tui.core.decoding import decode_text
from forven_tui.core.files import digest
from forven_tui.core.text import storable
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_float, as_int, as_text, dump_json
from forven_tui.hypotheses.rules import Hypothesis

MAX_HYPOTHESIS_BYTES = 10_000_000
SUFFIX = ".json"

_FORVEN_KEYS = ("id", "pattern", "observation", "backtest_ids", "count", "created_at")
_KEYS = (*_FORVEN_KEYS, "against", "last_supported_at", "strength", "years", "needs")


class HypothesisReading(NamedTuple):
    id: str
    digest: str
    problem: str | None
    text: str

    def hypothesis(self) -> Hypothesis:
        return hypothesis_from(self.id, self.problem, self.text)


def parse(hypothesis_id: str, content: bytes) -> HypothesisReading:
    try:
        if len(content) > MAX_HYPOTHESIS_BYTES:
            raise ValueError(f"it is over the limit of {MAX_HYPOTHESIS_BYTES:,} bytes")
        text = decode_text(content)
        _decoded(hypothesis_id, text)
    except json.JSONDecodeError as error:
        return HypothesisReading(
            hypothesis_id, digest(content), f"not valid JSON (line {error.lineno}: {error.msg})", ""
        )
    except (ValueError, RecursionError) as error:
        return HypothesisReading(hypothesis_id, digest(content), str(error), "")
    return HypothesisReading(hypothesis_id, digest(content), None, text)


def hypothesis_from(hypothesis_id: str, problem: str | None, text: str) -> Hypothesis:
    if problem:
        return Hypothesis(hypothesis_id, hypothesis_id + SUFFIX, problem=problem)
    return _decoded(hypothesis_id, text)


def encoded(hypothesis: Hypothesis) -> bytes:
    known = hypothesis.as_json()
    # Forven's keys always; ours only when they say something.
    stated = {key: known[key] for key in _KEYS if known[key] or isinstance(known[key], float) or key in _FORVEN_KEYS}
    return f"{dump_json(stated | dict(hypothesis.extra), indent=2)}\n".encode()


def is_hypothesis_id(text: str) -> bool:
    return 0 < len(text) < 200 and text == storable(text) and not text.startswith(".") and not {"/", "\0"} & set(text)


def _decoded(hypothesis_id: str, text: str) -> Hypothesis:
    stated: Any = json.loads(text)
    if not isinstance(stated, dict):
        raise ValueError("it is not a JSON object")
    if not isinstance(stated.get("pattern"), str) or not stated["pattern"].strip():
        raise ValueError("it has no pattern")
    if stated.get("id", hypothesis_id) != hypothesis_id:
        raise ValueError(f"its id is '{as_text(stated['id'])[:40]}', which is not its file's name")
    ids = stated.get("backtest_ids") or []
    if not isinstance(ids, list):
        raise ValueError("backtest_ids is not a list")
    count = as_int(stated.get("count", len(ids)))
    if count is None or count < 0:
        raise ValueError("count is not a whole number")
    return Hypothesis(
        id=hypothesis_id,
        pattern=as_text(stated["pattern"]),
        observation=as_text(stated.get("observation")),
        backtest_ids=tuple(map(as_text, ids)),
        count=count,
        created_at=parse_time(stated.get("created_at")),
        against=as_int(stated.get("against")) or 0,
        last_supported_at=parse_time(stated.get("last_supported_at")),
        strength=as_float(stated.get("strength")),
        years=as_float(stated.get("years")),
        needs=as_text(stated.get("needs")),
        extra={key: value for key, value in stated.items() if key not in _KEYS},
    )
