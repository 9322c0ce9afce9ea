"""The standard streams, whatever state the caller left them in."""

import codecs
import io
import os
import sys

_IN_ASCII = "forven-tui-ascii"
_STAND_INS = {"→": ">", "“": '"', "”": '"', "…": "..."}


def prepare_streams() -> None:
    """Output to a closed stream is dropped, and what a stream's encoding lacks gets a stand-in."""
    if sys.stdin is None:
        # Write-only, so that `-` is refused and not taken for empty text.
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
    codecs.register_error(_IN_ASCII, _stand_in)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors=_IN_ASCII)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(_STAND_INS.get(each, "?") for each in error.object[error.start : error.end]), error.end
