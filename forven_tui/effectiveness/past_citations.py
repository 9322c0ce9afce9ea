"""What Forven's strategies cite, kept after Forven has deleted the tasks that said so."""

from forven_tui.core import kv
from forven_tui.core.store import Store
from forven_tui.core.values import as_object
from forven_tui.strategies.citation_store import cited_skills
from forven_tui.strategies.models import StrategyRow

_KEY = "effectiveness:citations"


def lasting_citations(store: Store) -> dict[str, tuple[str, ...]]:
    """By strategy id. Without the past ones, a skill would be compared with its own older strategies."""
    cited = cited_skills(store)
    if not store.source.has(StrategyRow):
        return cited
    kept, keep = as_object(kv.read_value(store.own, _KEY)), {}
    for strategy_id, created_at in store.source.rows(store.source.select(StrategyRow.id, StrategyRow.created_at)):
        # A home that was started afresh gives out the same ids again.
        key = f"{strategy_id} {created_at}"
        if names := cited.get(strategy_id) or kept.get(key):
            cited[strategy_id], keep[key] = tuple(names), list(names)
    if keep != kept:
        with store.write() as transaction:
            kv.write_value(transaction, _KEY, keep)
    return cited
