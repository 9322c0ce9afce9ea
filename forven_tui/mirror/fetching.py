"""Fetches runs' trades and curves, from a folder of Forven's results or else from its API."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from forven_tui.core import kv
from forven_tui.core.errors import LabError
from forven_tui.core.files import LARGEST_IMPORT
from forven_tui.core.status import ApiWord, Progress
from forven_tui.core.store import Store
from forven_tui.core.values import as_int
from forven_tui.forven.api import ForvenApi, segment
from forven_tui.forven.connection import RefusedError
from forven_tui.mirror import store as rows
from forven_tui.mirror.series import Parts, Point, is_file_name, point_of, with_parts
from forven_tui.runs.records import Run
from forven_tui.runs.series import RunSeries
from forven_tui.runs.store import runs_by_id
from forven_tui.runs.writer import RunWriter

#: Forven allows 600 a minute, and an operator's halt must never be the one too many.
_REQUESTS_A_MINUTE = 150
_REQUESTS_KEY = "mirror:requests"
#: A request that fails is made again, up to this many times in all.
_TRIES = 3
_BATCH = 20
#: Forven stores a row first, and its files a moment later.
_SECONDS_TO_SETTLE = 30

Found = tuple[dict[str, Any], RunSeries]


class Fetcher:
    """For one round: once the API has failed, it is left alone."""

    def __init__(self, store: Store, folders: Sequence[Path], api: ForvenApi) -> None:
        self._store, self._folders, self._api = store, folders, api
        self._may_ask = api.state.usable
        self._is_confirmed = False
        #: Whether some run is left that the API has not been asked about.
        self.has_questions = False
        #: Whether some run is left whose files may still be on their way.
        self.is_early = False

    def fetch(self, run_ids: Sequence[int], progress: Callable[[Progress], None], *, again: bool = False) -> bool:
        """Returns whether any run gained. Unless told to ask `again`, the API's answer about each is final."""
        has_gained = False
        for at in range(0, len(run_ids), _BATCH):
            progress(Progress("Reading curves", at, len(run_ids)))
            batch = run_ids[at : at + _BATCH]
            runs, tries = runs_by_id(self._store.own, batch), dict[int, int]()
            found = {each: parts for each in batch if (parts := self._find(runs[each], tries, again))}
            if found or tries:
                with self._store.write() as transaction:
                    writer = RunWriter(transaction)
                    for run_id, (figures, series) in found.items():
                        writer.give_series(run_id, figures, series)
                    rows.count_asked(transaction.db, tries)
            has_gained |= bool(found)
        return has_gained

    def _find(self, run: Run, tries: dict[int, int], again: bool) -> Found | None:
        assert run.forven
        result_id, leverage = run.forven.result_id, run.forven.leverage
        is_early = 0 <= (self._store.clock() - run.recorded_at).total_seconds() < _SECONDS_TO_SETTLE

        def read(parts: Parts) -> Found | None:
            is_whole = parts.equity and parts.benchmark and len(parts.trades) == run.trades
            # A run that has some of its parts is read again only to have them all.
            is_enough = is_whole or not (is_early or run.has_equity or run.has_trade_returns)
            return with_parts(run, parts, leverage) if is_enough else None

        folders = self._folders if is_file_name(result_id) else ()
        found = next(filter(None, (read(_in_folder(folder, result_id)) for folder in folders)), None)
        if not (found or run.forven.erased) and (again or run.forven.asked < _TRIES):
            served = None
            if self._take_turn():
                served = self._ask(result_id)
                found = read(served) if served else None
                tries[run.id] = 1 if served is None else 0 if is_early else _TRIES
            self.has_questions |= served is None
        self.is_early |= is_early and not found
        return found

    def _take_turn(self) -> bool:
        """Whether one more request may go out. All processes on a home share the count."""
        if self._may_ask and not self._is_confirmed:
            self._may_ask = self._is_confirmed = self._api.check().word is ApiWord.OK
        if self._may_ask:
            with self._store.write() as transaction:
                minute = f"{transaction.now:%Y-%m-%d %H:%M}"
                sent = as_int(kv.read_object(transaction.db, _REQUESTS_KEY).get(minute)) or 0
                self._may_ask = sent < _REQUESTS_A_MINUTE
                if self._may_ask:
                    kv.write_value(transaction, _REQUESTS_KEY, {minute: sent + 1})
        return self._may_ask

    def _ask(self, result_id: str) -> Parts | None:
        """None if the API failed."""
        try:
            reply = self._api.find(f"/api/results/{segment(result_id)}") or {}
        except RefusedError:
            reply = {}
        except LabError:
            # One result that Forven cannot serve must not stand in the way of all the others.
            self._may_ask = self._api.check().word is ApiWord.OK
            return None
        curves = (_curve([*map(point_of, _listed(reply.get(name)))]) for name in ("equity_curve", "benchmark_curve"))
        return Parts(_trades(reply.get("trades")), *curves)


def _in_folder(folder: Path, result_id: str) -> Parts:
    curves = (_curve(_load(folder / f"{result_id}_{name}.json", point_of)) for name in ("equity", "benchmark"))
    return Parts(_trades(_load(folder / f"{result_id}_trades.json", None)), *curves)


def _load(path: Path, read_object: Callable[[Any], object] | None) -> list[Any]:
    """Empty if it is missing or half written. A point is reduced as it is read, since there may be 100,000."""
    with suppress(OSError, ValueError, RecursionError):
        if path.is_file() and path.stat().st_size <= LARGEST_IMPORT:
            return _listed(json.loads(path.read_bytes(), object_hook=read_object))
    return []


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _trades(value: object) -> list[dict[str, Any]]:
    return [each for each in _listed(value) if isinstance(each, dict)]


def _curve(points: list[Any]) -> list[Point]:
    """Empty if any point is not one."""
    return sorted(points) if all(type(each) is tuple for each in points) else []
