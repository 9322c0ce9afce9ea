"""`/api/brain`: the memory, lessons, decisions and overview as in Forven, and our status, cycle and diversity."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from forven_tui.core.errors import ForbiddenError
from forven_tui.core.listing import Query as ListQuery
from forven_tui.core.permissions import Actor
from forven_tui.core.text import counted
from forven_tui.core.values import load_json
from forven_tui.decisions.records import BrainDecision
from forven_tui.lab.lab import Lab
from forven_tui.lessons.rules import DEFAULT_CONFIDENCE, Lesson, LessonContent
from forven_tui.server.parameters import (
    Body,
    Caller,
    Id,
    IsOwner,
    Limit,
    Offset,
    Page,
    RecordId,
    StrictBody,
    TheLab,
    Word,
    exact_filter,
)
from forven_tui.server.replies import Json, page_of, task_summary

memory_router = APIRouter(prefix="/api/brain/memory", tags=["memory"])

#: At the addresses that Forven's builds of June 2026 had for them.
lessons_router = APIRouter(prefix="/api/brain/lessons", tags=["lessons"])

_Confidence = Annotated[float, Field(ge=0, le=1)]
_Decisions = Annotated[tuple[RecordId, ...], Field(max_length=200)]

router = APIRouter(prefix="/api", tags=["brain"])

_RECENT = 20


class NewMemory(Body):
    body: str
    mutation_type: Literal["replace"] = "replace"
    revision: int | None = Field(None, description="The revision that you read. If it has passed, the reply is 409.")


@memory_router.get("")
def get_memory(lab: TheLab) -> Json:
    """`{body, char_count, cap, updated_at, updated_by, revision}`."""
    return Json(lab.memory.note())


@memory_router.put("")
def replace_memory(lab: TheLab, caller: Caller, new: NewMemory) -> Json:
    """Over the cap, the reply is 422 and nothing is saved or cut."""
    return Json(lab.memory.set(new.body, caller, new.revision))


@memory_router.get("/history")
def get_memory_history(lab: TheLab, limit: Limit = 20) -> Json:
    """`{history, cap}`, newest first."""
    return Json({"history": lab.memory.history(limit), "cap": lab.memory.note().cap})


class NewLesson(StrictBody):
    situation_pattern: str
    lesson_text: str
    confidence: _Confidence = DEFAULT_CONFIDENCE
    evidence_decisions: _Decisions = ()


class LessonEdit(StrictBody):
    situation_pattern: str | None = None
    lesson_text: str | None = None
    confidence: _Confidence | None = None
    evidence_decisions: _Decisions | None = None
    revision: int | None = Field(None, description="The revision that you read. If it has passed, the reply is 409.")


@lessons_router.get("")
def list_lessons(lab: TheLab, page: Page, min_confidence: Annotated[float, Query(ge=0, le=1)] = 0) -> Json:
    """A page of lessons, the most confident first."""
    query = page.query._replace(filter=f"conf>={min_confidence} {page.query.filter}")
    return page_of(lab.lessons.listing, query, page.limit, page.offset)


@lessons_router.get("/search")
def search_lessons(lab: TheLab, q: Annotated[str, Query(max_length=500)], limit: Limit = 20) -> Json:
    """The lessons that mention all the words: `{items, count}`."""
    items = lab.lessons.search(q, limit)
    return Json({"items": items, "count": len(items)})


@lessons_router.post("", status_code=201)
def add_lesson(lab: TheLab, caller: Caller, new: NewLesson) -> Json:
    return Json(lab.lessons.add(LessonContent(**new.model_dump()), caller), 201)


@lessons_router.get("/{lesson_id}")
def get_lesson(lab: TheLab, lesson_id: Id) -> Json:
    return Json(lab.lessons.get(lesson_id))


@lessons_router.put("/{lesson_id}")
def edit_lesson(lab: TheLab, caller: Caller, is_owner: IsOwner, lesson_id: Id, edit: LessonEdit) -> Json:
    """Change the fields that are given."""
    seen = _changeable(lab, lesson_id, is_owner)
    content = replace(seen.content, **edit.model_dump(exclude_none=True, exclude={"revision"}))
    return Json(lab.lessons.edit(lesson_id, content, caller, seen.revision if edit.revision is None else edit.revision))


@lessons_router.delete("/{lesson_id}")
def delete_lesson(lab: TheLab, caller: Caller, is_owner: IsOwner, lesson_id: Id) -> Json:
    """`forven-tui lessons undo` brings it back."""
    return Json(lab.lessons.delete(lesson_id, caller, _changeable(lab, lesson_id, is_owner).revision))


def _changeable(lab: Lab, lesson_id: int, is_owner: bool) -> Lesson:
    lesson = lab.lessons.get(lesson_id)
    if not (is_owner or lesson.created_by == lesson.updated_by == Actor.AGENT):
        raise ForbiddenError(f"An agent changes only lessons that agents alone wrote, not {lesson_id}. Add your own.")
    return lesson


@router.get("/brain/decisions")
def list_decisions(
    lab: TheLab,
    cycle_id: Word = None,
    action_type: Word = None,
    strategy_id: Word = None,
    outcome: Word = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """A page of decisions, newest first."""
    query = exact_filter(cycle=cycle_id, action=action_type, strategy=strategy_id, outcome=outcome)
    return page_of(lab.brain.decisions, query, limit, offset, _decision_row)


@router.get("/brain/decisions/{decision_id}")
def get_decision(lab: TheLab, decision_id: Id) -> Json:
    """With the tasks that it assigned, in `linked_tasks`."""
    decision = lab.brain.decision(decision_id)
    tasks = lab.tasks.listing.rows(ListQuery(f"decision={decision.id}", reverse=True))
    return Json(_decision_row(decision) | {"linked_tasks": [task_summary(task) for task in tasks]})


@router.get("/brain/overview")
def get_overview(lab: TheLab) -> Json:
    """`{memory, stats, attention, activity, active_tasks, recent_tasks}`. The activity is the latest decisions."""
    status, tasks = lab.brain.status(), lab.tasks.listing
    activity = [_activity(each) for each in lab.brain.decisions.rows(ListQuery(), _RECENT)]
    recent = [task_summary(task) for task in tasks.rows(ListQuery(), _RECENT)]
    attention = []
    if status.risk.kill_switch_active:
        title, detail = "The kill switch is tripped", "Entries and promotions are refused until the operator resets it."
        attention.append({"kind": "kill_switch", "severity": "critical", "title": title, "detail": detail})
    if status.pending_approvals:
        title, detail = f"{counted(status.pending_approvals, 'approval')} waiting", "Only the operator can decide."
        attention.append({"kind": "approvals", "severity": "warning", "title": title, "detail": detail})
    stats = {
        "activity_count": len(activity),
        "active_tasks": tasks.count(ListQuery("is:open")),
        "recent_tasks": len(recent),
        "failed_tasks": status.tasks.get("failed", 0),
        "blocked_tasks": tasks.count(ListQuery("is:waiting")),
        "pending_approvals": status.pending_approvals,
        "decisions": lab.brain.decisions.count(),
        "recalls": 0,
    }
    return Json(
        {
            "memory": lab.memory.note(),
            "stats": stats,
            "attention": attention,
            "activity": activity,
            "active_tasks": [task_summary(task) for task in tasks.rows(ListQuery("is:open"), _RECENT)],
            "recent_tasks": recent,
            "repeated_failures": [],
        }
    )


@router.get("/brain/status")
def get_brain_status(lab: TheLab) -> Json:
    """As `forven-tui brain status --json`."""
    return Json(lab.brain.status())


@router.post("/brain/cycle")
def run_cycle(lab: TheLab, caller: Caller) -> Json:
    """Run a cycle now, and return its decisions. In `manual` autonomy, only the operator may."""
    return Json(lab.brain.run(actor=caller))


@router.get("/diversity")
def get_diversity(lab: TheLab) -> Json:
    """Saturated and dead families, as `forven-tui diversity --json`."""
    return Json(lab.diversity.report())


def _decision_row(decision: BrainDecision) -> dict[str, Any]:
    return {
        "id": decision.id,
        "cycle_id": decision.cycle_id,
        "situation_summary": decision.situation,
        "decision_json": decision.decision_json,
        "decision": load_json(decision.decision_json),
        "action_taken": decision.action_taken,
        "outcome_observed": decision.outcome,
        "outcome_at": decision.outcome_at,
        "prompt_hash": decision.prompt_hash,
        "created_at": decision.created_at,
        "strategy_id": decision.strategy_id,
        "approval_id": decision.approval_id,
    }


def _activity(decision: BrainDecision) -> dict[str, Any]:
    told = {"level": "info", "source": "brain", "message": decision.summary, "data": None}
    return {"id": decision.id, **told, "created_at": decision.created_at}
