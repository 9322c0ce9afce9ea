"""One exchange, against a socket that answers with exactly the bytes given."""

import socketserver
import threading
from contextlib import ExitStack

import pytest

from forven_tui.core.status import ApiWord
from forven_tui.forven.connection import ApiUnusableError, Connection, OutcomeUnknownError, Transport
from forven_tui.forven.settings import ForvenSettings

ANSWER = b'HTTP/1.1 200 OK\r\nContent-Length: 15\r\n\r\n{"body": "\xc3\xa9!"}'


class Listener(socketserver.TCPServer):
    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), None)
        self.answer, self.first_lines = answer, []
        self.address = f"127.0.0.1:{self.server_address[1]}"

    def finish_request(self, request, _):
        self.first_lines.append(request.recv(65536).partition(b"\r\n")[0])
        request.sendall(self.answer)


@pytest.fixture
def listen(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with ExitStack() as stack:

        def start(answer=ANSWER):
            listener = stack.enter_context(Listener(answer))
            threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(listener.shutdown)
            return listener

        yield start


def send(address, method="GET"):
    return Transport(Connection({"FORVEN_API_URL": address}), lambda: ForvenSettings(60, 60)).send(method, "/api/x")


@pytest.mark.parametrize("answer", [b"", b"SSH-2.0-OpenSSH\r\n", ANSWER[:-4]], ids=["none", "not HTTP", "cut short"])
def test_a_write_without_a_whole_answer_has_an_unknown_fate(listen, answer):
    forven = listen(answer)
    with pytest.raises(OutcomeUnknownError, match="closed the connection without an answer"):
        send(forven.address, "POST")
    assert forven.first_lines == [b"POST /api/x HTTP/1.1"]


def test_a_failed_handshake_is_known_to_have_sent_nothing(listen):
    with pytest.raises(ApiUnusableError, match=r"cannot be reached at https://.*SSL") as refusal:
        send(f"https://{listen().address}", "POST")
    assert refusal.value.state.word is ApiWord.DOWN


def test_a_redirect_is_not_followed(listen):
    elsewhere = listen()
    forven = listen(f"HTTP/1.1 302 Found\r\nLocation: http://{elsewhere.address}/\r\n\r\n".encode())
    with pytest.raises(ApiUnusableError, match="redirects elsewhere"):
        send(forven.address)
    assert elsewhere.first_lines == []


def test_a_proxy_serves_other_hosts_and_never_loopback(listen, monkeypatch):
    forven, proxy = listen(), listen()
    monkeypatch.setenv("http_proxy", f"http://{proxy.address}")
    assert send(forven.address) == send("forven.invalid") == {"body": "é!"}
    assert forven.first_lines == [b"GET /api/x HTTP/1.1"]
    assert proxy.first_lines == [b"GET http://forven.invalid/api/x HTTP/1.1"]


def test_a_short_key_is_hidden_without_being_cut_out_of_words():
    connection = Connection({"FORVEN_OPERATOR_KEY": "test"})
    assert connection.scrub("The latest backtest: key 'test'") == "The latest backtest: key '[key]'"
