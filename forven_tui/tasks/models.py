"""Agents' tasks, in Forven's shape, and what each claim of one cost."""

from typing import Any

from peewee import AutoField, Default, FloatField, ForeignKeyField, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import (
    BaseModel,
    ForvenModel,
    IsoTimeField,
    JsonTextField,
    LenientFloatField,
    LenientIntegerField,
    LenientTextField,
)
from forven_tui.core.values import as_text, load_json


class TaskDataField(JsonTextField):
    """A JSON object. Anything else that is stored reads as `{"raw": text}`, so that it can still be shown."""

    def python_value(self, value: object) -> dict[str, Any]:
        data = load_json(value)
        return data if isinstance(data, dict) else {"raw": as_text(value)} if value else {}


class TaskRow(BaseModel):
    id = AutoIncrementField()
    display_id = LenientTextField(null=True)
    agent_id = LenientTextField()
    type = LenientTextField()
    title = LenientTextField()
    description = LenientTextField(null=True)
    strategy_id = LenientTextField(null=True)
    status = LenientTextField()
    assigned_by = LenientTextField()
    input_data = TaskDataField(null=True)
    output_data = TaskDataField(null=True)
    error = LenientTextField(null=True)
    cost_usd = LenientFloatField(constraints=[Default(0)])
    input_tokens = LenientIntegerField(constraints=[Default(0)])
    output_tokens = LenientIntegerField(constraints=[Default(0)])
    total_tokens = LenientIntegerField(constraints=[Default(0)])
    provider = LenientTextField(null=True)
    model_id = LenientTextField(null=True)
    brain_decision_id = LenientIntegerField(null=True)
    created_at = IsoTimeField()
    started_at = IsoTimeField(null=True)
    completed_at = IsoTimeField(null=True)
    # Ours.
    clearance = TextField()
    for_evidence = IntegerField(constraints=[Default(0)])
    claimed_by = TextField(null=True)
    claim = IntegerField(constraints=[Default(0)])
    lease_expires_at = IsoTimeField(null=True)

    class Meta:
        table_name = "agent_tasks"


TaskRow.add_index(TaskRow.strategy_id, name="agent_tasks_by_strategy")
TaskRow.add_index(TaskRow.status, TaskRow.agent_id, TaskRow.id, name="agent_tasks_by_status")
TaskRow.add_index(TaskRow.brain_decision_id, name="agent_tasks_by_decision")
TaskRow.add_index(TaskRow.clearance, where=TaskRow.clearance == "waiting", name="agent_tasks_waiting")


class TaskCost(BaseModel):
    id = AutoField()
    task_id = ForeignKeyField(TaskRow, index=False, lazy_load=False)
    claim = IntegerField()
    cost_usd = FloatField()
    created_at = IsoTimeField()

    class Meta:
        table_name = "task_costs"
        indexes = ((("task_id", "claim"), True),)


TaskCost.add_index(TaskCost.created_at, name="task_costs_by_time")


class ForvenSpend(ForvenModel):
    """Forven's ledger: one agent on one day."""

    day = LenientTextField()
    agent_id = LenientTextField()
    cost_usd = LenientFloatField()
    input_tokens = LenientIntegerField()
    output_tokens = LenientIntegerField()

    class Meta:
        table_name = "agent_spend_daily"
        primary_key = False
