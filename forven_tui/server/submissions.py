"""Backtests that agents send, over HTTP and MCP alike."""

from dataclasses import replace

from forven_tui.domain.errors import ForbiddenError, InvalidInputError
from forven_tui.domain.pipeline.strategies import Role
from forven_tui.lab.ingest import IngestOptions
from forven_tui.lab.lab import Lab
from forven_tui.runs.records import RunLabels


def ingest_options(
    lab: Lab, labels: RunLabels, attach_to: str | None, role: Role, *, is_owner: bool = False
) -> IngestOptions:
    """Runs that name no strategy take the name of the one that they are evidence for."""
    if attach_to is not None:
        strategy = lab.strategies.get(attach_to)
        if strategy.stage.is_trading and not is_owner:
            raise ForbiddenError(
                f"{strategy.id} trades already, so only the operator can attach evidence to it. Nothing was stored. "
                "Submit the runs without attaching them."
            )
        labels = replace(labels, strategy=labels.strategy or strategy.name)
    elif role is not Role.BACKTEST:
        raise InvalidInputError(f"Name the strategy that these {role} runs are evidence for. Nothing was stored.")
    return IngestOptions(labels, attach_to, role)
