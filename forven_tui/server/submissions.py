"""Backtests that agents send, over HTTP and MCP alike."""

from dataclasses import replace

from forven_tui.core.errors import ForbiddenError, InvalidInputError
from forven_tui.core.listing import Query
from forven_tui.ingest.service import IngestOptions
from forven_tui.lab.lab import Lab
from forven_tui.runs.records import RunLabels
from forven_tui.strategies.records import Role


def ingest_options(
    lab: Lab, labels: RunLabels, attach_to: str | None, role: Role, *, is_owner: bool = False
) -> IngestOptions:
    """Runs that name no strategy take the name of the one that they are evidence for."""
    if attach_to is not None:
        strategy = lab.strategies.get(attach_to)
        claimed = Query(f"strategy={strategy.id} role=simulation-agent status=running")
        if strategy.stage.is_trading and not (is_owner or lab.tasks.listing.count(claimed)):
            raise ForbiddenError(
                f"{strategy.id} trades already, so an agent attaches evidence to it only while a simulation-agent's "
                "task for it is claimed. Nothing was stored. Claim one, or submit the runs without attaching them."
            )
        labels = replace(labels, strategy=labels.strategy or strategy.name)
    elif role is not Role.BACKTEST:
        raise InvalidInputError(f"Name the strategy that these {role} runs are evidence for. Nothing was stored.")
    return IngestOptions(labels, attach_to, role)
