"""Finding whose a nameless sweep is. A heatmap, or a table of epochs, is of the strategy that ran one of its cells."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from forven_tui.core.conditions import GIVEN
from forven_tui.core.database import Database
from forven_tui.runs.identity import setting_values
from forven_tui.runs.records import is_agents
from forven_tui.runs.writer import RunWriter

#: A source alone does not tell one import from another: it may be standard input, or a file written anew.
_Sweep = tuple[str, str]

_NAME = "coalesce(strategy, name_hint)"
_NAMELESS = f"FROM runs WHERE {_NAME} IS NULL AND params != '{{}}'"
_SETTING = "tool, params, source, recorded_at, sharpe, total_return"


def name_sweeps(database: Database, writer: RunWriter, files: Iterable[Sequence[int | None]]) -> None:
    """`files` holds the stored runs of each file just read that named none of them."""
    nameless = {
        run_id: (source, at) for run_id, source, at in database.rows(f"SELECT id, source, recorded_at {_NAMELESS}")
    }
    if not nameless:
        return
    names = _names_by_setting(database)
    # A cell may have been a run that was stored already, or have been named since by a fuller form of itself.
    for run_ids in files:
        query = f"SELECT DISTINCT strategy, source FROM runs WHERE id IN {GIVEN} AND strategy NOT NULL"
        found = database.rows(query, (json.dumps(run_ids),))
        for sweep in {nameless[each] for each in run_ids if each in nameless}:
            names[sweep] |= {name for name, source in found if _may_name(source, sweep[0])}
    query = f"SELECT DISTINCT source, recorded_at, strategy FROM runs WHERE source IN {GIVEN} AND tool = 'freqtrade'"
    for source, at, name in database.rows(query, (json.dumps([*{source for source, _ in nameless.values()}]),)):
        names[source, at] |= {name} - {None}
    for run_id, sweep in nameless.items():
        if len(names[sweep]) == 1:
            writer.hint_name(run_id, *names[sweep])


def _names_by_setting(database: Database) -> defaultdict[_Sweep, set[str]]:
    """A cell that states no trades is never merged with its run, so its setting and its one figure must tell."""
    values = cache(lambda params: setting_values(json.loads(params)))
    cells = defaultdict(list)
    for tool, params, *rest in database.rows(f"SELECT {_SETTING} {_NAMELESS} AND trades IS NULL"):
        cells[tool, values(params)].append(rest)
    names = defaultdict(set)
    for rows in database.stream(f"SELECT {_SETTING}, {_NAME} FROM runs WHERE {_NAME} NOT NULL") if cells else ():
        for tool, params, source, _, *figures, name in rows:
            for its_source, at, *its_figures in cells.get((tool, values(params)), ()):
                pairs = [pair for pair in zip(figures, its_figures, strict=True) if None not in pair]
                agrees = all(math.isclose(*pair, abs_tol=1e-4) for pair in pairs)
                is_alike = agrees if pairs else os.path.dirname(source) == os.path.dirname(its_source)
                if is_alike and _may_name(source, its_source):
                    names[its_source, at].add(name)
    return names


def _may_name(source: str, sweeps_source: str) -> bool:
    """An agent's run could otherwise draw the operator's trials away from the strategy that they were for."""
    return is_agents(sweeps_source) or not is_agents(source)
