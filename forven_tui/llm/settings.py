"""The `[models]` section: which language models may be called, and for what."""

import re

from forven_tui.core.settings import Amount, Count, Section, Timeout, Whole

_OFFICIAL_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


def _has_host(url: str) -> bool:
    from forven_tui.core.addresses import host_of

    return host_of(url) is not None


class Provider(Section, frozen=True):
    """One model at one address: a `[[models.providers]]` table."""

    #: What `auxiliary`, the call log and messages call this provider.
    name: str
    #: `openai` for any OpenAI-compatible server, or `anthropic`.
    api: str
    #: The model's id, as the provider spells it.
    model: str
    #: USD per million input tokens; 0 for a local model.
    input_price: Amount
    #: USD per million output tokens; 0 for a local model.
    output_price: Amount
    #: The server's address. Empty means the official one.
    base_url: str = ""
    #: The environment variable that holds the key. Empty means the usual one, or no key if `base_url` is set.
    key_env: str = ""

    def __post_init__(self) -> None:
        # No message repeats a value: someone may have pasted a key where a name belongs.
        if not self.name.strip() or not self.model.strip():
            raise ValueError("name and model must not be empty")
        if self.api not in _OFFICIAL_KEY_VARIABLES:
            raise ValueError('api must be "openai" or "anthropic"')
        if self.base_url and not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", self.base_url):
            raise ValueError("base_url must be an http:// or https:// address without a password or query")
        if self.base_url and not _has_host(self.base_url):
            raise ValueError("base_url has a malformed host or port")
        if self.key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_env):
            raise ValueError("key_env must be the NAME of an environment variable, never the key itself")

    @property
    def key_variable(self) -> str | None:
        """Where the key is read. The official key is never sent to another address unasked."""
        return self.key_env or (None if self.base_url else _OFFICIAL_KEY_VARIABLES[self.api])


class ModelsSettings(Section, frozen=True):
    """Language models. With no providers, none is ever called."""

    #: The providers, in the order they are tried, each a `[[models.providers]]` table.
    providers: tuple[Provider, ...] = ()
    #: Names of the cheaper providers that do the rewording, in order. Empty means all of them.
    auxiliary: tuple[str, ...] = ()
    #: The task types that a model may claim. They must need nothing but text.
    task_types: tuple[str, ...] = ("post_mortem", "research")
    #: No more skills are put in a model's words while this many of its proposals wait. 0 turns that off.
    max_open_proposals: Whole = 3
    #: Seconds of silence after which a provider is given up on.
    timeout_seconds: Timeout = 60.0
    #: The most tokens that one answer may use, reasoning included.
    max_output_tokens: Count = 2000

    def __post_init__(self) -> None:
        names = [provider.name for provider in self.providers]
        if len(set(names)) < len(names):
            raise ValueError("providers must each have a different name")
        if unknown := [name for name in self.auxiliary if name not in names]:
            raise ValueError(f"auxiliary names {unknown[0]!r}, which is not among the providers")

    def route(self, *, auxiliary: bool) -> tuple[Provider, ...]:
        """The providers to try, in order."""
        if not (auxiliary and self.auxiliary):
            return self.providers
        by_name = {provider.name: provider for provider in self.providers}
        return tuple(by_name[name] for name in self.auxiliary)
