"""Bytes to text, in whichever encoding an editor, a shell or a spreadsheet chose."""

import math
from typing import NamedTuple

#: Given every encoding that it knows, charset-normalizer misreads short Windows-1252 files.
_USUAL = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", "cp1252"]


class Decoded(NamedTuple):
    text: str
    #: Python's name for it, such as `utf_8` or `cp1252`.
    encoding: str

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf_")


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Raises `ValueError` where the bytes are not text."""
    from charset_normalizer import from_bytes

    matches = from_bytes(content, threshold=math.inf, cp_isolation=[encoding] if encoding else _USUAL)
    # Its own ranking is for prose, and takes "€5" in UTF-8 for Windows-1252.
    best = max(matches, key=lambda each: (each.bom, _ascii_share(str(each)), each.encoding == "utf_8"), default=None)
    if best is None or not (best.bom or best.encoding in ("utf_8", "cp1252", encoding) or _ascii_share(str(best))):
        raise ValueError("it is not text in Unicode or Windows-1252; save it as UTF-8")
    return Decoded(str(best), best.encoding)


def decode_text(content: bytes) -> str:
    """The text with `\\n` line ends. Raises `ValueError` where the bytes are not text."""
    return with_plain_line_ends(decode(content).text)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _ascii_share(text: str) -> float:
    head = text[:4096]
    return len(head.encode("ascii", "ignore").translate(None, bytes(range(9)))) / (len(head) or 1)
