"""Forven's `/api/brain/memory`."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from forven_tui.server.http.parameters import Body, Caller, Limit, TheLab
from forven_tui.server.http.replies import Json

router = APIRouter(prefix="/api/brain/memory", tags=["memory"])


class NewMemory(Body):
    body: str
    mutation_type: Literal["replace"] = "replace"
    revision: int | None = Field(None, description="The revision that you read. If it has passed, the reply is 409.")


@router.get("")
def get_memory(lab: TheLab) -> Json:
    """`{body, char_count, cap, updated_at, updated_by, revision}`."""
    return Json(lab.memory.note())


@router.put("")
def replace_memory(lab: TheLab, caller: Caller, new: NewMemory) -> Json:
    """Over the cap, the reply is 422 and nothing is saved or cut."""
    return Json(lab.memory.set(new.body, caller, new.revision))


@router.get("/history")
def get_memory_history(lab: TheLab, limit: Limit = 20) -> Json:
    """`{history, cap}`, newest first."""
    return Json({"history": lab.memory.history(limit), "cap": lab.memory.note().cap})
