"""The families that runs are sorted into, and trials that were never imported."""

from peewee import Default, IntegerField, TextField

from forven_tui.core.models import BaseModel


class LearningFamily(BaseModel):
    """A family waits to be judged while `changes` is ahead of `judged`, and likewise to be reviewed."""

    family = TextField(primary_key=True)
    changes = IntegerField(constraints=[Default(1)])
    judged = IntegerField(constraints=[Default(0)])
    reviewed = IntegerField(constraints=[Default(0)])

    class Meta:
        table_name = "learning_families"


LearningFamily.add_index(
    LearningFamily.family, where=LearningFamily.changes > LearningFamily.judged, name="learning_families_waiting"
)
LearningFamily.add_index(
    LearningFamily.family, where=LearningFamily.changes > LearningFamily.reviewed, name="learning_families_unreviewed"
)


class DeclaredTrials(BaseModel):
    """Trials of a strategy that the user ran and never imported."""

    name = TextField(primary_key=True)
    count = IntegerField()

    class Meta:
        table_name = "declared_trials"
        without_rowid = True
