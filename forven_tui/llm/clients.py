"""The HTTP client that either SDK is given."""

from collections.abc import Callable
from typing import TypeVar

from forven_tui.domain.addresses import host_of, is_loopback
from forven_tui.domain.model_calls import CallResult
from forven_tui.domain.settings.models import Provider
from forven_tui.llm.replies import Failure

Client = TypeVar("Client")


def http_client(build: Callable[..., Client], provider: Provider) -> Client | Failure:
    """With no redirects, and no proxy on loopback: either would hand the key to someone else."""
    try:
        return build(follow_redirects=False, trust_env=not is_loopback(host_of(provider.base_url)))
    except Exception as error:  # Its kind varies with the setting, and its text may quote a proxy's password.
        cause = "a SOCKS proxy needs the socksio package" if isinstance(error, ImportError) else type(error).__name__
        return Failure(CallResult.UNREACHABLE, f"the environment's proxy or certificate settings are unusable: {cause}")
