"""Tables that every subject uses."""

from peewee import AutoField, BlobField, TextField

from forven_tui.core.models import Table


class KeyValue(Table):
    key = TextField(primary_key=True)
    value = TextField(null=True)
    updated_at = TextField(null=True)

    class Meta:
        table_name = "kv"


class PendingFile(Table):
    """A change to a file that is committed and not yet carried out."""

    id = AutoField()
    path = TextField()
    #: The new bytes; NULL removes the file.
    content = BlobField(null=True)
    #: Where the folder at `path` moves to, if this is a move.
    target = TextField(null=True)
    #: A digest of what the file held when the change was decided.
    replaces = TextField(null=True)

    class Meta:
        table_name = "pending_files"
