"""Calls to language models, and the work they were made for."""

from peewee import AutoField, BooleanField, CompositeKey, FloatField, IntegerField, TextField

from forven_tui.core.models import Table


class StoredCall(Table):
    id = AutoField()
    created_at = TextField()
    purpose = TextField()
    subject = TextField()
    provider = TextField()
    model = TextField()
    result = TextField()
    message = TextField()
    input_tokens = IntegerField()
    output_tokens = IntegerField()
    cost_usd = FloatField()
    estimated = BooleanField()
    booked_on_task = IntegerField(null=True)

    class Meta:
        table_name = "model_calls"


class StoredJob(Table):
    purpose = TextField()
    subject = TextField()
    failures = IntegerField()
    retry_at = TextField(null=True)

    class Meta:
        table_name = "model_jobs"
        primary_key = CompositeKey("purpose", "subject")
