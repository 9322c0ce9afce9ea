"""One HTTP exchange with Forven, with every failure turned into an error that says what to do.

It uses the standard library's client: httpx would add 3 MB to every attached dashboard.
"""

import json
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from forven_tui.core.status import ApiWord
from forven_tui.forven.connection import ApiUnusableError, Connection, OutcomeUnknownError, RefusedError, describe
from forven_tui.forven.settings import ForvenSettings

if TYPE_CHECKING:
    from urllib.request import OpenerDirector


class Transport:
    def __init__(self, connection: Connection, settings: ForvenSettings) -> None:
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

        wait = self._settings.read_timeout_seconds if method == "GET" else self._settings.write_timeout_seconds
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
