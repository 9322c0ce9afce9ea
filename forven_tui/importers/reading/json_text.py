"""JSON as it arrives: one value or one to a line, with NaN, comments or trailing commas."""

import json
import re
from typing import Any

from forven_tui.importers.errors import UnreadableError

_COMMENT = r"//[^\n\r]*+|/\*.*?(?:\*/|\Z)"
_OPENING = re.compile(rf"""(?:\s|{_COMMENT})*+(?:\{{\s*+(?:["'}}/]|\Z)|\[\s*+(?:[\[{{\]"/]|\Z))""", re.DOTALL)
_STRING = r'("(?:[^"\\]++|\\.)*+"?)'
_COMMENTS = re.compile(rf"{_STRING}|{_COMMENT}", re.DOTALL)
_LAST_COMMAS = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,\0]*")
_DECODER = json.JSONDecoder(strict=False)


def looks_like_json(text: str) -> bool:
    """True of an object or array of records, and not of a log line or a `[section]`."""
    return _OPENING.match(text[:4096]) is not None


def parse_json(text: str) -> Any:
    """The text's value. Several values in a row, as in JSON Lines, give a list."""
    try:
        try:
            return _values(text)
        except json.JSONDecodeError as error:
            if text[error.pos : error.pos + 1] not in ("/", "]", "}", ","):
                raise
            return _values(_LAST_COMMAS.sub(_keep_strings, _COMMENTS.sub(_keep_strings, text)))
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            raise UnreadableError("The JSON ends too soon. Was the file cut off?") from None
        raise UnreadableError(f"Line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise UnreadableError("The JSON is nested too deeply (hundreds of levels).") from None
    except ValueError:
        raise UnreadableError("The JSON holds a number with thousands of digits.") from None


def _values(text: str) -> Any:
    values: list[Any] = []
    position = 0
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        value, position = _DECODER.raw_decode(text, gap.end())
        values.append(value)
    if len(values) == 1:
        return values[0]
    # A script that appends an array of records at each run leaves several in a row.
    return [record for value in values for record in (value if _holds_records(value) else [value])]


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _keep_strings(match: re.Match[str]) -> str:
    return match[1] or "\n" * match[0].count("\n")
