"""What a bot would report, done by hand: the regime and an account's equity. And the record of such changes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.stages import REGIMES
from forven_tui.core.times import age_text
from forven_tui.core.typed_amounts import typed_amount
from forven_tui.risk.rules import DEFAULT_ACCOUNT, DOWNTREND, RiskState
from forven_tui.ui.app import ForvenApp, Remark
from forven_tui.ui.content import BLANK
from forven_tui.ui.dialogs import Choice, Confirm, Field, Form, Notice, Option
from forven_tui.ui.layout import Block, labelled
from forven_tui.ui.risk_lines import money, risk_lines

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_TRIP_PHRASE, _FLATTEN_PHRASE, _MOST_EVENTS = "TRIP", "FLATTEN", 100


async def set_regime(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    now = (await app.read(lab.risk.state)).regime or "none"
    refuses = not lab.settings.risk.allow_longs_in_downtrend
    notes = {DOWNTREND: "long entries are refused" * refuses, "none": "not known", now: "as it is now"}
    options = [Option(each, each, notes.get(each, "")) for each in (*REGIMES, "none")]
    choice = Choice(f"Set the regime, now {now}", options, ["Agents read this regime's skills first."], width=60)
    if (regime := await app.push_screen_wait(choice)) is None:
        return
    if refuses and now == DOWNTREND != regime:
        body = [f"Leaving {DOWNTREND} lets strategies open long positions again."]
        if await app.push_screen_wait(Confirm(f"Set the regime to {regime}?", body, yes="set", danger=True)) is None:
            return
    await app.control(lab.risk.set_regime, regime, Actor.UI)
    app.notify(f"The regime is {regime}." + " Long entries are refused." * (refuses and regime == DOWNTREND))


async def report_equity(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    seen = await app.read(lab.risk.state)
    typed = {"equity": "", "account": seen.account.name}

    def check_account(name: str) -> None:
        seen.with_equity(0, lab.clock(), 1, Actor.UI, name)

    while True:
        fields = [
            Field(
                "equity", "Equity now, with open positions", typed["equity"], "Such as 10,250.50", check=typed_amount
            ),
            Field("account", "Account", typed["account"], DEFAULT_ACCOUNT, check=check_account),
        ]
        form = Form("Report equity", fields, risk_lines(seen, lab) or ["None is reported yet."], submit="report")
        if (answer := await app.push_screen_wait(form)) is None:
            return
        typed, seen = answer, await app.read(lab.risk.state)
        question = _question(lab, seen, typed_amount(typed["equity"]), typed["account"])
        if question is None or await app.push_screen_wait(question) is not None:
            break
    app.remark = Remark("Reporting…", "aside")
    state = await app.control(lab.risk.report_equity, typed_amount(typed["equity"]), Actor.UI, account=typed["account"])
    if state.kill_switch_active and not seen.kill_switch_active:
        app.remark = None
        app.push_screen(Notice("The kill switch is tripped", risk_lines(state, lab), danger=True))
    else:
        account = state.account
        app.notify(f"Equity{account.suffix} is {money(account.equity)}, and its peak {money(account.peak)}.")


async def run_flatten(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    risk, command = lab.risk, lab.settings.risk.flatten_command  # The command that is shown is the one that runs.
    if not command:
        app.notify("There is no flatten command to run. The setting is risk.flatten_command.", severity="warning")
        return
    facts = risk_lines(await app.read(risk.state), lab)
    body: list[Block] = [f"This runs {command[0]} to close every position. It does not pause trading."]
    body += [BLANK, *facts] if facts else []
    form = Form("Run the flatten command", body=body, phrase=_FLATTEN_PHRASE, submit="run")
    if await app.push_screen_wait(form) is None:
        return
    app.remark = Remark("Flattening…", "aside")
    state = await app.control(risk.flatten, Actor.UI)
    if state.flatten_failed:
        app.remark = None
        app.push_screen(Notice("The flatten failed", state.alarms, danger=True))
    else:
        app.notify("The flatten command succeeded.")


async def retire_account(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    accounts = (await app.read(lab.risk.state)).accounts
    options = [Option(each.name, each, f"reported {age_text(each.reported_at, lab.clock())}") for each in accounts]
    if not options:
        app.notify("No account has reported its equity.", severity="warning")
    elif account := await app.push_screen_wait(Choice("Retire an account", options, width=60)):
        body = [f"Its peak of {money(account.peak)} is forgotten, and its silence no longer refuses entries."]
        if await app.push_screen_wait(Confirm(f"Retire {account.name}?", body, yes="retire", danger=True)) is not None:
            await app.control(lab.risk.retire, account.name, Actor.UI)
            app.notify(f"The account {account.name} is retired.")


async def show_risk_history(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    lines: list[Block] = [
        labelled(
            f"{each.at:%Y-%m-%d %H:%M}",
            f"{actor_text(each.actor)}, {each.action.replace('_', ' ')}: {each.detail}".removesuffix(": "),
            indent=18,
        )
        for each in await app.read(lab.risk.history, _MOST_EVENTS)
    ]
    await app.push_screen_wait(Notice("Risk history, in UTC", lines or ["Nothing is on record yet."], width=92))


def _question(lab: Lab, seen: RiskState, equity: float, name: str) -> Form | Confirm | None:
    """A slip of one digit closes every position: now if it is too low, and at the next true report if too high."""
    rules = lab.settings.risk
    after = seen.with_equity(equity, lab.clock(), rules.kill_switch_drawdown, Actor.UI, name)
    if after.kill_switch_active and not seen.kill_switch_active:
        command = rules.flatten_command
        closing = f"{command[0]} is run to close every position" if command else "no position is closed"
        body = [f"{after.account.fall(rules.kill_switch_drawdown)}. Every entry is then refused, and {closing}."]
        return Form("This trips the kill switch", body=body, phrase=_TRIP_PHRASE, submit="report")
    last = next((each.equity for each in seen.accounts if each.name == after.account.name), None)
    if last and last <= equity * (1 - rules.kill_switch_drawdown) and equity == after.account.peak:
        body = [f"That becomes the peak, so a report like the last, {money(last)}, would trip the kill switch."]
        return Confirm(f"Report {money(equity)}?", body, yes="report", danger=True)
    return None
