"""The HTTP client and the headers that either SDK is given."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from forven_tui.core.addresses import host_of, is_loopback
from forven_tui.llm.calls import CallResult
from forven_tui.llm.keys import Key
from forven_tui.llm.replies import Failure
from forven_tui.llm.settings import Provider

Client = TypeVar("Client")


def http_client(build: Callable[..., Client], provider: Provider) -> Client | Failure:
    """With no redirects, and no proxy on loopback: either would hand the key to someone else."""
    try:
        return build(follow_redirects=False, trust_env=not is_loopback(host_of(provider.base_url)))
    except Exception as error:  # Its kind varies with the setting, and its text may quote a proxy's password.
        cause = "a SOCKS proxy needs the socksio package" if isinstance(error, ImportError) else type(error).__name__
        return Failure(CallResult.UNREACHABLE, f"the environment's proxy or certificate settings are unusable: {cause}")


def headers_for(provider: Provider, omit: object) -> dict[str, Any]:
    """Cancels the headers that an SDK takes from the environment, where they are meant for another address."""
    if not provider.base_url:
        return {}
    lines = os.environ.get(f"{provider.api.upper()}_CUSTOM_HEADERS", "").split("\n")
    custom = [line.partition(":")[0].strip() for line in lines if ":" in line]
    withheld = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], omit)
    # The key's own header may be among them, in any letter case.
    return withheld | {"Authorization": f"Bearer {Key(provider).reveal()}"}
