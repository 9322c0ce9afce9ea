"""What comes back from either SDK, in one shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from forven_tui.llm.calls import CallResult

_LONGEST_WAIT = timedelta(days=1)
_MOST_TOKENS = 10**9
# An empty account is a 400 or a 429 that only the body tells apart: by a code, or with Anthropic by its words.
_NO_CREDIT = ("insufficient_quota", "spend_limit", "credit_balance", "credit balance", "usage limits")
# Compatible servers use each other's words, and some give no reason.
_NORMAL_ENDS = (None, "stop", "end_turn", "stop_sequence", "eos", "eos_token")


@dataclass(frozen=True)
class Reply:
    """A successful response. It is paid for even when `flaw` says why it cannot be used."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    flaw: str | None = None


@dataclass(frozen=True)
class Failure:
    """No response, or an error response. A value, since the SDKs' exceptions hold the request."""

    result: CallResult
    message: str
    retry_after: str | None = None

    def wait(self, now: datetime) -> timedelta | None:
        """How long the provider asked to be left alone: `Retry-After` is seconds or a date."""
        if self.retry_after is None:
            return None
        try:
            asked = timedelta(seconds=float(self.retry_after))
        except (ValueError, OverflowError):
            try:
                until = parsedate_to_datetime(self.retry_after)
            except (ValueError, OverflowError):
                return None
            asked = until.replace(tzinfo=until.tzinfo or UTC) - now
        return min(asked, _LONGEST_WAIT) if asked > timedelta(0) else None


MALFORMED = "the response is not in the API's format"
TIMED_OUT = Failure(CallResult.UNREACHABLE, "no answer in time")
NOT_CONNECTED = Failure(CallResult.UNREACHABLE, "could not connect")


def refusal(status: int, headers: Mapping[str, str], body: object) -> Failure:
    """Classify an error response. Both APIs give their statuses the same meanings."""
    if status in (401, 403):
        # The body is dropped: it can quote part of the key.
        return Failure(CallResult.KEY_REFUSED, f"HTTP {status}: the key was refused")
    if status == 402 or (status in (400, 429) and any(words in str(body).lower() for words in _NO_CREDIT)):
        result = CallResult.OUT_OF_CREDIT
    elif status == 429:
        result = CallResult.RATE_LIMITED
    elif status in (408, 409) or status >= 500:
        result = CallResult.UNREACHABLE
    else:
        result = CallResult.REQUEST_REFUSED
    return Failure(result, f"HTTP {status}: {_explanation(body)}".rstrip(": "), headers.get("retry-after"))


def timed_out(error: Exception) -> Failure:
    """A host that never took the connection was sent nothing, and bills nothing."""
    return NOT_CONNECTED if type(error.__cause__).__name__ == "ConnectTimeout" else TIMED_OUT


def flaw_in_ending(reason: object) -> str | None:
    return None if reason in _NORMAL_ENDS else f"the answer stopped early ({reason})"


def token_count(usage: object, field: str) -> int | None:
    """A usage figure, if the server sent a sane one: the SDKs do not validate responses."""
    count = getattr(usage, field, None)
    return count if isinstance(count, int) and 0 <= count <= _MOST_TOKENS else None


def _explanation(body: object) -> str:
    while isinstance(body, Mapping):
        body = body.get("error") or body.get("message")
    return body if isinstance(body, str) else ""
