"""Patterns that miss evidence while their files are archived or unreadable, and catch up when those change."""

from forven_tui.domain.learning.followed import Followed
from forven_tui.store.database import Database
from forven_tui.store.skills.folders import HYPOTHESES, sight, sight_skill
from forven_tui.store.store import Store


def mark(store: Store, followed: Followed) -> None:
    stamp = _stamp(store, followed.name, followed.hypothesis_id)
    store.own.run("UPDATE patterns SET behind = ? WHERE name = ?", (stamp, followed.name))


def clear(database: Database, family: str) -> None:
    database.run("UPDATE patterns SET behind = NULL WHERE family = ? AND behind IS NOT NULL", (family,))


def families_to_catch_up(store: Store) -> set[str]:
    rows = store.own.rows("SELECT family, name, hypothesis_id, behind FROM patterns WHERE behind IS NOT NULL")
    return {family for family, name, hypothesis_id, stamp in rows if stamp != _stamp(store, name, hypothesis_id)}


def _stamp(store: Store, name: str, hypothesis_id: str | None) -> str:
    root = store.skills_folder
    found = (
        sight_skill(f"{root}/{name}"),
        sight(f"{root}/{HYPOTHESES}/{hypothesis_id}.json") if hypothesis_id else None,
    )
    return " ".join(each.signature for each in found if each)
