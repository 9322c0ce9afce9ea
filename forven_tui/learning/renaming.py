"""Patterns follow their runs when families are named differently. A skill keeps its name; a hypothesis gets the new."""

from dataclasses import replace

from forven_tui.core.store import Transaction
from forven_tui.evidence import family_store
from forven_tui.hypotheses.store import HypothesisWriter
from forven_tui.learning import store
from forven_tui.learning.records import TrackedPattern


def follow_displaced_runs(transaction: Transaction) -> None:
    for known in store.displaced_patterns(transaction.db):
        pattern = known.finding.pattern
        family = store.usual_family(transaction.db, known.finding.sides) or pattern.family
        moved = replace(known, finding=replace(known.finding, pattern=pattern._replace(family=family)))
        store.save_tracked(transaction.db, moved)
        family_store.mark_waiting(transaction.db, [family])


def renamed(transaction: Transaction, hypotheses: HypothesisWriter, known: TrackedPattern, name: str) -> TrackedPattern:
    """For one that has never been a skill. Its file keeps its number and all that was written in it."""
    hypothesis = hypotheses.get(known.hypothesis_id) if known.hypothesis_id else None
    if hypothesis and (hypothesis.problem or hypothesis.skill_name != known.name):
        return known
    if hypothesis:
        hypotheses.write(replace(hypothesis, pattern=name))
    store.forget(transaction.db, known.name)
    store.save_tracked(transaction.db, replace(known, name=name))
    return replace(known, name=name)
