"""Calls to language models, and the work they were made for."""

from peewee import AutoField, BooleanField, CompositeKey, FloatField, IntegerField, TextField

from forven_tui.core.models import BaseModel, IsoTimeField


class StoredCall(BaseModel):
    id = AutoField()
    created_at = IsoTimeField()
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
    #: The task whose cost includes this call, so that the daily cap counts it once.
    booked_on_task = IntegerField(null=True)

    class Meta:
        table_name = "model_calls"


StoredCall.add_index(StoredCall.created_at, name="model_calls_by_time")


class StoredJob(BaseModel):
    purpose = TextField()
    subject = TextField()
    failures = IntegerField()
    #: When it may be taken again. NULL: it is finished, or given up.
    retry_at = IsoTimeField(null=True)

    class Meta:
        table_name = "model_jobs"
        primary_key = CompositeKey("purpose", "subject")
        without_rowid = True
