"""Giving the size of an account, and taking back an import of trades."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core.permissions import Actor
from forven_tui.core.places import short_path
from forven_tui.core.text import counted
from forven_tui.core.typed_amounts import typed_amount
from forven_tui.trades.rules import Account
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.dialogs import Choice, Confirm, Field, Form, Option

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


async def give_balance(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    """`subject` is a strategy's id."""
    accounts = await app.read(lambda: lab.trades.accounts([subject] if subject else None))
    if not accounts:
        app.notify("A balance is for a registered strategy's paper or live trades, and there are none yet.")
        return
    accounts.sort(key=lambda each: not each.needs_balance)
    options = [Option(f"{each.strategy}, {each.kind}", each, _state_of(each)) for each in accounts]
    account = await app.push_screen_wait(Choice("Give the balance of", options)) if accounts[1:] else accounts[0]
    if account is not None:
        await ask_for_balance(app, lab, account)


async def ask_for_balance(app: ForvenApp, lab: Lab, account: Account) -> None:
    def save(typed: dict[str, str]) -> str:
        amount = typed_amount(typed["balance"])
        lab.trades.set_balance(account.strategy_id, account.kind, amount, Actor.UI)
        return f"The {account.kind} account of {account.strategy} began with {amount:,.12g}."

    body = [
        f"The gates measure its {account.kind} drawdown against the size of the account, and never assume one.",
        (f"It is {_state_of(account)}.", "$muted") if account.balance else None,
    ]
    field = Field("balance", "The account's size at its first trade, in the currency of the profits", required=True)
    await app.push_screen_wait(Form(f"Balance of {account.strategy}, {account.kind}", [field], body, save=save))


async def remove_trades(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    if not (sources := await app.read(lab.trades.sources)):
        app.notify("No trades have been imported.")
        return
    options = [Option(short_path(Path(each))[-56:], each, counted(count, "trade")) for each, count in sources.items()]
    if (source := await app.push_screen_wait(Choice("Remove the trades that came from", options))) is None:
        return
    body = [
        f"They came from {short_path(Path(source))}, which is not touched.",
        "Verdicts and gates stop counting them. Importing that file by its name brings them back.",
    ]
    question = Confirm(f"Remove {counted(sources[source], 'trade')}?", body, yes="remove", danger=True)

    def remove() -> int:
        count = lab.trades.remove_source(source, sources[source], actor=Actor.UI)
        lab.imports.leave_out([source])  # Or a watch would bring them back at the next start.
        return count

    if await app.push_screen_wait(question) is not None:
        app.notify(f"Removed {counted(await app.write(remove), 'trade')}.")


def _state_of(account: Account) -> str:
    if account.balance:
        return f"{account.balance:,.12g} now"
    return "needed by its gates" if account.needs_balance else "none given, none needed"
