"""Providers' keys: read from the environment when needed, and kept out of every text."""

import os
import re

from forven_tui.core.addresses import without_key
from forven_tui.llm.settings import Provider


class Key:
    """A key that does not show in a traceback's local variables."""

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
