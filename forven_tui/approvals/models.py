"""The approvals queue."""

from peewee import AutoField, IntegerField, TextField

from forven_tui.core.models import Table


class ApprovalRow(Table):
    id = AutoField()
    approval_type = TextField()
    target_type = TextField()
    target_id = TextField(null=True)
    requested_status = TextField(null=True)
    status = TextField()
    actor = TextField(null=True)
    reason = TextField(null=True)
    payload = TextField(null=True)
    feedback = TextField(null=True)
    decision = TextField(null=True)
    error = TextField(null=True)
    owner = TextField(null=True)
    created_at = TextField()
    updated_at = TextField()
    decided_at = TextField(null=True)
    expires_at = TextField(null=True)
    classifier_recommendation = TextField(null=True)
    classifier_reasoning = TextField(null=True)
    classifier_model = TextField(null=True)
    auto_approved = IntegerField(null=True)
    # Forven has neither of these.
    requested_by = TextField(null=True)
    evidence_key = TextField()

    class Meta:
        table_name = "approvals"
