"""The approvals queue."""

from peewee import Default, IntegerField, TextField
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import BaseModel


class ApprovalRow(BaseModel):
    id = AutoIncrementField()
    approval_type = TextField()
    target_type = TextField(constraints=[Default("'strategy'")])
    target_id = TextField(null=True)
    requested_status = TextField(null=True)
    status = TextField(constraints=[Default("'pending_approval'")])
    actor = TextField(null=True)
    reason = TextField(null=True)
    payload = TextField(null=True)
    feedback = TextField(null=True)
    decision = TextField(null=True)
    error = TextField(null=True)
    owner = TextField(null=True, constraints=[Default("'ceo'")])
    created_at = TextField()
    updated_at = TextField()
    decided_at = TextField(null=True)
    expires_at = TextField(null=True)
    classifier_recommendation = TextField(null=True)
    classifier_reasoning = TextField(null=True)
    classifier_model = TextField(null=True)
    classifier_at = TextField(null=True)
    auto_approved = IntegerField(null=True, constraints=[Default(0)])
    escalated_at = TextField(null=True)
    escalated_to = TextField(null=True)
    # Forven has neither of these.
    requested_by = TextField(null=True)
    evidence_key = TextField(constraints=[Default("''")])

    class Meta:
        table_name = "approvals"


ApprovalRow.add_index(ApprovalRow.status, name="approvals_by_status")
ApprovalRow.add_index(ApprovalRow.target_type, ApprovalRow.target_id, name="approvals_by_target")
