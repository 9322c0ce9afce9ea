"""Whether the databases can be read, and the lab written to."""

from forven_tui.core import files, journal
from forven_tui.core.errors import StoreError
from forven_tui.core.status import Problem
from forven_tui.core.store import Store

_FORVEN_TABLES = (
    *("quant_skills_history", "skill_outcome_events", "brain_memory", "brain_memory_history", "brain_decisions"),
    *("approvals", "strategies", "strategy_events", "agent_tasks", "trades", "kv"),
)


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
    places = [store.own.path, *([] if store.attached else [store.skills_folder])]
    return store.refusal or files.writing_trouble(store.own.path.parent, *places)
