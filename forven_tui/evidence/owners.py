"""Which strategy name in the runs a registered strategy, and so its trades, stands for."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable

from forven_tui.core.conditions import GIVEN
from forven_tui.core.database import Database
from forven_tui.core.text import name_key
from forven_tui.strategies.records import Role
from forven_tui.trades.rules import bot_strategy, is_outside, outside_id, outside_name

#: Its own name and whether runs have it, the names of its attached runs, and the id of one of its trades.
_CLUES = f"""
    SELECT id, name_key, EXISTS (SELECT 1 FROM run_decisions WHERE name = name_key),
        (
            SELECT json_group_array(DISTINCT sorted.name) FROM strategy_runs JOIN run_decisions AS sorted USING (run_id)
            WHERE strategy_id = strategies.id AND role != '{Role.PERTURBATION.value}' AND sorted.name != ''
        ),
        (SELECT external_id FROM trades WHERE strategy_id = strategies.id LIMIT 1) AS trade_id
    FROM strategies
"""
_MAY_STAND_FOR = f"""
    {_CLUES} WHERE name_key IN {GIVEN}
    OR id IN (SELECT strategy_id FROM run_decisions JOIN strategy_runs USING (run_id) WHERE name IN {GIVEN})
    OR trade_id NOT NULL
"""


def registered_for(database: Database, names: Collection[str]) -> dict[str, list[str]]:
    """The ids of the strategies that stand for each of these names."""
    found, given = defaultdict(list), json.dumps([*names])
    for strategy_id, *clues in database.rows(_MAY_STAND_FOR, (given, given)):
        if (name := _stands_for(*clues)) in names:
            found[name].append(strategy_id)
    return found


def traders_of(database: Database, names: Collection[str]) -> dict[str, str]:
    """Each id that trades of these names may be under, with its name."""
    registered = {each: name for name, ids in registered_for(database, names).items() for each in ids}
    return {outside_id(name): name for name in names} | registered


def name_behind(database: Database, registered: str) -> str | None:
    row = database.one(f"{_CLUES} WHERE name_key = ?", (name_key(registered),))
    return _stands_for(*row[1:]) if row else None


def names_touched_by(database: Database, strategy_ids: Iterable[str]) -> set[str]:
    """Every name that these strategies stand for, or might after a change."""
    ids = [*strategy_ids]
    names = set(map(outside_name, filter(is_outside, ids)))
    for _, own, _, attached, trade_id in database.rows(f"{_CLUES} WHERE id IN {GIVEN}", (json.dumps(ids),)):
        names |= {own, *json.loads(attached), name_key(bot_strategy(trade_id))}
    return names - {""}


def _stands_for(own: str, has_runs: bool, attached: str, trade_id: str | None) -> str:
    """Its own name if runs have it, else the one name of its attached runs, else the name that its bot gave."""
    names: list[str] = json.loads(attached)
    return own if has_runs else names[0] if len(names) == 1 else name_key(bot_strategy(trade_id)) or own
