"""One call to Anthropic's Messages API, through the official SDK."""

import anthropic
from anthropic.types import Message

from forven_tui.llm.calls import Prompt
from forven_tui.llm.clients import headers_for, http_client
from forven_tui.llm.keys import Key
from forven_tui.llm.replies import (
    MALFORMED,
    NOT_CONNECTED,
    Failure,
    Reply,
    flaw_in_ending,
    refusal,
    timed_out,
    token_count,
)
from forven_tui.llm.settings import ModelsSettings, Provider


def call(provider: Provider, prompt: Prompt, settings: ModelsSettings) -> Reply | Failure:
    """Send the prompt once. The SDK's retries are off: they would delay the fallback and go unrecorded."""
    if isinstance(http := http_client(anthropic.DefaultHttpxClient, provider), Failure):
        return http
    try:
        with anthropic.Anthropic(
            api_key=Key(provider).reveal(),
            base_url=provider.base_url or None,
            timeout=settings.timeout_seconds,
            max_retries=0,
            http_client=http,
            default_headers=headers_for(provider, anthropic.Omit()),
        ) as client:
            message = client.messages.create(
                model=provider.model,
                system=prompt.instructions,
                messages=[{"role": "user", "content": prompt.facts}],
                max_tokens=settings.max_output_tokens,
            )
    except anthropic.APIStatusError as error:
        return refusal(error.status_code, error.response.headers, error.body)
    except anthropic.APITimeoutError as error:
        return timed_out(error)
    except anthropic.APIConnectionError:
        return NOT_CONNECTED
    except (anthropic.AnthropicError, ValueError):
        return Reply(flaw=MALFORMED)
    return _read(message)


def _read(message: Message) -> Reply:
    usage = getattr(message, "usage", None)
    read, written = token_count(usage, "input_tokens"), token_count(usage, "output_tokens")
    if read is not None:
        # Unlike OpenAI's figure, `input_tokens` leaves out cached tokens.
        cached = ("cache_creation_input_tokens", "cache_read_input_tokens")
        read += sum(token_count(usage, field) or 0 for field in cached)
    try:
        text = "".join(block.text for block in message.content if block.type == "text")
    except (AttributeError, TypeError):
        return Reply("", read, written, flaw=MALFORMED)
    return Reply(text, read, written, flaw_in_ending(message.stop_reason))
