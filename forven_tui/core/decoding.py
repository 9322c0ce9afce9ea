"""Text files as editors save them."""

import codecs

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def marked_encoding(content: bytes) -> str | None:
    """The encoding that its byte-order mark names, if it has one."""
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    return None


def encoding_of(content: bytes) -> str:
    """By its byte-order mark or its zero bytes; else UTF-8 if it is that, else what Windows editors write."""
    if marked := marked_encoding(content):
        return marked
    if content[:4].count(0) == 2:
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    if content.isascii():
        return "utf-8"
    try:
        content.decode()
    except UnicodeDecodeError as error:
        # A file cut off inside its last character is still UTF-8.
        return "utf-8" if error.reason == "unexpected end of data" else "cp1252"
    return "utf-8"


def decode_text(content: bytes) -> str:
    """The text with `\\n` line ends. Raises `ValueError` where the bytes are not text."""
    try:
        text = content.decode(encoding_of(content))
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not text in any encoding tried; save the file as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
