"""Forven's `/api/quant-skills`: the best skills, hypotheses and consolidation."""

from typing import Annotated

from fastapi import APIRouter, Query

from forven_tui.server.http.parameters import Body, Curator, TheLab, Word
from forven_tui.server.http.replies import Json
from forven_tui.server.skill_replies import MOST_SKILLS, best_skills, whole_skill

router = APIRouter(prefix="/api/quant-skills", tags=["skills"])


class Consolidation(Body):
    dry_run: bool = False


@router.get("")
def get_quant_skills(
    lab: TheLab,
    regime: Word = None,
    skill_type: Word = None,
    limit: Annotated[int, Query(description=f"More than {MOST_SKILLS} gives {MOST_SKILLS}.")] = 10,
    min_confidence: Annotated[float, Query(allow_inf_nan=False)] = 0.5,
) -> Json:
    """The most confident skills: `{skills, meta}`. A regime also keeps the skills that have none."""
    return Json(best_skills(lab, regime, skill_type, limit, min_confidence))


@router.get("/stats")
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


@router.get("/hypotheses")
def list_hypotheses(lab: TheLab) -> Json:
    """`{hypotheses}`, by id."""
    readable = (each for each in lab.hypotheses.all() if each.problem is None)
    return Json({"hypotheses": [{**each.extra, **each.as_json()} for each in readable]})


@router.post("/hypotheses/{hypothesis_id}/promote")
def promote_hypothesis(lab: TheLab, curator: Curator, hypothesis_id: str) -> Json:
    """Make it a skill now, whatever its count. A skill of that name gains its evidence."""
    return Json({"promoted": True, "skill_name": lab.hypotheses.promote(lab.hypotheses.get(hypothesis_id), curator)})


@router.delete("/hypotheses/{hypothesis_id}")
def dismiss_hypothesis(lab: TheLab, curator: Curator, hypothesis_id: str) -> Json:
    lab.hypotheses.dismiss(lab.hypotheses.get(hypothesis_id), curator)
    return Json({"dismissed": True, "hypothesis_id": hypothesis_id})


@router.post("/consolidation")
def consolidate(lab: TheLab, curator: Curator, dry_run: bool = False, asked: Consolidation | None = None) -> Json:
    """Archive weak skills and prune old hypotheses: `{status, report}`, and the names in `plan`."""
    dry_run = dry_run or (asked is not None and asked.dry_run)
    plan = lab.consolidation.preview()
    if not dry_run:
        plan = lab.consolidation.apply(plan, curator)
    report = {"archived": len(plan.archive), "stale_flagged": len(plan.stale), "hypotheses_pruned": len(plan.prune)}
    return Json({"status": "preview" if dry_run else "ok", "report": report, "plan": plan})


@router.get("/{name}")
def get_quant_skill(lab: TheLab, name: str) -> Json:
    return Json(whole_skill(lab, name))


@router.delete("/{name}")
def archive_skill(lab: TheLab, curator: Curator, name: str) -> Json:
    """Move it to the archive, from which `forven-tui skills restore` brings it back."""
    lab.skills.archive(name, curator)
    return Json({"archived": True, "name": name})
