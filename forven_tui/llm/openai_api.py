"""One call to an OpenAI-compatible server, through the official SDK."""

import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam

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
    if isinstance(http := http_client(openai.DefaultHttpxClient, provider), Failure):
        return http
    try:
        with openai.OpenAI(
            api_key=Key(provider).reveal(),
            base_url=provider.base_url or None,
            timeout=settings.timeout_seconds,
            max_retries=0,
            http_client=http,
            default_headers=headers_for(provider, openai.Omit()),
        ) as client:
            return _read(_create(client, provider, prompt, settings.max_output_tokens))
    except openai.APIStatusError as error:
        return refusal(error.status_code, error.response.headers, error.body)
    except openai.APITimeoutError as error:
        return timed_out(error)
    except openai.APIConnectionError:
        return NOT_CONNECTED
    except (openai.OpenAIError, ValueError):
        return Reply(flaw=MALFORMED)


def _create(client: openai.OpenAI, provider: Provider, prompt: Prompt, limit: int) -> ChatCompletion:
    messages: list[ChatCompletionMessageParam] = [
        {"role": "system", "content": prompt.instructions},
        {"role": "user", "content": prompt.facts},
    ]
    # Compatible servers may ignore the newer name of the limit; reasoning models refuse the older.
    if provider.base_url:
        try:
            return client.chat.completions.create(model=provider.model, messages=messages, max_tokens=limit)
        except openai.BadRequestError as error:
            if error.param != "max_tokens":
                raise
    return client.chat.completions.create(model=provider.model, messages=messages, max_completion_tokens=limit)


def _read(completion: ChatCompletion) -> Reply:
    usage = getattr(completion, "usage", None)
    read, written, total = (token_count(usage, f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
    if read is not None and total is not None and total - read > (written or 0):
        # Some servers count a model's reasoning in the total alone.
        written = total - read
    try:
        choice = completion.choices[0]
        text = "".join([choice.message.content or ""])
    except (AttributeError, LookupError, TypeError):
        return Reply("", read, written, flaw=MALFORMED)
    return Reply(text, read, written, flaw_in_ending(choice.finish_reason))
