"""Bytes to text, in whichever encoding an editor, a shell or a spreadsheet chose."""

import re

from forven_tui.core.decoding import marked_encoding

SNIFF_BYTES = 4096

_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])
_OPENING_FENCE = re.compile(r"\s*```[\w-]*[ \t]*(?:\r\n?|\n)")


def is_binary(head: bytes) -> bool:
    """Judge by a file's first bytes. A stray NUL or colour code still leaves it text."""
    head = head[:SNIFF_BYTES]
    if _encoding(head) != "utf-8":
        return False
    return (len(head) - len(head.translate(None, _CONTROL_BYTES))) * 25 > len(head) + 25


def decode(data: bytes) -> tuple[str, bool]:
    """The text, without a code fence around it, and whether its encoding had to be guessed."""
    encoding = _encoding(data[:SNIFF_BYTES])
    guessed = False
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252" if encoding == "utf-8" else encoding, errors="replace")
        guessed = encoding == "utf-8"
    text = text.lstrip("\ufeff")
    if fence := _OPENING_FENCE.match(text):
        text = text[fence.end() :].rstrip().removesuffix("```")
    return text, guessed


def _encoding(head: bytes) -> str:
    if marked := marked_encoding(head):
        return marked
    if b"\0" in head:
        # UTF-16 without a mark: in mostly Latin text, every other byte is zero.
        even, odd, most = head[0::2].count(0), head[1::2].count(0), len(head) * 0.35
        if odd > most and even * 10 < odd:
            return "utf-16-le"
        if even > most and odd * 10 < even:
            return "utf-16-be"
    return "utf-8"
