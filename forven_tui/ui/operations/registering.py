"""Registering a strategy, deciding about the runs on offer to it, and correcting it later."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.pipeline.proposal import Proposal
from forven_tui.strategies.wording import outcome_text
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.dialogs import Choice, Option
from forven_tui.ui.jump import Jump
from forven_tui.ui.operations.proposal_form import ProposalForm

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_MOST_CHOICES = 200


async def register(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    """`subject` is a name in the runs, or a strategy's id."""
    if subject is None:
        if not (options := await app.read(_choices, lab)):
            key = app.keymap.label("import")
            app.notify(f"No strategy in the review waits to be registered. Press {key} to import results.")
            return None
        if (subject := await app.push_screen_wait(Choice("Register", options))) is None:
            return None
    proposal = await app.read(lab.registration.propose, subject)
    if proposal.is_new or proposal.runs or proposal.trades:
        return await _decide(app, lab, proposal)
    app.notify(f"It is registered as {proposal.strategy.id}. Press {app.keymap.label('edit')} to correct it.")
    return _to(proposal.strategy.id)


async def correct_strategy(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    if subject is None:
        active = await app.read(lambda: [*lab.strategies.listing.rows(Query("is:active"), _MOST_CHOICES)])
        if not active:
            app.notify("No strategy is in the pipeline.")
            return None
        options = [Option(each.title, each.id, each.stage.label) for each in active]
        if (subject := await app.push_screen_wait(Choice("Correct", options))) is None:
            return None
    return await _decide(app, lab, await app.read(partial(lab.registration.propose, subject, also=None)))


def _choices(lab: Lab) -> list[Option[str]]:
    offers = [Option(each.name, each.strategy_id, f"{each.summary} on offer") for each in lab.strategies.offers()]
    reviews = lab.review.unregistered(Query(), _MOST_CHOICES)
    names = [Option(each.strategy, each.strategy, each.verdict.label) for each in reviews]
    return [*offers[:_MOST_CHOICES], *names]


async def _decide(app: ForvenApp, lab: Lab, proposal: Proposal) -> Jump | None:
    saved: list[str] = []

    def save(corrected: Proposal) -> str:
        saved.append(lab.registration.confirm(corrected, Actor.UI).id)
        with suppress(LabError):  # It is saved, and the next cycle catches up.
            lab.brain.tick(wait=True)
        strategy = lab.strategies.get(saved[0])
        return " ".join((outcome_text(strategy, is_new=proposal.is_new), *lab.strategies.warnings(strategy)))

    def for_setting(run_id: int) -> Proposal:
        listed = [each.run.run_id for each in proposal.runs]
        return lab.registration.propose(proposal.strategy.id, setting_of_run=run_id, also=listed)

    await app.push_screen_wait(ProposalForm(proposal, save, for_setting))
    return _to(saved[0]) if saved else None


def _to(strategy_id: str) -> Jump:
    return Jump("pipeline", strategy_id, view="strategies")
