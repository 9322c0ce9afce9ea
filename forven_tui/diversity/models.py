"""What Forven's own diversity guard reads of a strategy."""

from forven_tui.core.models import ForvenModel, LenientTextField


class ForvenStrategyText(ForvenModel):
    """JSON columns are read as text, which is where Forven looks for a family's keywords."""

    id = LenientTextField(primary_key=True)
    type = LenientTextField(null=True)
    runtime_type = LenientTextField(null=True)
    name = LenientTextField(null=True)
    display_id = LenientTextField(null=True)
    params = LenientTextField(null=True)
    metrics = LenientTextField(null=True)
    notes = LenientTextField(null=True)
    stage = LenientTextField(null=True)
    status = LenientTextField(null=True)
    created_at = LenientTextField(null=True)
    updated_at = LenientTextField(null=True)

    class Meta:
        table_name = "strategies"
