"""How one entry of a skill's evidence counts: by Forven's rule in its home, and by our rule in ours."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.core.times import parse_time
from forven_tui.skills import forven_confidence
from forven_tui.skills.rules import Evidence, SkillDetail, sharpe_of

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


def supports(lab: Lab, entry: Evidence) -> bool | None:
    """None for an entry that takes no side."""
    if lab.attached and sharpe_of(entry) is not None:
        return forven_confidence.supports(entry)
    return stated if isinstance(stated := entry.get("supports"), bool) else None


def weight(lab: Lab, entry: Evidence, detail: SkillDetail) -> float | None:
    """As at Forven's last recount; here, as of today, and only for what learning wrote."""
    if lab.attached:
        recount = forven_confidence.last_recount(detail.history)
        return forven_confidence.weight(entry, recount) if recount else None
    from forven_tui.learning.confidence import weight_since

    recorded = parse_time(entry.get("recorded_at"))
    return weight_since(recorded, lab.clock(), lab.settings.learning) if recorded and "supports" in entry else None
