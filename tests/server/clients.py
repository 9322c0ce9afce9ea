import json
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fastapi.testclient import TestClient

from forven_tui.core.places import python_command
from forven_tui.server.access import Access
from forven_tui.server.app import build_app, build_server

API_KEY = "made-up-api-key"
BOT_KEY = "made-up-bot-key"
OPERATOR_KEY = "made-up-operator-key"


def client_of(lab, environ=None, headers=None):
    """The whole application in this process, with the keys in `environ`."""
    app = build_app(lab, Access(lab.settings.server, environ or {}))
    return TestClient(app, base_url="http://127.0.0.1:8003", headers=headers)


def body(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


@contextmanager
def serving_here(lab, environ):
    """The real server on a thread of this process, so that it reads the lab's clock. Gives its address."""
    server = build_server(lab, Access(lab.settings.server, environ))
    with socket.socket(proto=socket.IPPROTO_TCP) as listener, ThreadPoolExecutor() as threads:
        listener.bind(("127.0.0.1", 0))
        listener.listen()
        url = "http://{}:{}".format(*listener.getsockname())
        threads.submit(server.run, [listener])
        try:
            yield url
        finally:
            server.should_exit = True


@contextmanager
def serving(home, *options, keys=None):
    """The command as a process of its own, by default with the operator key. Gives the process and its address."""
    command = [*python_command("forven_tui"), "serve", "--home", home, "--port", "0", "--json", *options]
    environment = os.environ | ({"FORVEN_OPERATOR_KEY": OPERATOR_KEY} if keys is None else keys)
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server, json.loads(server.stdout.readline())["url"]
        finally:
            server.kill()
