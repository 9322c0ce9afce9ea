"""Whether the databases can be read, and the lab written to."""

import os
import shutil
from contextlib import suppress

from forven_tui.core import journal
from forven_tui.core.errors import StoreError
from forven_tui.core.status import Problem
from forven_tui.core.store import Store

_FORVEN_TABLES = (
    *("quant_skills_history", "skill_outcome_events", "brain_memory", "brain_memory_history", "brain_decisions"),
    *("approvals", "strategies", "strategy_events", "agent_tasks", "trades", "kv"),
)
_LEAST_FREE_BYTES = 128 * 1024


def database_problems(store: Store) -> list[Problem]:
    """Ours is checked page by page. Forven's can be many gigabytes, so only its tables are looked for."""
    problems = []
    try:
        if (verdict := store.own.pragma("quick_check(1)")) != "ok":
            problems.append(Problem(str(store.own.path), f"it is corrupt ({verdict}); restore it from a backup"))
        elif journal.has_pending(store.own):
            store.finish_files()
    except StoreError as error:
        problems.append(Problem(str(store.own.path), str(error)))
    if store.attached:
        path = str(store.source.path)
        try:
            present = store.source.get_tables()
            problems += [Problem(path, f"it has no table {name}") for name in _FORVEN_TABLES if name not in present]
        except StoreError as error:
            problems.append(Problem(path, str(error)))
    return problems


def writing_trouble(store: Store) -> str | None:
    """Why the next write would fail, as far as that shows without trying one."""
    if store.refusal:
        return store.refusal
    folder = store.own.path.parent
    for place in (folder, store.own.path, *([] if store.attached else [store.skills_folder])):
        if os.path.exists(place) and not os.access(place, os.W_OK):
            return f"Read-only: {place} cannot be written, so nothing can be saved."
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            return f"The disk is full: free some space under {folder}."
    return None
