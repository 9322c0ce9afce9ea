"""`_hypotheses/h-NNN.json`: its format, and its index."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from forven_tui.core import kv
from forven_tui.core.database import Tuple
from forven_tui.core.decoding import decode_text
from forven_tui.core.files import digest
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import storable
from forven_tui.core.times import iso_or_none, parse_time
from forven_tui.core.values import as_float, as_int, as_text, dump_json
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.skills.folders import HYPOTHESES, Sighting, names_in, read_up_to, sight
from forven_tui.skills.models import IndexedHypothesis as Indexed

MAX_HYPOTHESIS_BYTES = 10_000_000
SUFFIX = ".json"
#: The kv key of the highest number that any hypothesis has had.
LAST_NUMBER = "hypotheses:last_number"
#: The columns that `hypothesis_from` takes.
COLUMNS = (Indexed.id, Indexed.problem, Indexed.content)

_NUMBERED = re.compile(r"h-(\d{1,12})")
_FORVEN_KEYS = ("id", "pattern", "observation", "backtest_ids", "count", "created_at")
_KEYS = (*_FORVEN_KEYS, "against", "last_supported_at", "strength", "years", "needs")
_FIELDS = (
    *(Indexed.id, Indexed.digest, Indexed.problem, Indexed.content),
    Indexed.signature,
    Indexed.pattern,
    Indexed.count,
    Indexed.against,
    Indexed.last_seen,
    Indexed.words,
    Indexed.strength,
    Indexed.years,
)


class HypothesisReading(NamedTuple):
    id: str
    digest: str
    problem: str | None
    text: str

    def hypothesis(self) -> Hypothesis:
        return hypothesis_from((self.id, self.problem, self.text))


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


def hypothesis_from(row: Tuple) -> Hypothesis:
    hypothesis_id, problem, text = row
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


class HypothesisFiles:
    """Implements `sweep.Files`, keyed by id, which is the file's name."""

    table, key = "hypothesis_index", "id"

    def __init__(self, store: Store) -> None:
        self.folder = store.skills_folder / HYPOTHESES

    def keys(self) -> list[str]:
        stems = (name.removesuffix(SUFFIX) for name in names_in(self.folder) if name.endswith(SUFFIX))
        return [stem for stem in stems if is_hypothesis_id(stem)]

    def sight(self, key: str) -> Sighting | None:
        return sight(f"{self.folder}/{key}{SUFFIX}")

    def may_return(self, key: str) -> bool:
        return False

    def read(self, key: str, sighting: Sighting) -> HypothesisReading:
        try:
            return parse(key, read_up_to(sighting.path, MAX_HYPOTHESIS_BYTES))
        except OSError as error:
            return HypothesisReading(key, f"errno {error.errno}", f"the file cannot be read: {error.strerror}", "")

    def record(self, tx: Transaction, readings: Sequence[tuple[HypothesisReading, str]]) -> None:
        tx.db.insert_many(_FIELDS, [_row(*each) for each in readings], on_conflict="REPLACE")
        reserve_numbers(tx, [reading.id for reading, _ in readings])


def reserve_numbers(tx: Transaction, ids: Sequence[str]) -> int:
    """Remember the highest number seen, so that it is not given out again once its file is gone."""
    last = as_int(kv.read_value(tx.db, LAST_NUMBER)) or 0
    highest = max([last, *(int(match[1]) for each in ids if (match := _NUMBERED.fullmatch(each)))])
    if highest > last:
        kv.write_value(tx, LAST_NUMBER, highest)
    return highest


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


def _row(reading: HypothesisReading, signature: str) -> Tuple:
    found = reading.hypothesis()
    words = f"{found.id}\n{found.pattern}\n{found.observation}".casefold()
    count = -1 if found.problem else found.count
    return (
        *reading,
        signature,
        found.pattern,
        count,
        found.against,
        iso_or_none(found.last_seen),
        words,
        found.strength,
        found.years,
    )
