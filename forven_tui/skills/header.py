"""Reads a SKILL.md's YAML header with libyaml. Every value is text until we convert it, so `010` never becomes 8."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

import yaml
from yaml import MappingNode, Node, ScalarNode

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import storable

#: What a skill keeps under `metadata.forven`, or directly under `metadata` in the older layout.
FIGURE_KEYS = ("type", "regime", "confidence", "sample_size", "last_validated", "change_summary")

#: libyaml recurses on the C stack, so a header long enough to nest dangerously goes to the Python parser.
_LONGEST_FOR_LIBYAML = 4000
_LibyamlLoader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_UNQUOTED_DESCRIPTION = re.compile(r"^description:[ \t]+([^\s\"|>].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)

Entries = dict[str, Node]


@dataclass(slots=True)
class Header:
    #: Valid YAML: what the file has, or that mended.
    text: str
    #: The flaw that was mended.
    repaired: str | None
    top: Entries
    #: The keys that lead from the root to the figures.
    figures_path: tuple[str, ...]
    figures: Entries


def read_header(text: str) -> Header:
    text, repaired, root = _compose_or_repair(text)
    if not isinstance(root, MappingNode):
        raise InvalidInputError("the header is not a list of 'key: value' lines")
    top = _entries(root)
    metadata = _section(top, "metadata")
    if "forven" not in metadata and not metadata.keys().isdisjoint(FIGURE_KEYS):
        return Header(text, repaired, top, ("metadata",), metadata)
    return Header(text, repaired, top, ("metadata", "forven"), _section(metadata, "forven"))


def is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in _NULLS


def text_of(entries: Entries, key: str) -> str | None:
    """None where the key is missing or null."""
    node = entries.get(key)
    if node is None or is_null(node):
        return None
    if not isinstance(node, ScalarNode):
        raise InvalidInputError(f"{key} is a list or a mapping, not a single value (quote it if it is text)")
    return storable(node.value)


def _compose_or_repair(text: str) -> tuple[str, str | None, Node | None]:
    try:
        return text, None, _compose(text)
    except yaml.YAMLError as error:
        spaced = text.replace("\t", "  ")
        requoted = _UNQUOTED_DESCRIPTION.sub(_with_quotes, spaced, count=1)
        for mended, flaw in ((spaced, "the header has tabs"), (requoted, "the description needs quotes")):
            if mended != text:
                with suppress(yaml.YAMLError):
                    return mended, flaw, _compose(mended)
        raise InvalidInputError(f"the header is not valid YAML ({_cause(error)})") from error


def _compose(text: str) -> Node | None:
    # libyaml takes tabs that the Python parser, which Forven uses, refuses.
    in_python = len(text) > _LONGEST_FOR_LIBYAML or "\t" in text
    loader = yaml.BaseLoader if in_python else _LibyamlLoader
    try:
        node: Node | None = yaml.compose(text, loader)
    except (RecursionError, ValueError, OverflowError) as error:
        raise InvalidInputError("the header is nested too deeply or holds an impossible character") from error
    return node


def _with_quotes(match: re.Match[str]) -> str:
    return f"description: {json.dumps(' '.join(match[1].split()), ensure_ascii=False)}"


def _cause(error: yaml.YAMLError) -> str:
    mark = getattr(error, "problem_mark", None)
    words = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be parsed")
    # The file's lines count from 1, and the opening fence is the first.
    return f"line {mark.line + 2}: {words}" if mark else str(words)


def _entries(mapping: MappingNode) -> Entries:
    entries: Entries = {}
    for key, value in mapping.value:
        if isinstance(key, ScalarNode):
            earlier = entries.setdefault(key.value, value)
            if earlier is not value:
                raise InvalidInputError(f"{storable(key.value)} is given twice in the header; keep one")
    return entries


def _section(entries: Entries, key: str) -> Entries:
    node = entries.get(key)
    if node is None or is_null(node):
        return {}
    if not isinstance(node, MappingNode):
        raise InvalidInputError(f"{key} must hold indented 'key: value' lines")
    return _entries(node)
