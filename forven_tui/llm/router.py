"""Goes down a list of providers until one gives a usable answer."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from importlib.util import find_spec

from forven_tui.core.errors import install_advice
from forven_tui.llm.calls import Answer, CallResult, ModelCall, Prompt, UnusableAnswerError
from forven_tui.llm.providers import TIMED_OUT, Failure, Key, Reply, send
from forven_tui.llm.settings import ModelsSettings, Provider

_CHARACTERS_PER_TOKEN = 4
_LONGEST_MESSAGE = 200
#: How long a provider is passed over after each kind of failure, unless it names a time itself.
_REST = {
    CallResult.RATE_LIMITED: timedelta(minutes=1),
    CallResult.UNREACHABLE: timedelta(minutes=1),
    CallResult.OUT_OF_CREDIT: timedelta(hours=1),
    CallResult.KEY_REFUSED: timedelta(hours=1),
    CallResult.REQUEST_REFUSED: timedelta(minutes=10),
}


class Router:
    """Tries providers in order, and remembers which ones to leave alone for a while."""

    def __init__(self, settings: ModelsSettings, clock: Callable[[], datetime]) -> None:
        self._settings = settings
        self._clock = clock
        self._resting_until: dict[str, datetime] = {}

    def obstacle(self, provider: Provider) -> str | None:
        """Why this provider would not be tried now."""
        if find_spec(provider.api) is None:
            return f"the {provider.api} package is missing; {install_advice('llm')}"
        until = self._resting_until.get(provider.name)
        if until is not None and self._clock() < until:
            return f"resting after a failure until {until:%H:%M:%S} UTC"
        return Key(provider).problem()

    def ready(self, *, auxiliary: bool) -> Iterator[Provider]:
        """The providers that would be tried now, in order."""
        return (each for each in self._settings.route(auxiliary=auxiliary) if self.obstacle(each) is None)

    def attempts(self, prompt: Prompt, *, auxiliary: bool) -> Iterator[Answer]:
        """One item per call, lazily, so that the caller can record its cost and stop at a cap.

        It ends at the first usable answer, the only item with any text.
        """
        for provider in self.ready(auxiliary=auxiliary):
            outcome = send(provider, prompt, self._settings)
            if isinstance(outcome, Failure):
                yield Answer("", self._failed(provider, prompt, outcome))
                continue
            answer = self._judged(provider, prompt, outcome)
            yield answer
            if answer.call.result is CallResult.ANSWERED:
                return

    def _failed(self, provider: Provider, prompt: Prompt, failure: Failure) -> ModelCall:
        now = self._clock()
        self._resting_until[provider.name] = now + (failure.wait(now) or _REST[failure.result])
        call = ModelCall(provider.name, provider.model, failure.result, now, _brief(provider, failure.message))
        if failure is TIMED_OUT:
            # The provider may finish and bill it, and the job is tried again and again: the cap must see that.
            return _billed(call, provider, prompt, Reply(output_tokens=self._settings.max_output_tokens))
        return call

    def _judged(self, provider: Provider, prompt: Prompt, reply: Reply) -> Answer:
        call = ModelCall(provider.name, provider.model, CallResult.ANSWERED, self._clock())
        call = _billed(call, provider, prompt, reply)
        flaw = reply.flaw
        if flaw is None:
            try:
                return Answer(prompt.check(Key(provider).scrub(reply.text)), call)
            except UnusableAnswerError as error:
                flaw = str(error)
        return Answer("", replace(call, result=CallResult.UNUSABLE, message=_brief(provider, flaw)))


def _billed(call: ModelCall, provider: Provider, prompt: Prompt, reply: Reply) -> ModelCall:
    read = _tokens(reply.input_tokens, prompt.instructions + prompt.facts)
    written = _tokens(reply.output_tokens, reply.text)
    return replace(
        call,
        input_tokens=read,
        output_tokens=written,
        cost_usd=(read * provider.input_price + written * provider.output_price) / 1_000_000,
        estimated=None in (reply.input_tokens, reply.output_tokens),
    )


def _tokens(reported: int | None, text: str) -> int:
    return -(-len(text) // _CHARACTERS_PER_TOKEN) if reported is None else reported


def _brief(provider: Provider, message: str) -> str:
    one_line = " ".join(Key(provider).scrub(message).split())
    return one_line[:_LONGEST_MESSAGE].encode(errors="replace").decode()
