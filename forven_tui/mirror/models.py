"""Forven's strategies as far as they are copied, and the names that we file them under."""

from peewee import Default, IntegerField, TextField

from forven_tui.core.models import BaseModel, ForvenModel, JsonTextField, LenientTextField


class SettingRow(ForvenModel):
    id = LenientTextField(primary_key=True)
    name = LenientTextField()
    type = LenientTextField()
    symbol = LenientTextField()
    timeframe = LenientTextField()
    params = JsonTextField()

    class Meta:
        table_name = "strategies"


class FiledStrategy(BaseModel):
    id = TextField(primary_key=True)
    name = TextField()
    family = TextField()
    #: The most parameters that Forven's optimiser has chosen for it.
    optimised = IntegerField(constraints=[Default(0)])

    class Meta:
        table_name = "forven_strategies"
        without_rowid = True


FiledStrategy.add_index(FiledStrategy.family, name="forven_strategies_by_family")
