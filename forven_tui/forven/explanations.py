"""Asks Forven why its strategies are where they are, and keeps each answer for as long as it is current.

A read never waits for Forven: it takes what is at hand and notes what it missed. A long-running process asks for
that in `keep_up`, and a command calls `ask` before it reads.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from datetime import datetime
from typing import NamedTuple

from forven_tui.core.errors import LabError, UnavailableError
from forven_tui.core.stages import stored_stage
from forven_tui.core.store import Store
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_object
from forven_tui.forven.api import ForvenApi, Reply, segment
from forven_tui.strategies.forven_explanation import explanation_from, words
from forven_tui.strategies.forven_records import Explanation
from forven_tui.strategies.forven_store import Basis, bases
from forven_tui.strategies.store import StrategyStore

_NOT_YET = "Forven has not answered yet."

_RENEW_SECONDS, _EXPIRE_SECONDS = 30, 90
#: The least time between asking about one strategy, and about all. With the check of the home: 72 requests a minute.
_ONE_GAP_SECONDS, _ALL_GAP_SECONDS = 2, 10
_LIST_PATIENCE_SECONDS = 2.0


class _Answer(NamedTuple):
    #: Or why there is none.
    said: Explanation | str
    basis: Basis | None
    asked_at: datetime
    #: Whether the question was about this strategy alone, so that asking that way could add nothing.
    alone: bool


class Explanations:
    def __init__(self, store: Store, api: Callable[[], ForvenApi]) -> None:
        self._store, self._api = store, api
        self._answers: dict[str, _Answer] = {}
        self._lock = threading.Lock()
        self._all_wanted, self._was_usable = False, True
        self._one_wanted: str | None = None
        self._all_asked_at: datetime | None = None
        self._one_asked_at: datetime | None = None
        self._told_at: datetime | None = None
        self._asking_all: threading.Thread | None = None

    def about(self, ids: Sequence[str]) -> dict[str, Explanation | str]:
        """For each of these active strategies, Forven's current explanation or why there is none."""
        if not ids:
            return {}
        if not (state := self._api().state).usable:
            return dict.fromkeys(ids, state.detail)
        answers = self._current(ids)
        if any(self._is_due(answers.get(each)) for each in ids):
            self._all_wanted = True
        return {each: answers[each].said if each in answers else _NOT_YET for each in ids}

    def look_at(self, strategy_id: str) -> None:
        """The answer about all may be slow, or leave this one out."""
        self._one_wanted = strategy_id

    def ask(self, strategy_id: str | None = None) -> None:
        """Wait for a current answer about one strategy, or briefly for one about all."""
        if not self._api().state.usable:
            return
        if strategy_id is not None and not self._lacks(strategy_id):
            return
        # Many questions in quick succession, as an agent may put to a server, share one answer about all.
        if strategy_id is not None and self._age(self._one_asked_at) >= _ONE_GAP_SECONDS:
            self._one_asked_at = self._store.clock()
            self._ask(strategy_id)
            return
        with self._lock:
            if self._age(self._all_asked_at) >= _ALL_GAP_SECONDS:
                self._all_asked_at = self._store.clock()
                self._asking_all = threading.Thread(target=self._ask_all_apart, name="explain", daemon=True)
                self._asking_all.start()
        if self._asking_all:
            self._asking_all.join(_LIST_PATIENCE_SECONDS)

    def keep_up(self) -> bool:
        """Ask at most one question that the reads have left open. True if they should be read again."""
        now, usable = self._store.clock(), self._api().state.usable
        one = self._one_wanted
        if usable != self._was_usable:
            self._was_usable, self._answers, self._all_asked_at = usable, {}, None
        elif usable and one and self._age(self._one_asked_at) >= _ONE_GAP_SECONDS and self._take(one):
            self._one_asked_at = now
            self._ask(one)
        elif usable and self._all_wanted and self._age(self._all_asked_at) >= _ALL_GAP_SECONDS:
            self._all_asked_at = now
            self._ask(None)
            self._all_wanted = False
        elif self._answers and self._age(self._told_at) >= _RENEW_SECONDS:
            # Reading again renews the answers that are on screen, and lets the others lapse.
            self._keep({})
        else:
            return False
        self._told_at = self._store.clock()
        return True

    def confirm_stage(self, strategy_id: str) -> None:
        """Before a write. A Forven that cannot explain can still be told what to do."""
        api = copy(self._api())
        before = bases(self._store.source, [strategy_id])
        try:
            reply = api.find(explain_path(strategy_id)) or {}
        except LabError:
            return
        self._confirm(self._api(), _strategies(reply), before)

    def _take(self, wanted: str) -> bool:
        if self._one_wanted == wanted:
            self._one_wanted = None
        return self._lacks(wanted)

    def _lacks(self, strategy_id: str) -> bool:
        answer = self._current([strategy_id]).get(strategy_id)
        return answer is None or self._is_due(answer) or (isinstance(answer.said, str) and not answer.alone)

    def _is_due(self, answer: _Answer | None) -> bool:
        return answer is None or self._age(answer.asked_at) >= _RENEW_SECONDS

    def _age(self, moment: datetime | None) -> float:
        return float("inf") if moment is None else abs((self._store.clock() - moment).total_seconds())

    def _current(self, ids: Sequence[str]) -> dict[str, _Answer]:
        answers = self._answers
        known = [each for each in ids if each in answers and self._age(answers[each].asked_at) < _EXPIRE_SECONDS]
        now = bases(self._store.source, known)
        return {each: answers[each] for each in known if answers[each].basis == now.get(each)}

    def _ask_all_apart(self) -> None:
        try:
            self._ask(None)
        except LabError:  # Our own read failed, and the list's will say so.
            pass
        finally:
            self._store.close()

    def _ask(self, strategy_id: str | None) -> None:
        ids = [strategy_id] if strategy_id else StrategyStore(self._store).active_ids()
        asked_at, before = self._store.clock(), bases(self._store.source, ids)
        try:
            reply = self._reply(strategy_id, before)
        except LabError as error:
            said: dict[str, Explanation | str] = dict.fromkeys(ids, str(error))
        else:
            served = _strategies(reply)
            said = {each: explanation_from(served.get(each, {}), asked_at) or _why_none(reply, each) for each in ids}
        self._keep({each: _Answer(said[each], before.get(each), asked_at, bool(strategy_id)) for each in ids})

    def _reply(self, strategy_id: str | None, before: Mapping[str, Basis]) -> Reply:
        # A copy has a state of its own, so a slow explanation does not mark the API as failing and lock the controls.
        api = copy(self._api())
        api.confirm_home()
        if (reply := api.find(explain_path(strategy_id))) is None:
            raise UnavailableError("This Forven gives no explanations.")
        self._confirm(api, _strategies(reply), before)
        return reply

    def _confirm(self, api: ForvenApi, served: Mapping[str, Reply], before: Mapping[str, Basis]) -> None:
        """A copy of this home has the same memory until the brain writes again, but its strategies move apart."""
        after = bases(self._store.source, list(served))
        for strategy_id, said in served.items():
            here = after.get(strategy_id)
            if here is None or (here == before.get(strategy_id) and _contradicts(said, here)):
                raise api.other_home(f"strategy {strategy_id}")

    def _keep(self, new: Mapping[str, _Answer]) -> None:
        with self._lock:
            kept = {key: each for key, each in self._answers.items() if self._age(each.asked_at) < _EXPIRE_SECONDS}
            for key, answer in new.items():
                old = kept.get(key)
                is_better = old and old.alone and old.basis == answer.basis and not self._is_due(old)
                if not (is_better and isinstance(answer.said, str)):
                    kept[key] = answer
            self._answers = kept


def explain_path(strategy_id: str | None) -> str:
    return f"/api/lifecycle/{f'strategies/{segment(strategy_id)}' if strategy_id else 'pipeline'}/explain"


def _strategies(reply: Reply) -> dict[str, Reply]:
    listed = reply.get("strategies", [reply.get("strategy")])
    found = map(as_object, listed if isinstance(listed, list) else [])
    return {each["id"]: each for each in found if isinstance(each.get("id"), str)}


def _contradicts(said: Reply, here: Basis) -> bool:
    stage, since = words(said.get("stage")), parse_time(said.get("stage_changed_at"))
    approval = as_object(said.get("pending_approval")).get("id")
    return bool(
        (stage and stored_stage(stage) is not here.stage)
        or (since and here.stage_changed_at and since != here.stage_changed_at)
        or (isinstance(approval, int) and here.approvals is not None and approval not in here.approvals)
    )


def _why_none(reply: Reply, strategy_id: str) -> str:
    errors = reply.get("errors")
    # No reply with an error is on record, so its keys are not relied on.
    for error in errors if isinstance(errors, list) else []:
        parts = [words(each) for each in (error.values() if isinstance(error, dict) else [error])]
        if any(strategy_id in part for part in parts):
            cause = ", ".join(part for part in parts if part and part != strategy_id)
            return f"Forven failed to explain it: {cause.rstrip('.') or 'no cause given'}."
    if reply.get("truncated"):
        return "Forven cut its list of explanations short."
    return "Forven's answer does not explain it."
