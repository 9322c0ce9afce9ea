"""Calls to language models, and the work they were made for."""

from peewee import AutoField, BooleanField, CompositeKey, FloatField, IntegerField, TextField

from forven_tui.core.models import BaseModel


class StoredCall(BaseModel):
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


StoredCall.add_index(StoredCall.created_at, name="model_calls_by_time")


class StoredJob(BaseModel):
    purpose = TextField()
    subject = TextField()
    failures = IntegerField()
    retry_at = TextField(null=True)

    class Meta:
        table_name = "model_jobs"
        primary_key = CompositeKey("purpose", "subject")
        without_rowid = True
