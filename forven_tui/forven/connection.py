"""The address and keys of Forven's API, and one HTTP exchange with it. Each failure says what to do.

It uses the standard library's client: httpx would add 3 MB to every attached dashboard.
"""

import json
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from forven_tui.core.addresses import host_of, is_loopback, without_key
from forven_tui.core.errors import LabError, UnavailableError
from forven_tui.core.status import ApiState, ApiWord
from forven_tui.forven.settings import ForvenSettings

if TYPE_CHECKING:
    from urllib.request import OpenerDirector

DEFAULT_URL = "http://127.0.0.1:8003"
_HEADERS = {"FORVEN_API_KEY": "X-API-Key", "FORVEN_OPERATOR_KEY": "X-Operator-Key"}


class Connection:
    """Holds the keys so that they show in no message and no traceback's local variables."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._address = environment.get("FORVEN_API_URL", "").strip() or DEFAULT_URL
        self._keys = {name: environment.get(name, "").strip() for name in _HEADERS}

    def __repr__(self) -> str:
        return f"Connection(keys set: {', '.join(self._names_set()) or 'none'})"

    @property
    def url(self) -> str:
        """The base address. Raises if requests are turned off or the address is unusable."""
        if self._address.lower() == "off":
            raise ApiUnusableError(ApiWord.OFF, "FORVEN_API_URL is off, so this home is read-only. Unset it to act.")
        address = self._address if "://" in self._address else f"http://{self._address}"
        # The address is shown in messages, so it may not carry a password or a token.
        if not host_of(address) or not re.fullmatch(r"[!-~]+", address) or set("@?#") & set(address):
            raise ApiUnusableError(
                ApiWord.DOWN,
                f"FORVEN_API_URL is not a plain address like {DEFAULT_URL}. Keys go in "
                "FORVEN_API_KEY and FORVEN_OPERATOR_KEY.",
            )
        parts = urlsplit(address)
        return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/api')}"

    @property
    def is_loopback(self) -> bool:
        return is_loopback(host_of(self.url))

    def headers(self) -> dict[str, str]:
        for name in self._names_set():
            if not re.fullmatch(r"[ -~]+", self._keys[name]):  # The client would quote it in its error
                raise ApiUnusableError(ApiWord.KEYS_REFUSED, f"{name} holds a character that cannot be sent as a key.")
        return {_HEADERS[name]: self._keys[name] for name in self._names_set()}

    def state_before_asking(self) -> ApiState:
        """What the environment alone tells of the API."""
        try:
            _ = self.url, self.headers()
        except ApiUnusableError as error:
            return error.state
        return ApiState()

    def key_advice(self) -> str:
        if unset := [name for name, key in self._keys.items() if not key]:
            return f"Set {' and '.join(unset)} to match Forven's."
        return "Check that FORVEN_API_KEY and FORVEN_OPERATOR_KEY match Forven's."

    def scrub(self, text: str) -> str:
        """Text from the server, which might echo a key, without it."""
        for name in self._names_set():
            text = without_key(text, self._keys[name])
        return text

    def _names_set(self) -> list[str]:
        return [name for name, key in self._keys.items() if key]


class ApiUnusableError(UnavailableError):
    """The request changed nothing, and the next would fare no better."""

    def __init__(self, word: ApiWord, message: str) -> None:
        super().__init__(message)
        self.state = ApiState(word, message)


class RefusedError(LabError):
    """Forven understood the request and said no."""

    def __init__(self, status: int, detail: object) -> None:
        self.status, self.detail = status, detail
        self.cause = describe(detail)
        code = "" if status == HTTPStatus.OK else f" ({status})"
        super().__init__(f"Forven refused the request{code}: {self.cause}")


class OutcomeUnknownError(UnavailableError):
    """A write was sent and no usable answer came, so it may or may not have happened."""


def describe(detail: object) -> str:
    """Forven's `detail` as a phrase. It can be text, a list of validation errors or an object."""
    if isinstance(detail, list):
        text = "; ".join(map(describe, detail))
    elif isinstance(detail, dict) and "msg" in detail:
        where = detail.get("loc")
        text = f"{where[-1]}: {detail['msg']}" if isinstance(where, list) and where else str(detail["msg"])
    elif isinstance(detail, dict):
        text = ", ".join(f"{key} {value}" for key, value in detail.items())
    else:
        text = str(detail or "no cause given")
    return " ".join(text[:500].split()).rstrip(".")


class Transport:
    def __init__(self, connection: Connection, settings: Callable[[], ForvenSettings]) -> None:
        self.connection = connection
        self._settings = settings

    @cached_property
    def _opener(self) -> "OpenerDirector":
        """With no handler for redirects, and no proxy on loopback: either would hand the keys to someone else."""
        from urllib import request

        opener = request.OpenerDirector()
        opener.add_handler(request.HTTPHandler())
        opener.add_handler(request.UnknownHandler())
        if self.connection.url.startswith("https:"):
            opener.add_handler(request.HTTPSHandler())
        if not self.connection.is_loopback:
            opener.add_handler(request.ProxyHandler())
        return opener

    def send(self, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """Return the JSON object that Forven answered with. A request is never repeated."""
        url = self.connection.url
        from http.client import HTTPException, InvalidURL
        from urllib.error import URLError
        from urllib.request import Request

        wait = self._settings().read_timeout_seconds if method == "GET" else self._settings().write_timeout_seconds
        content = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", **self.connection.headers()}
        try:
            with self._opener.open(Request(url + path, content, headers, method=method), timeout=wait) as reply:
                status, text = reply.status, reply.read().decode(errors="replace")
        except (URLError, InvalidURL, UnicodeError) as error:  # Each is raised before the request is out whole.
            cause = describe(str(error.reason if isinstance(error, URLError) else error))
            raise ApiUnusableError(
                ApiWord.DOWN,
                f"Forven's API cannot be reached at {url} ({cause}). Start Forven, "
                "or set FORVEN_API_URL to where it listens.",
            ) from None
        except TimeoutError:
            raise self._unanswered(method, f"did not answer within {wait:g} s") from None
        except (HTTPException, OSError):
            raise self._unanswered(method, "closed the connection without an answer") from None
        return self._read(method, status, text)

    def _read(self, method: str, status: int, text: str) -> dict[str, Any]:
        succeeded = HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES
        text = text if succeeded else self.connection.scrub(text)
        try:
            content = json.loads(text)
        except (ValueError, RecursionError):
            content = text
        if succeeded:
            if isinstance(content, dict):
                return content
            raise self._unanswered(method, "gave an answer that is not Forven's")
        detail = content.get("detail") if isinstance(content, dict) else content
        if unusable := self._shut_out(status, describe(detail)):
            raise unusable
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise self._unanswered(method, f"failed with status {status} ({describe(detail)})")
        raise RefusedError(status, detail)

    def _shut_out(self, status: int, cause: str) -> ApiUnusableError | None:
        """The refusals that come before Forven looks at what was asked."""
        url = self.connection.url
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            advice = self.connection.key_advice()
            return ApiUnusableError(ApiWord.KEYS_REFUSED, f"Forven refused us: {cause}. {advice}")
        if status == HTTPStatus.SERVICE_UNAVAILABLE and "key not configured" in cause:
            advice = "Restart Forven with both FORVEN_API_KEY and FORVEN_OPERATOR_KEY set."
            return ApiUnusableError(ApiWord.KEYS_REFUSED, f"Forven says: {cause}. {advice}")
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            message = "Forven is getting too many requests. Try again in a minute."
        elif cause == "Invalid host header":
            message = f"Forven does not answer to {url}. Add the host to its FORVEN_ALLOWED_HOSTS."
        elif HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
            message = f"{url} redirects elsewhere. Set FORVEN_API_URL to Forven's own address."
        else:
            return None
        return ApiUnusableError(ApiWord.FAILING, message)

    def _unanswered(self, method: str, what: str) -> ApiUnusableError | OutcomeUnknownError:
        message = f"The API at {self.connection.url} {what}."
        if method == "GET":
            return ApiUnusableError(ApiWord.FAILING, f"{message} Check that Forven is healthy.")
        return OutcomeUnknownError(message)
