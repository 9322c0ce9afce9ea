"""A stand-in for Forven's API: a real HTTP server on loopback that changes a home as Forven would.

By hand, over a copy of a home (a small one is built if the folder has no forven.db):

    python -m tests.forven.fake_forven /tmp/scratch-home
"""

import argparse
import json
import re
import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote

from tests.forven import fake_controls, fake_lifecycle, fake_results
from tests.forven.fake_state import FakeState, RefusalError, invalid
from tests.forven.small_home import build_forven_home

# Method, path, the function of a FakeState that answers, and whether it takes a JSON body.
ROUTES = [
    ("GET", "/api/brain/memory", FakeState.memory, False),
    ("PUT", "/api/brain/memory", FakeState.put_memory, True),
    ("GET", "/api/skills", FakeState.all_skills, False),
    ("GET", "/api/quant-skills/stats", FakeState.stats, False),
    ("GET", "/api/quant-skills/hypotheses", FakeState.hypotheses, False),
    ("POST", "/api/quant-skills/hypotheses/([^/]+)/promote", FakeState.promote, False),
    ("DELETE", "/api/quant-skills/hypotheses/([^/]+)", FakeState.dismiss, False),
    ("POST", "/api/quant-skills/consolidation", FakeState.consolidate, False),
    ("GET", "/api/(?:quant-)?skills/(?!declining)([^/]+)", FakeState.skill, False),
    ("DELETE", "/api/quant-skills/([^/]+)", FakeState.erase_skill, False),
    ("GET", "/api/approvals/([^/]+)/context", FakeState.context, False),
    ("POST", "/api/approvals/([^/]+)/(approve|deny|revise|user-complete)", FakeState.decide, True),
    *fake_controls.ROUTES,
    *fake_lifecycle.ROUTES,
    *fake_results.ROUTES,
]


class Request(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: object


@dataclass
class Fault:
    """Misbehaviour for the next request of one method."""

    method: str
    status: int | None = None  # None keeps silent until the server stops
    reply: object = ""
    applies: bool = False  # whether the request takes effect all the same


class FakeForven:
    """Use as a context manager, and point FORVEN_API_URL at `.url`."""

    def __init__(
        self,
        home: Path,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        *,
        api_key: str | None = None,
        operator_key: str | None = None,
        port: int = 0,
    ) -> None:
        self.home, self.clock = home, clock
        self.api_key, self.operator_key, self.auth_required = api_key, operator_key, False
        self.requests: list[Request] = []
        self.faults: list[Fault] = []
        self.before_write: Callable[[], object] = lambda: None
        self.stopped = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.forven = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.stopped.is_set():
            self.stopped.set()
            self._server.shutdown()
            self._server.server_close()

    stop = __exit__

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.method != "GET"]

    def sql(self, statement: str, *values: object) -> list[tuple]:
        """Read or change the database as another part of Forven would."""
        with closing(sqlite3.connect(self.home / "forven.db")) as db, db:
            return db.execute(statement, values).fetchall()

    def answer(self, request: Request) -> tuple[int, object] | None:
        self.requests.append(request)
        fault = next((fault for fault in self.faults if fault.method == request.method), None)
        if fault is None:
            return self._serve(request)
        self.faults.remove(fault)
        if fault.applies:
            self._serve(request)
        if fault.status is None:
            self.stopped.wait()
            return None
        return fault.status, fault.reply

    def _serve(self, request: Request) -> tuple[int, object]:
        if request.headers["host"].split(":")[0] not in ("127.0.0.1", "localhost"):
            return 400, "Invalid host header"
        if request.path.removeprefix("/api").startswith("/health"):
            return 200, {"status": "degraded", "issues": ["scheduler heartbeat missing"]}
        try:
            self._admit(request)
            if request.method != "GET":
                self.before_write()
            return 200, self._route(request)
        except RefusalError as refusal:
            return refusal.status, {"detail": refusal.detail}

    def _admit(self, request: Request) -> None:
        if request.method != "GET" and "origin" in request.headers:
            raise RefusalError(403, "Cross-origin state-changing request rejected")
        if self.auth_required and not self.api_key:
            raise RefusalError(503, "API key not configured")
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        for name, key in (("API", self.api_key), ("operator", self.operator_key)):
            if key and key not in (request.headers.get(f"x-{name.lower()}-key"), bearer):
                raise RefusalError(401, f"Invalid or missing {name} key")
        if self.api_key and not self.operator_key:
            raise RefusalError(503, "Operator key not configured")

    def _route(self, request: Request) -> object:
        for method, pattern, handle, takes_body in ROUTES:
            if method == request.method and (found := re.fullmatch(pattern, request.path)):
                if takes_body and request.body is None:
                    raise invalid("missing", ["body"], "Field required")
                arguments = [*map(unquote, found.groups()), *([request.body] * takes_body)]
                with closing(sqlite3.connect(self.home / "forven.db")) as db, db:
                    db.row_factory = sqlite3.Row
                    return handle(FakeState(self.home, db, self.clock), *arguments)
        if any(re.fullmatch(pattern, request.path) for _, pattern, _, _ in ROUTES):
            raise RefusalError(405, "Method Not Allowed")
        raise RefusalError(404, "Not Found")


class _Handler(BaseHTTPRequestHandler):
    def respond(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, json.loads(sent) if sent else None)
        if (answer := self.server.forven.answer(request)) is None:
            return
        status, reply = answer
        is_text = isinstance(reply, str)
        content = (reply if is_text else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json")
        self.send_header("Content-Length", str(len(content)))
        if 300 <= status < 400:
            self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = respond  # noqa: N815

    def log_message(self, *_: object) -> None:
        """Keep test output quiet."""


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve a scratch home as Forven would.")
    parser.add_argument("home", type=Path, help="a COPY of a home: requests change it")
    parser.add_argument("--port", type=int, default=0)
    options = parser.parse_args()
    if not (options.home / "forven.db").exists():
        build_forven_home(options.home, datetime.now(UTC))
    with FakeForven(options.home, port=options.port) as forven, suppress(KeyboardInterrupt):
        print(f"FORVEN_API_URL={forven.url}", flush=True)
        forven.stopped.wait()


if __name__ == "__main__":
    main()
