import time

from fastapi.testclient import TestClient

from forven_tui.server.http.access import Access
from forven_tui.server.http.app import build_app

API_KEY = "made-up-api-key"
OPERATOR_KEY = "made-up-operator-key"


def client_of(lab, environ=None, headers=None):
    """The whole application in this process, with the keys in `environ`."""
    app = build_app(lab, Access(lab.settings.server, environ or {}))
    return TestClient(app, base_url="http://127.0.0.1:8003", headers=headers)


def body(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def eventually(holds, seconds=60):
    """For what another process does in its own time."""
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
