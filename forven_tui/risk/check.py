"""Whether an entry is allowed. Bots ask before each one, so it opens no lab, and imports no Peewee."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from forven_tui.core import schema
from forven_tui.core.errors import StoreError
from forven_tui.core.files import writing_trouble
from forven_tui.core.places import FORVEN_DATABASE, OWN_DATABASE, SKILLS_FOLDER, attached_data_folder
from forven_tui.core.schema import require_sqlite
from forven_tui.core.stages import Stage
from forven_tui.core.text import name_key, storable
from forven_tui.risk import state_file
from forven_tui.risk.rules import (
    RiskVerdict,
    account_refusal,
    check_question,
    forven_cautions,
    forven_refusal,
    state_refusal,
)
from forven_tui.risk.settings import RiskSettings

_BY_ID_OR_NAME = """
    SELECT id, stage, ceiling_usd FROM strategies WHERE id IN (:id, :upper) OR name_key = :name
    ORDER BY id IN (:id, :upper) DESC, id DESC
"""


class Standing(NamedTuple):
    """A strategy, as far as an entry depends on it."""

    id: str
    stage: Stage
    ceiling_usd: float | None
    #: In a Forven home: what it trades, its probation in words, and whether that keeps it from trading.
    asset: str = ""
    probation: str = ""
    is_held: bool = False


class Entry(NamedTuple):
    side: str
    strategy: str | None = None
    notional: float | None = None


def is_ready(home: Path, environ: Mapping[str, str]) -> bool:
    """Whether the home can be asked as it is. If not, opening the lab upgrades it or says what is wrong."""
    require_sqlite()
    if state_file.holds_our_lab(home):
        folder = home
    elif os.path.lexists(home / FORVEN_DATABASE):
        # Our data on a Forven home is what shows, should its database go, that it was one.
        folder = attached_data_folder(home, environ)
    else:
        return False
    try:
        with state_file.connected(folder / OWN_DATABASE, state_file.HASTE_SECONDS) as connection:
            found = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except StoreError:
        return False
    return bool(found == (schema.APPLICATION_ID, schema.LATEST))


def check_entry(
    home: Path,
    entry: Entry,
    rules: RiskSettings,
    now: datetime,
    find_in_forven: Callable[[str], Standing | None] | None,
) -> RiskVerdict:
    """Whatever cannot be read refuses it. A standalone lab has no `find_in_forven`."""
    entry = entry._replace(side=entry.side.strip().lower())
    check_question(*entry)
    allowed = [f"Nothing stands against a {entry.side} entry."]
    try:
        if trouble := state_file.shared_home_trouble(home):
            return RiskVerdict(False, trouble)
        if find_in_forven:
            with state_file.connected(home / FORVEN_DATABASE, schema.READ_PATIENCE_SECONDS, "ro") as connection:
                state = state_file.forven_state(connection, now)
            strategy = None if entry.strategy is None else find_in_forven(entry.strategy)
            asset = strategy.asset if strategy else ""
            refusal = forven_refusal(state, entry.side, asset) or _strategy_refusal(entry, lambda _: strategy)
            allowed += forven_cautions(state, entry.side, asset)
            if strategy and strategy.probation:
                allowed.append(f"{strategy.id} is on probation: {strategy.probation}.")
        else:
            refusal = _own_refusal(home, entry, rules, now)
    except StoreError as error:
        refusal = str(error)
    return RiskVerdict(not refusal, refusal or " ".join(allowed))


def _own_refusal(home: Path, entry: Entry, rules: RiskSettings, now: datetime) -> str | None:
    database = home / OWN_DATABASE
    with state_file.connected(database, schema.READ_PATIENCE_SECONDS) as connection:
        state = state_file.reconciled(home, state_file.read_database(connection))
        if refusal := state_refusal(state, entry.side, rules):
            return refusal
        live = connection.execute("SELECT 1 FROM strategies WHERE stage = ?", (Stage.LIVE.value,)).fetchone()
        if live and not state.accounts:
            return "A strategy is live and no equity has been reported. Use the menu, or forven-tui risk equity."
        if trouble := writing_trouble(home, database, home / SKILLS_FOLDER):
            return f"Equity reports cannot be kept. {trouble}"
        refusal = next(filter(None, (account_refusal(each, now, rules) for each in state.accounts)), None)
        return refusal or _strategy_refusal(entry, lambda reference: _find(connection, storable(reference)))


def _find(connection: sqlite3.Connection, reference: str) -> Standing | None:
    names = {"id": reference, "upper": reference.strip().upper(), "name": name_key(reference)}
    if (row := connection.execute(_BY_ID_OR_NAME, names).fetchone()) is None:
        return None
    # A strategy whose record cannot be read whole is refused.
    connection.execute("SELECT * FROM strategy_citations WHERE strategy_id = ?", row[:1]).fetchall()
    # Forven's other spellings of a stage are damage here, and must not pass for live.
    stage = Stage(row[1] if row[1] in tuple(Stage) else Stage.QUICK_SCREEN)
    return Standing(row[0], stage, row[2] if isinstance(row[2], int | float) else None)


def _strategy_refusal(entry: Entry, find: Callable[[str], Standing | None]) -> str | None:
    if entry.strategy is None:
        return None
    if (strategy := find(entry.strategy)) is None:
        return f"There is no strategy {entry.strategy[:80]!r}, so it is not live."
    if strategy.stage is not Stage.LIVE:
        return f"{strategy.id} is not live: its stage is {strategy.stage}."
    if strategy.is_held:
        return f"{strategy.id} is on probation, and not trading: {strategy.probation}."
    if entry.notional is None:
        return None
    if not strategy.ceiling_usd:
        return f"{strategy.id} has no ceiling to check the amount against."
    if entry.notional > strategy.ceiling_usd:
        ceiling = f"{strategy.ceiling_usd:,.2f} USD"
        return f"{entry.notional:,.2f} USD is over the ceiling of {strategy.id}, which is {ceiling}."
    return None
