"""Lessons, at the addresses that Forven's builds of June 2026 had for them."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from forven_tui.core.errors import ForbiddenError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import Lab
from forven_tui.lessons.rules import DEFAULT_CONFIDENCE, Lesson, LessonContent
from forven_tui.server.http.parameters import Caller, Id, IsOwner, Limit, Page, RecordId, StrictBody, TheLab
from forven_tui.server.http.replies import Json, page_of

router = APIRouter(prefix="/api/brain/lessons", tags=["lessons"])

_Confidence = Annotated[float, Field(ge=0, le=1)]
_Decisions = Annotated[tuple[RecordId, ...], Field(max_length=200)]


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


@router.get("")
def list_lessons(lab: TheLab, page: Page, min_confidence: Annotated[float, Query(ge=0, le=1)] = 0) -> Json:
    """A page of lessons, the most confident first."""
    query = page.query._replace(filter=f"conf>={min_confidence} {page.query.filter}")
    return page_of(lab.lessons.listing, query, page.limit, page.offset)


@router.get("/search")
def search_lessons(lab: TheLab, q: Annotated[str, Query(max_length=500)], limit: Limit = 20) -> Json:
    """The lessons that mention all the words: `{items, count}`."""
    items = lab.lessons.search(q, limit)
    return Json({"items": items, "count": len(items)})


@router.post("", status_code=201)
def add_lesson(lab: TheLab, caller: Caller, new: NewLesson) -> Json:
    return Json(lab.lessons.add(LessonContent(**new.model_dump()), caller), 201)


@router.get("/{lesson_id}")
def get_lesson(lab: TheLab, lesson_id: Id) -> Json:
    return Json(lab.lessons.get(lesson_id))


@router.put("/{lesson_id}")
def edit_lesson(lab: TheLab, caller: Caller, is_owner: IsOwner, lesson_id: Id, edit: LessonEdit) -> Json:
    """Change the fields that are given."""
    seen = _changeable(lab, lesson_id, is_owner)
    content = replace(seen.content, **edit.model_dump(exclude_none=True, exclude={"revision"}))
    return Json(lab.lessons.edit(lesson_id, content, caller, seen.revision if edit.revision is None else edit.revision))


@router.delete("/{lesson_id}")
def delete_lesson(lab: TheLab, caller: Caller, is_owner: IsOwner, lesson_id: Id) -> Json:
    """`forven-tui lessons undo` brings it back."""
    return Json(lab.lessons.delete(lesson_id, caller, _changeable(lab, lesson_id, is_owner).revision))


def _changeable(lab: Lab, lesson_id: int, is_owner: bool) -> Lesson:
    lesson = lab.lessons.get(lesson_id)
    if not (is_owner or lesson.created_by == lesson.updated_by == Actor.AGENT):
        raise ForbiddenError(f"An agent changes only lessons that agents alone wrote, not {lesson_id}. Add your own.")
    return lesson
