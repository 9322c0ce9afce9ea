"""Forven's `/api/quant-skills` and `/api/skills`, with hypotheses, consolidation, outcomes and the context."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.listing import Query as ListQuery
from forven_tui.server.operations import MOST_SKILLS, best_skills, history_row, whole_skill
from forven_tui.server.parameters import Body, Caller, Curator, Limit, Offset, Page, RecordId, StrictBody, TheLab, Word
from forven_tui.server.replies import Json, page_of
from forven_tui.skills.rules import SkillRow, skill_name

router = APIRouter(prefix="/api", tags=["skills"])

_SECTIONS = ("evidence", "history", "metadata", "what_doesnt_work", "what_works")
_Version = Annotated[int, Query(ge=1)]


class Consolidation(Body):
    dry_run: bool = False


@router.get("/quant-skills")
def get_quant_skills(
    lab: TheLab,
    regime: Word = None,
    skill_type: Word = None,
    limit: Annotated[int, Query(description=f"More than {MOST_SKILLS} gives {MOST_SKILLS}.")] = 10,
    min_confidence: Annotated[float, Query(allow_inf_nan=False)] = 0.5,
) -> Json:
    """The most confident skills: `{skills, meta}`. A regime also keeps the skills that have none."""
    return Json(best_skills(lab, regime, skill_type, limit, min_confidence))


@router.get("/quant-skills/stats")
def get_skill_totals(lab: TheLab) -> Json:
    totals = lab.skills.totals()
    return Json(
        {
            "total_skills": totals.skills,
            "total_hypotheses": sum(each.problem is None for each in lab.hypotheses.all()),
            "total_archived": totals.archived,
            "avg_confidence": round(totals.mean_confidence, 3),
            "total_evidence": totals.samples,
        }
    )


@router.get("/quant-skills/hypotheses")
def list_hypotheses(lab: TheLab) -> Json:
    """`{hypotheses}`, by id."""
    readable = (each for each in lab.hypotheses.all() if each.problem is None)
    return Json({"hypotheses": [{**each.extra, **each.as_json()} for each in readable]})


@router.post("/quant-skills/hypotheses/{hypothesis_id}/promote")
def promote_hypothesis(lab: TheLab, curator: Curator, hypothesis_id: str) -> Json:
    """Make it a skill now, whatever its count. A skill of that name gains its evidence."""
    return Json({"promoted": True, "skill_name": lab.hypotheses.promote(lab.hypotheses.get(hypothesis_id), curator)})


@router.delete("/quant-skills/hypotheses/{hypothesis_id}")
def dismiss_hypothesis(lab: TheLab, curator: Curator, hypothesis_id: str) -> Json:
    lab.hypotheses.dismiss(lab.hypotheses.get(hypothesis_id), curator)
    return Json({"dismissed": True, "hypothesis_id": hypothesis_id})


@router.post("/quant-skills/consolidation")
def consolidate(lab: TheLab, curator: Curator, dry_run: bool = False, asked: Consolidation | None = None) -> Json:
    """Archive weak skills and prune old hypotheses: `{status, report}`, and the names in `plan`."""
    dry_run = dry_run or (asked is not None and asked.dry_run)
    plan = lab.consolidation.preview()
    if not dry_run:
        plan = lab.consolidation.apply(plan, curator)
    report = {"archived": len(plan.archive), "stale_flagged": len(plan.stale), "hypotheses_pruned": len(plan.prune)}
    return Json({"status": "preview" if dry_run else "ok", "report": report, "plan": plan})


@router.get("/quant-skills/{name}")
def get_quant_skill(lab: TheLab, name: str) -> Json:
    return Json(whole_skill(lab, name))


@router.delete("/quant-skills/{name}")
def archive_skill(lab: TheLab, curator: Curator, name: str) -> Json:
    """Move it to the archive, from which `forven-tui skills restore` brings it back."""
    lab.skills.archive(name, curator)
    return Json({"archived": True, "name": name})


class Proposal(StrictBody):
    description: str | None = None
    add_what_works: list[str] = Field([])
    add_what_doesnt_work: list[str] = Field([])
    rationale: str = ""
    evidence_decisions: list[RecordId] = Field([], max_length=200)


@router.get("/skills")
def list_skills(lab: TheLab) -> Json:
    """Every readable skill, by name: `{items, count}`."""
    rows = [row for row in lab.skills.brief.rows(ListQuery(sort="name")) if row.problem is None]
    return Json({"items": [_item(row) for row in rows], "count": len(rows)})


@router.get("/skills/declining")
def list_declining_skills(
    lab: TheLab, days: Annotated[int, Query(ge=1, le=90)] = 7, limit: Annotated[int, Query(ge=1, le=50)] = 10
) -> Json:
    """Skills whose recent outcomes add up to a loss: `{items, days, count}`."""
    items = lab.outcomes.declining(days, limit)
    return Json({"items": items, "days": days, "count": len(items)})


@router.get("/skills/{name}")
def get_skill(lab: TheLab, name: str) -> Json:
    return Json(whole_skill(lab, name))


@router.get("/skills/{name}/section/{section}")
def get_skill_section(lab: TheLab, name: str, section: str) -> Json:
    """One of `what_works`, `what_doesnt_work`, `evidence`, `metadata` and `history`."""
    if section not in _SECTIONS:
        raise InvalidInputError(f"Unknown skill section {section[:80]!r}. Valid sections: {list(_SECTIONS)}")
    skill = whole_skill(lab, name)
    if section == "history":
        return Json({"section": section, "items": [*map(history_row, lab.skills.history(skill["name"]))]})
    return Json({"section": section, section: skill[section]})


@router.get("/skills/{name}/history")
def get_skill_history(lab: TheLab, name: str) -> Json:
    """Its versions, newest first: `{skill_name, history, count}`. An unknown name has none."""
    history = [history_row(each) for each in lab.skills.history(skill_name(name))]
    return Json({"skill_name": name, "history": history, "count": len(history)})


@router.get("/skills/{name}/diff")
def get_skill_diff(lab: TheLab, name: str, from_version: _Version, to_version: _Version) -> Json:
    """The diffs of the versions between the two, oldest first, joined."""
    oldest, newest = sorted((from_version, to_version))
    history = lab.skills.history(skill_name(name))
    diffs = [each.diff for each in reversed(history) if oldest < each.version <= newest and each.diff]
    return Json({"skill_name": name, "from_version": from_version, "to_version": to_version, "diff": "\n".join(diffs)})


@router.get("/skills/{name}/outcomes")
def get_skill_outcomes(lab: TheLab, name: str, limit: Limit = 50, offset: Offset = 0) -> Json:
    """What strategies that cited it did to its confidence, newest first: `{skill_name, items, count}`."""
    items = lab.outcomes.for_skill(skill_name(name), limit, offset)
    return Json({"skill_name": name, "items": items, "count": len(items)})


@router.post("/skills/{name}/proposals", status_code=201)
def propose_skill_update(lab: TheLab, caller: Caller, name: str, proposal: Proposal) -> Json:
    """Queue a rewording for the operator, and return the approval."""
    return Json(lab.approvals.propose_skill_update(name, caller, **proposal.model_dump()), 201)


@router.get("/outcomes")
def list_outcomes(lab: TheLab, page: Page) -> Json:
    """A page of every skill's outcomes, newest first."""
    return page_of(lab.outcomes.listing, *page)


@router.get("/context")
def get_context(lab: TheLab, regime: Word = None, proven: bool | None = None) -> Json:
    """What an agent should read before it designs a strategy: `{skills, text}`."""
    return Json(lab.context.build(regime, proven_only=proven))


def _item(row: SkillRow) -> dict[str, Any]:
    item = {"name": row.name, "type": row.type, "confidence": round(row.confidence or 0, 3)}
    return item | {"samples": row.sample_size, "version": row.version} | ({"regime": row.regime} if row.regime else {})
