"""One call to a provider through the official OpenAI or Anthropic SDK, with its result in one shape."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from importlib import import_module
from typing import TYPE_CHECKING, Any

from forven_tui.core.addresses import host_of, is_loopback, without_key
from forven_tui.llm.calls import CallResult, Prompt
from forven_tui.llm.settings import ModelsSettings, Provider

if TYPE_CHECKING:
    from anthropic import Anthropic
    from openai import OpenAI
    from openai.types.chat import ChatCompletion, ChatCompletionMessageParam

_LONGEST_WAIT = timedelta(days=1)
_MOST_TOKENS = 10**9
# An empty account is a 400 or a 429 that only the body tells apart: by a code, or with Anthropic by its words.
_NO_CREDIT = ("insufficient_quota", "spend_limit", "credit_balance", "credit balance", "usage limits")
# Compatible servers use each other's words, and some give no reason.
_NORMAL_ENDS = (None, "stop", "end_turn", "stop_sequence", "eos", "eos_token")

_MALFORMED = "the response is not in the API's format"


class Key:
    """A provider's key, read from the environment when needed, so that it shows in no traceback's local variables."""

    def __init__(self, provider: Provider) -> None:
        self._variable = provider.key_variable

    def __repr__(self) -> str:
        return f"Key(${self._variable})"

    def reveal(self) -> str:
        """The key itself. The SDKs insist on one, so a keyless server gets a stand-in."""
        return os.environ.get(self._variable, "").strip() if self._variable else "no-key-needed"

    def problem(self) -> str | None:
        """Why the key cannot be sent. The HTTP library's own complaint would quote it."""
        if not self.reveal():
            return f"{self._variable} is not set"
        if not re.fullmatch(r"[!-~]+", self.reveal()):
            return f"{self._variable} holds a space or a character that no key has"
        return None

    def scrub(self, text: str) -> str:
        """Text from a provider, which may echo the key, without it."""
        return without_key(text, self.reveal()) if self._variable else text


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


TIMED_OUT = Failure(CallResult.UNREACHABLE, "no answer in time")
_NOT_CONNECTED = Failure(CallResult.UNREACHABLE, "could not connect")


def send(provider: Provider, prompt: Prompt, settings: ModelsSettings) -> Reply | Failure:
    """Send the prompt once. The SDK's retries are off: they would delay the fallback and go unrecorded."""
    # Each SDK takes most of a second to import. They name their client's options and their errors alike.
    sdk = import_module(provider.api)
    ask: Callable[[Any, Provider, Prompt, int], Reply]
    if provider.api == "anthropic":
        client_type, sdk_error, ask = sdk.Anthropic, sdk.AnthropicError, _ask_anthropic
    else:
        client_type, sdk_error, ask = sdk.OpenAI, sdk.OpenAIError, _ask_openai
    try:
        # No redirects, and no proxy on loopback: either would hand the key to someone else.
        http = sdk.DefaultHttpxClient(follow_redirects=False, trust_env=not is_loopback(host_of(provider.base_url)))
    except Exception as error:  # Its kind varies with the setting, and its text may quote a proxy's password.
        cause = "a SOCKS proxy needs the socksio package" if isinstance(error, ImportError) else type(error).__name__
        return Failure(CallResult.UNREACHABLE, f"the environment's proxy or certificate settings are unusable: {cause}")
    try:
        with client_type(
            api_key=Key(provider).reveal(),
            base_url=provider.base_url or None,
            timeout=settings.timeout_seconds,
            max_retries=0,
            http_client=http,
            default_headers=_headers(provider, sdk.Omit()),
        ) as client:
            return ask(client, provider, prompt, settings.max_output_tokens)
    except sdk.APIStatusError as error:
        return _refusal(error.status_code, error.response.headers, error.body)
    except sdk.APITimeoutError as error:
        # A host that never took the connection was sent nothing, and bills nothing.
        return _NOT_CONNECTED if type(error.__cause__).__name__ == "ConnectTimeout" else TIMED_OUT
    except sdk.APIConnectionError:
        return _NOT_CONNECTED
    except (sdk_error, ValueError):
        return Reply(flaw=_MALFORMED)


def _headers(provider: Provider, omit: object) -> dict[str, Any]:
    """Cancels the headers that an SDK takes from the environment, where they are meant for another address."""
    if not provider.base_url:
        return {}
    lines = os.environ.get(f"{provider.api.upper()}_CUSTOM_HEADERS", "").split("\n")
    custom = [line.partition(":")[0].strip() for line in lines if ":" in line]
    withheld = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], omit)
    # The key's own header may be among them, in any letter case.
    return withheld | {"Authorization": f"Bearer {Key(provider).reveal()}"}


def _ask_anthropic(client: Anthropic, provider: Provider, prompt: Prompt, limit: int) -> Reply:
    message = client.messages.create(
        model=provider.model,
        system=prompt.instructions,
        messages=[{"role": "user", "content": prompt.facts}],
        max_tokens=limit,
    )
    usage = getattr(message, "usage", None)
    read, written = _token_count(usage, "input_tokens"), _token_count(usage, "output_tokens")
    if read is not None:
        # Unlike OpenAI's figure, `input_tokens` leaves out cached tokens.
        cached = ("cache_creation_input_tokens", "cache_read_input_tokens")
        read += sum(_token_count(usage, field) or 0 for field in cached)
    try:
        text = "".join(block.text for block in message.content if block.type == "text")
    except (AttributeError, TypeError):
        return Reply("", read, written, flaw=_MALFORMED)
    return Reply(text, read, written, _flaw_in_ending(message.stop_reason))


def _ask_openai(client: OpenAI, provider: Provider, prompt: Prompt, limit: int) -> Reply:
    completion = _chat_completion(client, provider, prompt, limit)
    usage = getattr(completion, "usage", None)
    read, written, total = (_token_count(usage, f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
    if read is not None and total is not None and total - read > (written or 0):
        # Some servers count a model's reasoning in the total alone.
        written = total - read
    try:
        choice = completion.choices[0]
        text = "".join([choice.message.content or ""])
    except (AttributeError, LookupError, TypeError):
        return Reply("", read, written, flaw=_MALFORMED)
    return Reply(text, read, written, _flaw_in_ending(choice.finish_reason))


def _chat_completion(client: OpenAI, provider: Provider, prompt: Prompt, limit: int) -> ChatCompletion:
    from openai import BadRequestError

    messages: list[ChatCompletionMessageParam] = [
        {"role": "system", "content": prompt.instructions},
        {"role": "user", "content": prompt.facts},
    ]
    # Compatible servers may ignore the newer name of the limit; reasoning models refuse the older.
    if provider.base_url:
        try:
            return client.chat.completions.create(model=provider.model, messages=messages, max_tokens=limit)
        except BadRequestError as error:
            if error.param != "max_tokens":
                raise
    return client.chat.completions.create(model=provider.model, messages=messages, max_completion_tokens=limit)


def _refusal(status: int, headers: Mapping[str, str], body: object) -> Failure:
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


def _flaw_in_ending(reason: object) -> str | None:
    return None if reason in _NORMAL_ENDS else f"the answer stopped early ({reason})"


def _token_count(usage: object, field: str) -> int | None:
    """A usage figure, if the server sent a sane one: the SDKs do not validate responses."""
    count = getattr(usage, field, None)
    return count if isinstance(count, int) and 0 <= count <= _MOST_TOKENS else None


def _explanation(body: object) -> str:
    while isinstance(body, Mapping):
        body = body.get("error") or body.get("message")
    return body if isinstance(body, str) else ""
