"""The ways a request to Forven can fail, told apart by whether it may have taken effect."""

from forven_tui.core.api_state import ApiState, ApiWord
from forven_tui.core.errors import LabError, UnavailableError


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
