"""One HTTP exchange with Forven, with every failure turned into an error that says what to do."""

import json
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from forven_tui.domain.api_state import ApiWord
from forven_tui.domain.settings.forven import ForvenSettings
from forven_tui.forven.connection import Connection
from forven_tui.forven.errors import ApiUnusableError, OutcomeUnknownError, RefusedError, describe

if TYPE_CHECKING:
    import httpx


class Transport:
    def __init__(self, connection: Connection, settings: ForvenSettings) -> None:
        self.connection = connection
        self._settings = settings

    @cached_property
    def _client(self) -> "httpx.Client":
        import ssl

        import httpx

        # Loading certificates takes longer than the request, so plain HTTP gets an empty store.
        secure = self.connection.url.startswith("https:")
        return httpx.Client(
            verify=secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # A proxy or a redirect would hand the keys to someone else.
            trust_env=not self.connection.is_loopback,
            follow_redirects=False,
            # A kept connection that Forven has since closed would make a write's fate unknown.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def send(self, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """Return the JSON object that Forven answered with. A request is never repeated."""
        url = self.connection.url
        import httpx

        read = self._settings.read_timeout_seconds
        wait = read if method == "GET" else self._settings.write_timeout_seconds
        try:
            reply = self._client.request(
                method,
                url + path,
                content=None if body is None else json.dumps(body),
                headers={"Content-Type": "application/json", **self.connection.headers()},
                timeout=httpx.Timeout(wait, connect=read),
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, ImportError) as error:
            raise ApiUnusableError(
                ApiWord.DOWN,
                f"Forven's API cannot be reached at {url} ({describe(str(error))}). Start Forven, "
                "or set FORVEN_API_URL to where it listens.",
            ) from None
        except httpx.TimeoutException:
            raise self._unanswered(method, f"did not answer within {wait:g} s") from None
        except httpx.HTTPError:
            raise self._unanswered(method, "closed the connection without an answer") from None
        return self._read(method, reply)

    def _read(self, method: str, reply: "httpx.Response") -> dict[str, Any]:
        status = reply.status_code
        text = reply.text if reply.is_success else self.connection.scrub(reply.text)
        try:
            content = json.loads(text)
        except (ValueError, RecursionError):
            content = text
        if reply.is_success:
            if isinstance(content, dict):
                return content
            raise self._unanswered(method, "gave an answer that is not Forven's")
        detail = content.get("detail") if isinstance(content, dict) else content
        if unusable := self._shut_out(status, describe(detail)):
            raise unusable
        if reply.is_server_error:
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
