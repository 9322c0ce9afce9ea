"""The approvals queue, and the subjects of approvals that only Forven has."""

from peewee import Default
from playhouse.sqlite_ext import AutoIncrementField

from forven_tui.core.models import (
    BaseModel,
    ForvenModel,
    IsoTimeField,
    JsonTextField,
    LenientIntegerField,
    LenientTextField,
)


class ApprovalRow(BaseModel):
    id = AutoIncrementField()
    approval_type = LenientTextField()
    target_type = LenientTextField(constraints=[Default("'strategy'")])
    target_id = LenientTextField(null=True)
    requested_status = LenientTextField(null=True)
    status = LenientTextField(constraints=[Default("'pending_approval'")])
    actor = LenientTextField(null=True)
    reason = LenientTextField(null=True)
    #: JSON, read as text so that a damaged one can still be shown.
    payload = LenientTextField(null=True)
    feedback = LenientTextField(null=True)
    decision = LenientTextField(null=True)
    error = LenientTextField(null=True)
    owner = LenientTextField(null=True, constraints=[Default("'ceo'")])
    created_at = IsoTimeField()
    updated_at = IsoTimeField()
    decided_at = IsoTimeField(null=True)
    expires_at = IsoTimeField(null=True)
    classifier_recommendation = LenientTextField(null=True)
    classifier_reasoning = LenientTextField(null=True)
    classifier_model = LenientTextField(null=True)
    classifier_at = IsoTimeField(null=True)
    auto_approved = LenientIntegerField(null=True, constraints=[Default(0)])
    escalated_at = IsoTimeField(null=True)
    escalated_to = LenientTextField(null=True)
    # Forven has neither of these.
    requested_by = LenientTextField(null=True)
    evidence_key = LenientTextField(constraints=[Default("''")])

    class Meta:
        table_name = "approvals"


ApprovalRow.add_index(ApprovalRow.status, name="approvals_by_status")
ApprovalRow.add_index(ApprovalRow.target_type, ApprovalRow.target_id, name="approvals_by_target")


class ForvenIdea(ForvenModel):
    id = LenientTextField(primary_key=True)
    display_id = LenientTextField(null=True)
    title = LenientTextField()
    market_thesis = LenientTextField()
    mechanism = LenientTextField()
    target_assets = JsonTextField()
    target_timeframes = JsonTextField()
    status = LenientTextField()
    manager_state = LenientTextField()
    protection_status = LenientTextField()
    operator_notes = LenientTextField(null=True)

    class Meta:
        table_name = "hypotheses"


class ForvenIdeaStrategy(ForvenModel):
    id = LenientTextField(primary_key=True)
    hypothesis_id = LenientTextField(null=True)

    class Meta:
        table_name = "strategies"


class ForvenRoutine(ForvenModel):
    name = LenientTextField(primary_key=True)
    created_at = IsoTimeField()

    class Meta:
        table_name = "brain_routines"
