"""Stores each run once, finds whose a nameless sweep is, and changes what the user may change."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from sqlite3 import Row
from typing import Any, NamedTuple

from peewee import fn

from forven_tui.core.queries import Node, PreparedQuery, param
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso, parse_time
from forven_tui.runs.models import RunForm, RunRow, SeriesRow
from forven_tui.runs.records import FREQTRADE, RunFigures, gaps_filled, is_agents
from forven_tui.runs.rules import (
    additions,
    anchor,
    completed,
    corrections,
    figures_agree,
    is_read_again,
    is_same_run,
    margin,
    merged,
    was_misread,
)
from forven_tui.runs.series import PackedSeries, RunSeries, pack_series, unpack_series
from forven_tui.runs.store import (
    FIGURE_FIELDS,
    SERIES_FIELDS,
    figures_of,
    packed_series_of,
)

_MANY_RUNS = 5000
#: The one key of `file_labels` that is not the name of a label.
_CORRECTED = "corrected"


def _stored_runs(*conditions: Node) -> Node:
    return RunRow.select(*FIGURE_FIELDS, RunRow.id, RunRow.outdated, RunRow.file_labels, RunRow.fingerprint).where(
        *conditions
    )


def _is_near(figure: Node) -> Node:
    return (RunRow.trades >> param("trades")) & figure.between(param("low"), param("high"))


def _look_alikes(figure: Node) -> PreparedQuery:
    # Limited, since a sweep can hold thousands of runs that never traded.
    near = RunRow.id.in_(RunRow.select(RunRow.id).where(_is_near(figure)).limit(32))
    # These only spare `is_same_run` the plain cases: another name, or statistics that begin on another day.
    same_name = (RunRow.file_labels != {}) | fn.coalesce(RunRow.strategy == param("strategy").collate("NOCASE"), 1)
    same_day = RunRow.total_return.is_null() | fn.coalesce(fn.substr(RunRow.start, 1, 10) == param("day"), 1)
    return PreparedQuery(_stored_runs(near, same_name, same_day))


def _params_for(*fields: Node) -> dict[Node, Node]:
    return {field: param(field.name, field.db_value) for field in fields}


_LAST_ID = PreparedQuery(RunRow.select(fn.max(RunRow.id)))
_LAST_REVISION = PreparedQuery(RunRow.select(fn.max(RunRow.revision)))
# An import runs these for each run.
_RUN_OF_FORM = PreparedQuery(RunForm.select(RunForm.run_id).where(RunForm.fingerprint == param("fingerprint")))
_BY_ID = PreparedQuery(_stored_runs(RunRow.id == param("id")))
_SOURCE = PreparedQuery(RunRow.select(RunRow.source).where(RunRow.id == param("id")))
_LIKE_ANCHOR = _look_alikes(RunRow.anchor)
_LIKE_BEST_TRADE = _look_alikes(RunRow.best_trade)
_PLATEAU = PreparedQuery(_stored_runs(_is_near(RunRow.anchor), RunRow.tool == FREQTRADE))
_OUTDATED = PreparedQuery(
    _stored_runs(RunRow.outdated, RunRow.trades >> param("trades"), RunRow.sharpe >> param("sharpe")).limit(200)
)
_ANY_OUTDATED = PreparedQuery(RunRow.select(RunRow.id).where(RunRow.outdated).limit(1))
_REWRITE = PreparedQuery(
    RunRow.update(
        _params_for(
            *FIGURE_FIELDS, RunRow.anchor, RunRow.file_labels, RunRow.outdated, RunRow.fingerprint, RunRow.revision
        )
    ).where(RunRow.id == param("id"))
)
_SAVE_SERIES = PreparedQuery(SeriesRow.insert(_params_for(SeriesRow.run_id, *SERIES_FIELDS)).on_conflict_replace())


class Arrival(NamedTuple):
    """A run as a file states it, before the user's labels."""

    figures: RunFigures
    fingerprint: str
    exported_as: str | None = None
    #: Forms that stand for its cells, however they are read.
    rows: tuple[str, ...] = ()
    #: Forms that it would have had in the wrong encoding.
    garbled: tuple[str, ...] = ()
    #: A form that stands for the first of its trades.
    first_trade: str | None = None
    #: Its encoding was guessed, so it corrects no other reading.
    is_guess: bool = False


class Placed(NamedTuple):
    run_id: int
    is_new: bool = False
    #: It was stored already, and gained figures, a series or labels.
    changed: bool = False
    #: It was stored already from the same cells, which were then read differently.
    mended: bool = False


class _StoredRun(NamedTuple):
    id: int
    #: As its files state it.
    stated: RunFigures
    #: The user's, which stand over the files'.
    labels: dict[str, Any]
    #: The names of those that were set on this very run, which no import's labels replace.
    corrected: frozenset[str] = frozenset()
    outdated: bool = False
    #: Of the reading that made it, or last mended it.
    fingerprint: str = ""

    def filled(self, labels: Mapping[str, Any]) -> "_StoredRun":
        gaps = {name: value for name, value in gaps_filled(self.stated, labels).items() if name not in self.corrected}
        return self._replace(labels=self.labels | gaps)


class RunWriter:
    def __init__(self, transaction: Transaction) -> None:
        self._db = transaction.db
        self._now = iso(transaction.now)
        self._last_id: int = _LAST_ID.scalar(self._db) or 0
        self._revision: int = _LAST_REVISION.scalar(self._db) or 0
        self._has_outdated = _ANY_OUTDATED.scalar(self._db) is not None
        self._plateaus: dict[tuple[object, ...], tuple[list[str], dict[tuple[object, ...], list[_StoredRun]]]] = {}

    def add_file(
        self, source: str, arrivals: Sequence[Arrival], series: Iterator[PackedSeries], labels: Mapping[str, Any]
    ) -> list[Placed]:
        """Store the runs of one file, which has one of `series` for each. Two different rows are never one run.

        An agent adds figures and labels only to runs that an agent stored.
        """
        if len(arrivals) > _MANY_RUNS:
            # Or the indexes outgrow the cache, and each run costs a page written. The next transaction resets it.
            self._db.cache_size = -(len(arrivals) // 4)
        self._plateaus.clear()
        placed: dict[str, Placed] = {}
        taken: set[int] = set()
        cells: dict[str, int] = {}
        new_runs, results = [], []
        for arrival in arrivals:
            packed = next(series)
            if twin := placed.get(arrival.fingerprint):
                results.append(Placed(twin.run_id))
                continue
            known = self._with_form(arrival.fingerprint)
            misread = self._misread(arrival, packed, known, taken)
            kept = misread or known or self._find(arrival, taken)
            if kept is None and arrival.rows:
                kept = misread = self._misread_by_an_earlier_reader(arrival.figures, taken)
            if kept:
                taken.add(kept.id)
                if is_agents(source) and not is_agents(self._source_of(kept.id)):
                    result = Placed(kept.id)
                elif misread:
                    result = Placed(kept.id, mended=self._mend(kept, arrival, packed, labels))
                else:
                    result = Placed(kept.id, changed=self._complete(kept, arrival, packed, labels))
            else:
                self._last_id += 1
                result = Placed(self._last_id, is_new=True)
                given = gaps_filled(arrival.figures, labels)
                kept = _StoredRun(result.run_id, arrival.figures, given, fingerprint=arrival.fingerprint)
                new_runs.append((kept, self._next_revision(), _has_series(packed)))
                if any(packed):
                    self._save_series(kept.id, packed)
            # A second form of a run is no reading of the first, and so must never replace it.
            if result.mended or kept.fingerprint == arrival.fingerprint:
                cells |= dict.fromkeys(filter(None, (*arrival.rows, arrival.first_trade)), kept.id)
            placed[arrival.fingerprint] = result
            results.append(result)
        origin = {"source": source, "recorded_at": self._now}
        rows = ({**_columns(kept, revision), **origin, **has_series} for kept, revision, has_series in new_runs)
        self._db.bulk_insert(RunRow, rows)
        forms = ({"fingerprint": each, "run_id": placed[each].run_id} for each in sorted(placed))
        self._db.bulk_insert(RunForm, forms, "IGNORE")
        self._db.bulk_insert(RunForm, ({"fingerprint": row, "run_id": cells[row]} for row in sorted(cells)), "REPLACE")
        return results

    def add_each(self, runs: Collection[tuple[str, datetime | None, RunFigures]]) -> Sequence[int]:
        """Store runs that are known to be new, however alike, each with its source and its time. Returns their ids."""
        ids = range(self._last_id + 1, self._last_id + 1 + len(runs))
        self._last_id += len(runs)
        rows = (
            _columns(_StoredRun(run_id, figures, {}), self._next_revision())
            | {"source": source, "recorded_at": at or self._now, "anchor": None}
            for run_id, (source, at, figures) in zip(ids, runs, strict=True)
        )
        self._db.bulk_insert(RunRow, rows)
        return ids

    def give_series(self, run_id: int, figures: Mapping[str, Any], series: RunSeries) -> None:
        """With the figures that were worked out from them."""
        kept = self._get(run_id)
        self._save_series(run_id, packed := pack_series(series))
        RunRow.update(_has_series(packed)).where(RunRow.id == run_id).execute(self._db)
        self._rewrite(kept, kept._replace(stated=replace(kept.stated, **figures)), anyway=True)

    def fill_labels(self, run_id: int, labels: Mapping[str, Any]) -> bool:
        """Label a run where its files are silent. Returns whether that changed it."""
        kept = self._get(run_id)
        return self._rewrite(kept, kept.filled(labels))

    def set_labels(self, run_id: int, labels: Mapping[str, Any]) -> bool:
        """Label a run whatever its files say. An empty label gives the files' back."""
        kept = self._get(run_id)
        given = {name: value for name, value in (kept.labels | dict(labels)).items() if value}
        corrected = kept.corrected.union(labels).intersection(given)
        return self._rewrite(kept, kept._replace(labels=given, corrected=corrected))

    def hint_name(self, run_id: int, name: str) -> bool:
        kept = self._get(run_id)
        return self._rewrite(kept, kept._replace(stated=replace(kept.stated, name_hint=name)))

    def set_excluded(self, run_id: int, excluded: bool) -> bool:
        update = RunRow.update(excluded=excluded, revision=self._next_revision())
        return bool(update.where(RunRow.id == run_id, RunRow.excluded != excluded).execute(self._db))

    def set_note(self, run_id: int, note: str) -> None:
        RunRow.update(note=note).where(RunRow.id == run_id).execute(self._db)

    def _misread(
        self, arrival: Arrival, packed: PackedSeries, known: _StoredRun | None, taken: set[int]
    ) -> _StoredRun | None:
        """The run that its file gave with other columns, units or encoding, or with fewer trades."""
        if arrival.exported_as or (known and (arrival.is_guess or not arrival.rows)):
            return None
        for form in (*arrival.rows, *arrival.garbled):
            if (kept := self._with_form(form)) and kept.id not in taken and (known is None or known.id == kept.id):
                return kept if kept.fingerprint != arrival.fingerprint else None
        if known is None and arrival.first_trade and (kept := self._with_form(arrival.first_trade)):
            had, has = (unpack_series(each).trades.profits for each in (packed_series_of(self._db, kept.id), packed))
            if kept.id not in taken and len(had) < len(has) and had == has[: len(had)]:
                return kept
        return None

    def _misread_by_an_earlier_reader(self, run: RunFigures, taken: set[int]) -> _StoredRun | None:
        """It may have lost the count of trades, or counted an open one."""
        counts = {run.trades, None} | ({run.trades + 1} if run.is_trade_list and run.trades else set())
        return next((each for each in self._outdated(counts, run.sharpe, taken) if was_misread(each.stated, run)), None)

    def _outdated(self, counts: Iterable[int | None], sharpe: float | None, taken: set[int]) -> Iterator[_StoredRun]:
        for count in counts if self._has_outdated else ():
            rows = self._rows(_OUTDATED, trades=count, sharpe=sharpe)
            yield from (_stored_run(row) for row in rows if row["id"] not in taken)

    def _mend(self, kept: _StoredRun, arrival: Arrival, packed: PackedSeries, labels: Mapping[str, Any]) -> bool:
        """The new reading replaces the old. Its id, note, labels and attachments stay, as do another form's trades."""
        figures, params = arrival.figures, kept.stated.params
        # One row copied out of a sweep no longer shows which columns are its settings.
        if figures.params.items() < params.items() and replace(figures, params=params) == kept.stated:
            return self._rewrite(kept, kept.filled(labels))
        if any(packed):
            self._save_series(kept.id, packed)
            RunRow.update(_has_series(packed)).where(RunRow.id == kept.id).execute(self._db)
        else:
            derived, _ = completed(figures, unpack_series(packed_series_of(self._db, kept.id)), is_whole=False)
            figures = replace(figures, **derived)
        after = kept._replace(stated=figures, outdated=False, fingerprint=arrival.fingerprint)
        return self._rewrite(kept, after.filled(labels), anyway=any(packed))

    def _find(self, arrival: Arrival, taken: set[int]) -> _StoredRun | None:
        run = arrival.figures
        if arrival.exported_as and (kept := self._with_form(arrival.exported_as)) and figures_agree(kept.stated, run):
            return kept
        for kept in self._outdated({run.trades}, run.sharpe, taken):
            if is_read_again(kept.stated, run):
                return kept
        figure = anchor(run)
        if figure is None:
            return None
        if run.tool == FREQTRADE and (kept := self._epoch_like(run, figure, taken)):
            return kept
        # A list of trades and the statistics of its run share only their best and worst trades.
        query, figures = (_LIKE_BEST_TRADE, [figure]) if run.is_trade_list else (_LIKE_ANCHOR, [figure, run.best_trade])
        day = run.start.date().isoformat() if run.start and not run.is_trade_list else None
        for near in figures:
            if near is not None:
                for row in self._rows(query, **_around(near), trades=run.trades, strategy=run.strategy, day=day):
                    if row["id"] not in taken and is_same_run((kept := _stored_run(row)).stated, run):
                        return kept
        return None

    def _epoch_like(self, run: RunFigures, figure: float, taken: set[int]) -> _StoredRun | None:
        """Many epochs of a hyperopt can have one result, and then only their settings tell them apart."""
        key = (run.trades, round(figure, 6), *run.params)
        if key not in self._plateaus:
            alike = [*map(_stored_run, self._rows(_PLATEAU, **_around(figure), trades=run.trades))]
            names = sorted(set(run.params).intersection(*(each.stated.params for each in alike)))
            self._plateaus[key] = names, defaultdict(list)
            for each in alike:
                self._plateaus[key][1][tuple(map(each.stated.params.get, names))].append(each)
        names, by_values = self._plateaus[key]
        found = by_values.get(tuple(map(run.params.get, names)), ())
        return next((each for each in found if each.id not in taken and is_same_run(each.stated, run)), None)

    def _with_form(self, fingerprint: str) -> _StoredRun | None:
        run_id = _RUN_OF_FORM.scalar(self._db, fingerprint=fingerprint)
        return self._get(run_id) if run_id else None

    def _source_of(self, run_id: int) -> str:
        return str(_SOURCE.scalar(self._db, id=run_id))

    def _get(self, run_id: int) -> _StoredRun:
        return _stored_run(self._rows(_BY_ID, id=run_id)[0])

    def _rows(self, query: PreparedQuery, **values: object) -> list[Row]:
        return query.execute(self._db, **values).fetchall()

    def _complete(self, kept: _StoredRun, arrival: Arrival, packed: PackedSeries, labels: Mapping[str, Any]) -> bool:
        # An export holds labels that the user or learning gave, which must not pass for a file's.
        if arrival.exported_as:
            return self._rewrite(kept, kept.filled(labels))
        new, stated = arrival.figures, kept.stated
        is_slighter = (new.is_trade_list and not stated.is_trade_list) or (stated.start and not new.start)
        is_corrected = kept.outdated and not is_slighter
        if added := additions(stated, new) | (corrections(new) if is_corrected else {}):
            stated = replace(stated, **added)
        is_fuller = False
        before = packed_series_of(self._db, kept.id)
        if added or (any(packed) and packed != before):
            derived, series = completed(
                stated, merged(stated, unpack_series(before), unpack_series(packed)), is_whole=False
            )
            stated = replace(stated, **additions(stated, replace(stated, **derived)))
            if is_fuller := (packed := pack_series(series)) != before:
                self._save_series(kept.id, packed)
                RunRow.update(_has_series(packed)).where(RunRow.id == kept.id).execute(self._db)
        after = kept._replace(stated=stated, outdated=kept.outdated and not is_corrected)
        return self._rewrite(kept, after.filled(labels), anyway=is_fuller)

    def _rewrite(self, before: _StoredRun, after: _StoredRun, *, anyway: bool = False) -> bool:
        if after == before and not anyway:
            return False
        _REWRITE.execute(self._db, **_columns(after, self._next_revision()))
        return True

    def _next_revision(self) -> int:
        self._revision += 1
        return self._revision

    def _save_series(self, run_id: int, packed: PackedSeries) -> None:
        parts = {field.name: part for field, part in zip(SERIES_FIELDS, packed, strict=True)}
        _SAVE_SERIES.execute(self._db, run_id=run_id, **parts)


def _around(figure: float) -> dict[str, float]:
    return {"low": figure - margin(figure), "high": figure + margin(figure)}


def _has_series(packed: PackedSeries) -> dict[str, bool]:
    return {"has_trade_returns": bool(packed[0]), "has_equity": bool(packed[1])}


def _columns(kept: _StoredRun, revision: int) -> dict[str, Any]:
    """The user's labels stand in the columns, and what the files state in their place is in `file_labels`."""
    hidden = {name: getattr(kept.stated, name) for name in sorted(kept.labels)}
    if kept.corrected:
        hidden[_CORRECTED] = sorted(kept.corrected)
    return {
        **kept.stated.figures(),
        **kept.labels,
        "id": kept.id,
        "anchor": anchor(kept.stated),
        "file_labels": hidden,
        "outdated": kept.outdated,
        "fingerprint": kept.fingerprint,
        "revision": revision,
    }


def _stored_run(row: Row) -> _StoredRun:
    figures, hidden = figures_of(row), json.loads(row["file_labels"])
    corrected = frozenset(hidden.pop(_CORRECTED, ()))
    hidden |= {name: parse_time(hidden[name]) for name in hidden.keys() & {"start", "end"}}
    labels = {name: figures[name] for name in hidden}
    return _StoredRun(
        row["id"], RunFigures(**figures | hidden), labels, corrected, bool(row["outdated"]), row["fingerprint"]
    )
