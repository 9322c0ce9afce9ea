"""The routes of Forven's API that we use.

The route that "archives" a skill is missing on purpose: it erases the folder for good.
"""

from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from forven_tui.approvals.rules import GO_LIVE_PHRASE, Approval, Decision, Verdict
from forven_tui.core.status import ApiWord
from forven_tui.forven.connection import ApiUnusableError, RefusedError, Transport

#: The name that Forven records for what is done through us.
AUTHOR = "forven-tui"

Reply = dict[str, Any]


class ForvenClient:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def memory(self) -> Reply:
        return self._get("/api/brain/memory", "body", str)

    def hypotheses(self) -> list[Reply]:
        return _objects(self._get("/api/quant-skills/hypotheses", "hypotheses", list)["hypotheses"])

    def skills(self) -> list[Reply]:
        return _objects(self._get("/api/skills", "items", list)["items"])

    def approval(self, approval_id: int) -> Reply | None:
        try:
            reply = self._transport.send("GET", f"/api/approvals/{approval_id}/context")
        except RefusedError as refusal:
            if refusal.status == HTTPStatus.NOT_FOUND:
                return None
            raise
        found = reply.get("approval")
        return found if isinstance(found, dict) else None

    def save_memory(self, body: str) -> Reply:
        return self._transport.send("PUT", "/api/brain/memory", {"body": body, "mutated_by": AUTHOR})

    def promote(self, hypothesis_id: str) -> Reply:
        return self._transport.send("POST", f"{_hypothesis_path(hypothesis_id)}/promote")

    def dismiss(self, hypothesis_id: str) -> Reply:
        return self._transport.send("DELETE", _hypothesis_path(hypothesis_id))

    def consolidate(self) -> Reply:
        return self._transport.send("POST", "/api/quant-skills/consolidation")

    def set_paused(self, paused: bool) -> Reply:
        return self._transport.send("POST", "/api/system/stop" if paused else "/api/system/start")

    def decide(self, approval: Approval, decision: Decision) -> Reply:
        body: Reply = {"actor": AUTHOR}
        if decision.note:
            body["feedback"] = decision.note  # `reason` would overwrite the requester's
        if approval.goes_live and decision.verdict is Verdict.APPROVE:
            body |= {"confirm": GO_LIVE_PHRASE, "live_notional_ceiling_usd": decision.ceiling_usd}
        verb = "user-complete" if decision.verdict is Verdict.COMPLETE else decision.verdict
        return self._transport.send("POST", f"/api/approvals/{approval.id}/{verb}", body)

    def _get(self, path: str, key: str, kind: type) -> Reply:
        try:
            reply = self._transport.send("GET", path)
        except RefusedError:
            reply = {}
        if not isinstance(reply.get(key), kind):
            raise ApiUnusableError(
                ApiWord.FAILING,
                f"The server at {self._transport.connection.url} does not answer {path} as Forven "
                "does. Set FORVEN_API_URL to where Forven listens.",
            )
        return reply


def _hypothesis_path(hypothesis_id: str) -> str:
    # The id comes from a file. Dots are escaped too, or ".." would climb to the erasing route.
    escaped = quote(hypothesis_id, safe="", errors="replace").replace(".", "%2E")
    return f"/api/quant-skills/hypotheses/{escaped}"


def _objects(items: list[Any]) -> list[Reply]:
    return [item for item in items if isinstance(item, dict)]
