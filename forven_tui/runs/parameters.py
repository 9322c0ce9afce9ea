"""A run's parameters in one spelling: from JSON, from a Python dict as printed, or from `fast=10,slow=20`."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from forven_tui.runs.records import ParamValue, cut_label

MOST_PARAMETERS = 200

_WORDS: dict[str, ParamValue] = {"true": True, "false": False, "none": None, "null": None}
_NUMPY_SCALAR = re.compile(r"(?:np|numpy)\.\w+\((.*)\)")
_PAIR = re.compile(r"""\s*["']?([^"'=:]+?)["']?\s*[=:](.*)""", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_LONGEST_TEXT = 20_000


def read_parameters(value: Any) -> dict[str, ParamValue]:
    """Sorted by name. Text with no names in it is kept whole. Raises ValueError with why."""
    if isinstance(value, str):
        value = _from_text(value)
    if not isinstance(value, Mapping):
        value = {"params": value}
    if len(value) > MOST_PARAMETERS:
        raise ValueError(f"has more than {MOST_PARAMETERS} parameters")
    named = {_short(str(name)): parameter_value(each) for name, each in value.items()}
    return {name: named[name] for name in sorted(named) if name}


def parameter_value(value: Any) -> ParamValue:
    """One spelling for each value, so that 10, 10.0 and "10" are the same setting."""
    if isinstance(value, str):
        text = _short(value)
        if numpy := _NUMPY_SCALAR.fullmatch(text):
            text = numpy[1]
        text = text.strip("\"'")
        if not _NUMBER.fullmatch(text):
            return _WORDS.get(text.lower(), text)
        value = float(text)
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        # Twelve digits drop the noise of a range such as 0.1 + 0.2.
        return int(value) if value.is_integer() and abs(value) < 1e15 else float(f"{value:.12g}")
    if isinstance(value, int):
        return value if abs(value) < 1e15 else parameter_value(str(value))
    if isinstance(value, Mapping):
        value = {str(name): parameter_value(each) for name, each in value.items()}
    return None if value is None else _short(json.dumps(value, sort_keys=True, default=str))


def _short(text: str) -> str:
    return cut_label(text) or ""


def _from_text(text: str) -> Any:
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"is longer than {_LONGEST_TEXT:,} characters")
    text = text.strip()
    if text.startswith("{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            text = text.removeprefix("{").removesuffix("}")
    pairs = [_PAIR.fullmatch(part) for part in _top_level_parts(text) if part.strip()]
    return {pair[1]: pair[2] for pair in pairs if pair} if all(pairs) else text


def _top_level_parts(text: str) -> Iterator[str]:
    """Split at commas and semicolons outside brackets, and at spaces before a `name=`."""
    depth = start = 0
    for found in re.finditer(r"[(\[{)\]},;]| (?=\w{1,60}=)", text):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if not depth and found[0] in ",; ":
            yield text[start : found.start()]
            start = found.end()
    yield text[start:]
