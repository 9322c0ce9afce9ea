"""The tools that both modes have."""

from typing import Annotated

from pydantic import Field

from forven_tui.core.listing import Query
from forven_tui.lab.lab import Lab
from forven_tui.review.wording import headline_text
from forven_tui.server.mcp.tools import Reply
from forven_tui.server.skill_replies import best_skills, whole_skill
from forven_tui.server.strategy_replies import standing_of

_Regime = Annotated[str | None, Field(description="TREND_UP, TREND_DOWN, RANGE_BOUND or HIGH_VOL.")]


class ReadingTools:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def forven_get_context(self, regime: _Regime = None, proven_only: bool | None = None) -> Reply:
        """Read this before designing a strategy: the lab's memory, best skills, crowded families and lessons.

        With no regime, it is for the lab's current one.
        """
        context = self._lab.context.build(regime, proven_only=proven_only)
        names = [prior.skill.name for prior in context.skills]
        return {"text": context.text, "skills": [{"name": name} for name in names], "warnings": context.warnings}

    def forven_get_quant_skills(
        self,
        regime: _Regime = None,
        skill_type: Annotated[str | None, Field(description="regime, failure, indicator, combo or params.")] = None,
        limit: Annotated[int, Field(description="At most 50 are returned.")] = 10,
        min_confidence: float = 0.5,
    ) -> Reply:
        """List what the lab has learned, most confident first. A regime also keeps the skills that have none."""
        return best_skills(self._lab, regime, skill_type, limit, min_confidence)

    def forven_get_skill(self, name: str) -> Reply:
        """Read one skill whole, with its evidence and its record in closed trades."""
        skill = whole_skill(self._lab, name)
        self._lab.effectiveness.refresh()
        return skill | {"records": self._lab.effectiveness.for_skill(skill["name"])}

    def forven_search_lessons(
        self, query: Annotated[str, Field(max_length=500)], limit: Annotated[int, Field(ge=1, le=200)] = 10
    ) -> Reply:
        """Find the lessons from past failures that mention all the words of the query."""
        items = self._lab.lessons.search(query, limit)
        return {"items": items, "count": len(items)}

    def forven_get_memory(self) -> Reply:
        """Read the brain's one note, with its length, cap and revision."""
        return self._lab.memory.note().as_json()

    def forven_get_strategy(self, strategy: Annotated[str, Field(description="Its id or name.")]) -> Reply:
        """See a strategy's stage, each gate to the next one, and the approvals that wait for the operator.

        A gate whose result is "missing" says in its note what to submit.
        """
        return standing_of(self._lab, strategy)

    def forven_get_review(
        self,
        strategy: Annotated[str | None, Field(description="A name, for its reasons.", max_length=300)] = None,
        filter: Annotated[str, Field(description="Such as 'verdict:holds family:rsi'.")] = "",
        limit: Annotated[int, Field(ge=1, le=200)] = 20,
    ) -> Reply:
        """See whether each backtested strategy holds, could be luck, is too good to be true or loses.

        Every trial counts against it, so trying more settings on the same dates makes a result weaker. `next` says
        what to test instead. The most promising come first.
        """
        reviews = self._lab.review
        reviews.refresh()
        if strategy is not None:
            return reviews.with_reasons(reviews.get(strategy)).as_json()
        items = [*reviews.listing.rows(Query(filter), limit)]
        return {"headline": headline_text(reviews.headline()), "items": items, "count": len(items)}
