"""Storing each run once, and changing what the user may change."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from forven_tui.core.store import Transaction
from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import dump_json
from forven_tui.runs.derived import completed, merged
from forven_tui.runs.identity import (
    additions,
    anchor,
    corrections,
    figures_agree,
    is_read_again,
    is_same_run,
    margin,
)
from forven_tui.runs.records import FREQTRADE, RunFigures, gaps_filled, is_agents
from forven_tui.runs.rows import FIGURE_COLUMNS, PackedSeries, figure_values, figures_of, pack_series, unpack_series
from forven_tui.runs.store import packed_series_of

_SELECT = f"SELECT {', '.join(FIGURE_COLUMNS)}, outdated, id, file_labels FROM runs"
# Limited, since a sweep can hold thousands of runs that never traded. The last two lines only spare
# `is_same_run` the plain cases: another name, or statistics that begin on another day.
_LOOK_ALIKES = f"""
    {_SELECT} WHERE id IN (SELECT id FROM runs WHERE trades IS ?1 AND COLUMN BETWEEN ?2 AND ?3 LIMIT 32)
    AND (file_labels != '{{}}' OR coalesce(strategy = ?4 COLLATE NOCASE, 1))
    AND (total_return IS NULL OR coalesce(substr(start_at, 1, 10) = ?5, 1))
"""
_PLATEAU = f"{_SELECT} WHERE trades IS ? AND anchor BETWEEN ? AND ? AND tool = '{FREQTRADE}'"
_OUTDATED = f"{_SELECT} WHERE outdated AND trades IS ? AND sharpe IS ? LIMIT 200"
_MANY_RUNS = 5000
#: The one key of `file_labels` that is not the name of a label.
_CORRECTED = "corrected"
_CHANGING = (*FIGURE_COLUMNS, "anchor", "file_labels", "outdated", "revision")
_NEW = (*_CHANGING, "id", "source", "recorded_at", "fingerprint", "has_trade_returns", "has_equity")
_INSERT = f"INSERT INTO runs ({', '.join(_NEW)}) VALUES ({', '.join('?' * len(_NEW))})"
_UPDATE = f"UPDATE runs SET {', '.join(f'{column} = ?' for column in _CHANGING)} WHERE id = ?"


class Arrival(NamedTuple):
    """A run as a file states it, before the user's labels."""

    figures: RunFigures
    fingerprint: str
    exported_as: str | None = None


class Placed(NamedTuple):
    run_id: int
    is_new: bool = False
    #: It was stored already, and gained figures, a series or labels.
    changed: bool = False


class _Kept(NamedTuple):
    id: int
    #: As its files state it.
    stated: RunFigures
    #: The user's, which stand over the files'.
    labels: dict[str, Any]
    #: The names of those that were set on this very run, which no import's labels replace.
    corrected: frozenset[str] = frozenset()
    outdated: bool = False

    def filled(self, labels: Mapping[str, Any]) -> "_Kept":
        gaps = {name: value for name, value in gaps_filled(self.stated, labels).items() if name not in self.corrected}
        return self._replace(labels=self.labels | gaps)


class RunWriter:
    def __init__(self, transaction: Transaction) -> None:
        self._db = transaction.db
        self._now = iso(transaction.now)
        self._last_id: int = self._db.scalar("SELECT coalesce(max(id), 0) FROM runs")
        self._revision: int = self._db.scalar("SELECT coalesce(max(revision), 0) FROM runs")
        self._has_outdated = self._db.one("SELECT 1 FROM runs WHERE outdated") is not None
        self._plateaus: dict[tuple[object, ...], tuple[list[str], dict[tuple[object, ...], list[_Kept]]]] = {}

    def add_file(
        self, source: str, arrivals: Sequence[Arrival], series: Iterator[PackedSeries], labels: Mapping[str, Any]
    ) -> list[Placed]:
        """Store the runs of one file, which has one of `series` for each. Two different rows are never one run.

        An agent adds figures and labels only to runs that an agent stored.
        """
        if len(arrivals) > _MANY_RUNS:
            # Or the indexes outgrow the cache, and each run costs a page written. The next transaction resets it.
            self._db.run(f"PRAGMA cache_size = -{len(arrivals) // 4}")
        self._plateaus.clear()
        placed: dict[str, Placed] = {}
        taken: set[int] = set()
        rows, results = [], []
        for arrival in arrivals:
            packed = next(series)
            if twin := placed.get(arrival.fingerprint):
                results.append(Placed(twin.run_id))
                continue
            if kept := self._find(arrival, taken):
                taken.add(kept.id)
                may_change = not is_agents(source) or is_agents(self._source_of(kept.id))
                result = Placed(kept.id, changed=may_change and self._complete(kept, arrival, packed, labels))
            else:
                self._last_id += 1
                result = Placed(self._last_id, is_new=True)
                kept = _Kept(result.run_id, arrival.figures, gaps_filled(arrival.figures, labels))
                rest = (kept.id, source, self._now, arrival.fingerprint, bool(packed[0]), bool(packed[1]))
                rows.append((*self._values(kept), *rest))
                if any(packed):
                    self._save_series(kept.id, packed)
            placed[arrival.fingerprint] = result
            results.append(result)
        self._db.run_many(_INSERT, rows)
        forms = sorted((fingerprint, result.run_id) for fingerprint, result in placed.items())
        self._db.run_many("INSERT OR IGNORE INTO run_forms VALUES (?, ?)", forms)
        return results

    def fill_labels(self, run_id: int, labels: Mapping[str, Any]) -> bool:
        """Label a run where its files are silent. Returns whether that changed it."""
        kept = self._kept(run_id)
        return self._rewrite(kept, kept.filled(labels))

    def set_labels(self, run_id: int, labels: Mapping[str, Any]) -> bool:
        """Label a run whatever its files say. An empty label gives the files' back."""
        kept = self._kept(run_id)
        given = {name: value for name, value in (kept.labels | dict(labels)).items() if value}
        corrected = kept.corrected.union(labels).intersection(given)
        return self._rewrite(kept, kept._replace(labels=given, corrected=corrected))

    def hint_name(self, run_id: int, name: str) -> bool:
        kept = self._kept(run_id)
        return self._rewrite(kept, kept._replace(stated=replace(kept.stated, name_hint=name)))

    def set_excluded(self, run_id: int, excluded: bool) -> bool:
        self._revision += 1
        query = "UPDATE runs SET excluded = ?1, revision = ?2 WHERE id = ?3 AND excluded != ?1"
        return bool(self._db.run(query, (excluded, self._revision, run_id)))

    def set_note(self, run_id: int, note: str) -> None:
        self._db.run("UPDATE runs SET note = ? WHERE id = ?", (note, run_id))

    def _find(self, arrival: Arrival, taken: set[int]) -> _Kept | None:
        run = arrival.figures
        if kept := self._with_form(arrival.fingerprint):
            return kept
        if arrival.exported_as and (kept := self._with_form(arrival.exported_as)) and figures_agree(kept.stated, run):
            return kept
        for row in self._db.rows(_OUTDATED, (run.trades, run.sharpe)) if self._has_outdated else ():
            if row[-2] not in taken and is_read_again((kept := _kept(row)).stated, run):
                return kept
        figure = anchor(run)
        if figure is None:
            return None
        if run.tool == FREQTRADE and (kept := self._epoch_like(run, figure, taken)):
            return kept
        # A list of trades and the statistics of its run share only their best and worst trades.
        searches = [("best_trade", figure)] if run.is_trade_list else [("anchor", figure), ("anchor", run.best_trade)]
        day = run.start.date().isoformat() if run.start and not run.is_trade_list else None
        for column, near in searches:
            if near is not None:
                bounds = (run.trades, near - margin(near), near + margin(near))
                for row in self._db.rows(_LOOK_ALIKES.replace("COLUMN", column), (*bounds, run.strategy, day)):
                    if row[-2] not in taken and is_same_run((kept := _kept(row)).stated, run):
                        return kept
        return None

    def _epoch_like(self, run: RunFigures, figure: float, taken: set[int]) -> _Kept | None:
        """Many epochs of a hyperopt can have one result, and then only their settings tell them apart."""
        key = (run.trades, round(figure, 6), *run.params)
        if key not in self._plateaus:
            bounds = (run.trades, figure - margin(figure), figure + margin(figure))
            alike = [*map(_kept, self._db.rows(_PLATEAU, bounds))]
            names = sorted(set(run.params).intersection(*(each.stated.params for each in alike)))
            self._plateaus[key] = names, defaultdict(list)
            for each in alike:
                self._plateaus[key][1][tuple(map(each.stated.params.get, names))].append(each)
        names, by_values = self._plateaus[key]
        found = by_values.get(tuple(map(run.params.get, names)), ())
        return next((each for each in found if each.id not in taken and is_same_run(each.stated, run)), None)

    def _with_form(self, fingerprint: str) -> _Kept | None:
        run_id = self._db.scalar("SELECT run_id FROM run_forms WHERE fingerprint = ?", (fingerprint,))
        return self._kept(run_id) if run_id else None

    def _source_of(self, run_id: int) -> str:
        return str(self._db.scalar("SELECT source FROM runs WHERE id = ?", (run_id,)))

    def _kept(self, run_id: int) -> _Kept:
        return _kept(self._db.rows(f"{_SELECT} WHERE id = ?", (run_id,))[0])

    def _complete(self, kept: _Kept, arrival: Arrival, packed: PackedSeries, labels: Mapping[str, Any]) -> bool:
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
                query = "UPDATE runs SET has_trade_returns = ?, has_equity = ? WHERE id = ?"
                self._db.run(query, (bool(packed[0]), bool(packed[1]), kept.id))
        after = kept._replace(stated=stated, outdated=kept.outdated and not is_corrected)
        return self._rewrite(kept, after.filled(labels), anyway=is_fuller)

    def _rewrite(self, before: _Kept, after: _Kept, *, anyway: bool = False) -> bool:
        if after == before and not anyway:
            return False
        self._db.run(_UPDATE, (*self._values(after), after.id))
        return True

    def _values(self, kept: _Kept) -> list[Any]:
        """In the order of `_CHANGING`, with a new revision."""
        self._revision += 1
        stated = kept.stated
        if not kept.labels:
            return [*figure_values(stated), anchor(stated), "{}", kept.outdated, self._revision]
        corrected = {_CORRECTED: sorted(kept.corrected)} if kept.corrected else {}
        hidden = dump_json({name: getattr(stated, name) for name in sorted(kept.labels)} | corrected)
        return [*figure_values(replace(stated, **kept.labels)), anchor(stated), hidden, kept.outdated, self._revision]

    def _save_series(self, run_id: int, packed: PackedSeries) -> None:
        self._db.run("INSERT OR REPLACE INTO run_series VALUES (?, ?, ?, ?, ?, ?)", (run_id, *packed))


def _kept(row: Sequence[Any]) -> _Kept:
    figures, hidden = figures_of(row), json.loads(row[-1])
    corrected = frozenset(hidden.pop(_CORRECTED, ()))
    hidden |= {name: parse_time(hidden[name]) for name in hidden.keys() & {"start", "end"}}
    labels = {name: figures[name] for name in hidden}
    return _Kept(row[-2], RunFigures(**figures | hidden), labels, corrected, bool(row[-3]))
