"""Where Forven's API is, the keys to it, and the ways in which a request can fail."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from forven_tui.core.addresses import host_of, is_loopback, without_key
from forven_tui.core.errors import LabError, UnavailableError
from forven_tui.core.status import ApiState, ApiWord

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
        super().__init__(f"Forven refused the request ({status}): {self.cause}")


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
