"""A local server that answers the real SDKs from a script."""

import json
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from forven_tui.llm.settings import Provider

KEY_VARIABLE = "FAKE_PROVIDER_KEY"
KEY = "sk-made-up-0123456789abcdef"


@dataclass
class Response:
    body: Any = None
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    silent: bool = False


def says(api: str, text: str, *, finished: bool = True, usage: bool = True) -> Response:
    """A well-formed answer that used 1,000 input and 200 output tokens."""
    body: dict[str, Any]
    if api == "openai":
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop" if finished else "length"}
        body = {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 200}}
    else:
        body = {
            "type": "message",
            "content": [{"type": "thinking", "thinking": "hm", "signature": ""}, {"type": "text", "text": text}],
            "stop_reason": "end_turn" if finished else "max_tokens",
            "usage": {"input_tokens": 900, "cache_read_input_tokens": 100, "output_tokens": 200},
        }
    return Response(body if usage else body | {"usage": None})


def fails(status: int, message: str = "no", headers: dict[str, str] | None = None, **fields: str) -> Response:
    return Response({"error": {"message": message, **fields}}, status, headers or {})


class FakeProvider(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script: deque[Response] = deque()
        self.requests: list[dict[str, Any]] = []
        self.closing = threading.Event()

    def provider(self, name: str, api: str = "openai", key_env: str = KEY_VARIABLE) -> Provider:
        """Settings for this server, at which an answer from `says` costs $0.005."""
        return Provider(name, api, f"{name}-model", 3.0, 10.0, f"http://127.0.0.1:{self.server_port}", key_env)


class _Handler(BaseHTTPRequestHandler):
    server: FakeProvider

    def do_POST(self) -> None:
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(sent | {"headers": str(self.headers)})
        response = self.server.script.popleft() if self.server.script else fails(500, "the script ran out")
        if response.silent:
            self.server.closing.wait()
            return
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))} | response.headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def running_provider() -> Iterator[FakeProvider]:
    with FakeProvider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
