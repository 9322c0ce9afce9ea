"""The files `_hypotheses/h-NNN.json` and their index: parsing, listing, and changing both in one transaction."""

import json
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from peewee import SQL, Case, Expression, fn

from forven_tui.core import kv
from forven_tui.core.database import Database
from forven_tui.core.decoding import decode_text
from forven_tui.core.files import digest
from forven_tui.core.listing import Kind
from forven_tui.core.paging import Field, Order, SqlListing
from forven_tui.core.periods import DAYS_A_YEAR
from forven_tui.core.queries import Node, bound
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import storable
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_float, as_int, as_text, dump_json
from forven_tui.hypotheses.models import IndexedHypothesis as Indexed
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.skills.files import HYPOTHESES, UNSETTLED, FileStat, copy_name, names_in, read_up_to, stat_file
from forven_tui.skills.rules import skill_name
from forven_tui.skills.store import FileIndex

MAX_HYPOTHESIS_BYTES = 10_000_000
SUFFIX = ".json"

_FORVEN_KEYS = ("id", "pattern", "observation", "backtest_ids", "count", "created_at")
_KEYS = (*_FORVEN_KEYS, "against", "last_supported_at", "strength", "years", "needs")

#: The kv key of the highest number that any hypothesis has had.
LAST_NUMBER = "hypotheses:last_number"
_NUMBERED = re.compile(r"h-(\d{1,12})")
_PRUNED = "_pruned"


class HypothesisReading(NamedTuple):
    id: str
    digest: str
    problem: str | None
    text: str

    def hypothesis(self) -> Hypothesis:
        if self.problem:
            return Hypothesis(self.id, self.id + SUFFIX, problem=self.problem)
        return _decoded(self.id, self.text)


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


def open_hypothesis_id(database: Database, pattern: str) -> str | None:
    row = Indexed.select(Indexed.id).where(Indexed.pattern == pattern).get_or_none(database)
    return row.id if row else None


def hypothesis_listing(store: Store, promote_at: int, rules: LearningSettings) -> SqlListing[Hypothesis]:
    last_seen = fn.coalesce(Indexed.last_seen, SQL("''"))
    by_id: Sequence[Order] = [Order(fn.length(Indexed.id)), Order(Indexed.id)]
    nearest = [
        Order(Indexed.problem.is_null(False)),
        Order(_progress(promote_at, rules), descending=True),
        Order(fn.coalesce(Indexed.strength, 0), descending=True),
        Order(Indexed.count, descending=True),
    ]
    return SqlListing(
        store.own,
        store.clock,
        lambda: Indexed.select(Indexed.id, Indexed.problem, Indexed.content),
        lambda rows: [HypothesisReading(row.id, "", row.problem, row.content).hypothesis() for row in rows],
        key=Indexed.id,
        orders={
            "support": [*nearest, Order(Indexed.against), Order(last_seen, True), *by_id],
            "newest": [Order(last_seen, descending=True), *by_id],
            "pattern": [Order(Indexed.pattern)],
            "id": by_id,
        },
        search=lambda text: fn.instr(Indexed.words, bound(text)) > 0,
        fields={
            "id": Field(Kind.WORD, Indexed.id),
            "pattern": Field(Kind.TEXT, Indexed.pattern),
            "count": Field(Kind.NUMBER, Indexed.count),
            "against": Field(Kind.NUMBER, Indexed.against),
            "strength": Field(Kind.NUMBER, Indexed.strength),
            "years": Field(Kind.NUMBER, Indexed.years),
            "age": Field(Kind.AGE, Indexed.last_seen),
        },
        flags={"contested": Indexed.against > 0, "unreadable": Indexed.problem.is_null(False)},
    )


def _progress(promote_at: int, rules: LearningSettings) -> Node:
    """The share that it has of whatever it most lacks. One that lacks nothing is blocked, and counts as half way."""

    def share(column: Node, goal: float) -> Node:
        return Expression(column, "/", bound(float(goal)))

    count = share(Indexed.count, promote_at)
    days = share(fn.round(Indexed.years * DAYS_A_YEAR), rules.min_days)
    least = fn.min(count, days, share(Indexed.strength, rules.min_strength))
    return Case(None, [(least.is_null(), count), (least >= 1, bound(0.5))], least)


class HypothesisWriter:
    """Reads the files themselves, so that a person's edit counts even if the index has not seen it."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._files = HypothesisFiles(tx.store)
        self._has_indexed = False

    def get(self, hypothesis_id: str) -> Hypothesis | None:
        if not is_hypothesis_id(hypothesis_id) or (content := self._tx.files.read(self._path(hypothesis_id))) is None:
            return None
        return parse(hypothesis_id, content).hypothesis()

    def for_pattern(self, pattern: str) -> Hypothesis | None:
        self._index_new_files()
        ids = Indexed.select(Indexed.id).where(Indexed.pattern == pattern).order_by(Indexed.id).scalars(self._tx.db)
        found = map(self.get, list(ids))
        return next((each for each in found if each and each.pattern == pattern and not each.problem), None)

    def named(self, name: str) -> Hypothesis | None:
        """One that would become this skill, however its pattern is spelled."""
        self._index_new_files()
        rows = list(Indexed.select(Indexed.id, Indexed.pattern).tuples().execute(self._tx.db))
        return next(filter(None, (self.get(each) for each, pattern in rows if skill_name(pattern) == name)), None)

    def new_id(self) -> str:
        self._index_new_files()
        number = reserve_numbers(self._tx, []) + 1
        kv.write_value(self._tx, LAST_NUMBER, number)
        return f"h-{number:03}"

    def write(self, hypothesis: Hypothesis) -> None:
        content, path = encoded(hypothesis), self._path(hypothesis.id)
        if self._tx.files.read(path) != content:
            self._tx.files.write(path, content)
            self._files.record(self._tx, [(parse(hypothesis.id, content), UNSETTLED)])

    def remove(self, hypothesis_id: str) -> None:
        reserve_numbers(self._tx, [hypothesis_id])
        self._tx.files.write(self._path(hypothesis_id), None)
        Indexed.delete().where(Indexed.id == hypothesis_id).execute(self._tx.db)

    def prune(self, hypothesis_id: str) -> None:
        """Keeps a copy, since pruning runs unattended and a person may have written in the file."""
        path = self._path(hypothesis_id)
        if (content := self._tx.files.read(path)) is not None:
            places = (path.parent / _PRUNED / f"{copy_name(hypothesis_id, number)}{SUFFIX}" for number in count(1))
            self._tx.files.write(next(each for each in places if self._tx.files.read(each) in (None, content)), content)
        self.remove(hypothesis_id)

    def _index_new_files(self) -> None:
        """Index the files that something else has put there."""
        if self._has_indexed:
            return
        self._has_indexed = True
        indexed = set(Indexed.select(Indexed.id).scalars(self._tx.db))
        contents = {each: self._tx.files.read(self._path(each)) for each in set(self._files.keys()) - indexed}
        self._files.record(
            self._tx, [(parse(each, text), UNSETTLED) for each, text in contents.items() if text is not None]
        )

    def _path(self, hypothesis_id: str) -> Path:
        return self._files.folder / f"{hypothesis_id}{SUFFIX}"


class HypothesisFiles:
    """Implements `sweep.Files`, keyed by id, which is the file's name."""

    index = FileIndex(Indexed)

    def __init__(self, store: Store) -> None:
        self.folder = store.skills_folder / HYPOTHESES

    def keys(self) -> list[str]:
        stems = (name.removesuffix(SUFFIX) for name in names_in(self.folder) if name.endswith(SUFFIX))
        return [stem for stem in stems if is_hypothesis_id(stem)]

    def stat_file(self, key: str) -> FileStat | None:
        return stat_file(f"{self.folder}/{key}{SUFFIX}")

    def may_return(self, key: str) -> bool:
        return False

    def read(self, key: str, found: FileStat) -> HypothesisReading:
        try:
            return parse(key, read_up_to(found.path, MAX_HYPOTHESIS_BYTES))
        except OSError as error:
            return HypothesisReading(key, f"errno {error.errno}", f"the file cannot be read: {error.strerror}", "")

    def record(self, tx: Transaction, readings: Sequence[tuple[HypothesisReading, str]]) -> None:
        tx.db.bulk_insert(Indexed, (_row(*each) for each in readings), "REPLACE")
        reserve_numbers(tx, [reading.id for reading, _ in readings])


def reserve_numbers(tx: Transaction, ids: Sequence[str]) -> int:
    """Remember the highest number seen, so that it is not given out again once its file is gone."""
    last = as_int(kv.read_value(tx.db, LAST_NUMBER)) or 0
    highest = max([last, *(int(match[1]) for each in ids if (match := _NUMBERED.fullmatch(each)))])
    if highest > last:
        kv.write_value(tx, LAST_NUMBER, highest)
    return highest


def _row(reading: HypothesisReading, signature: str) -> dict[str, Any]:
    found = reading.hypothesis()
    return {
        "id": reading.id,
        "signature": signature,
        "digest": reading.digest,
        "problem": reading.problem,
        "content": reading.text,
        "pattern": found.pattern,
        "count": -1 if found.problem else found.count,
        "against": found.against,
        "strength": found.strength,
        "years": found.years,
        "last_seen": found.last_seen,
        "words": f"{found.id}\n{found.pattern}\n{found.observation}".casefold(),
    }
