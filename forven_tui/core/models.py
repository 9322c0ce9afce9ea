"""What all models share."""

import peewee


class Table(peewee.Model):
    """Models describe tables for queries; the migrations create them."""

    class Meta:
        legacy_table_names = False
