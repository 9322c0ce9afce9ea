"""Changes values in a YAML header by ruamel.yaml's round trip, which keeps comments, order and other keys."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, PlainScalarString, SingleQuotedScalarString

from forven_tui.core.errors import InvalidInputError

#: From the keys that lead to a value, to the value. None removes it.
Changes = Mapping[tuple[str, ...], str | int | None]

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 ,.;()/%'+=<>_-]*(?<! )")
_TYPED_WORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))


class _TextResolver(VersionedResolver):
    """Takes no value for a number, a date or a flag, so that each is written back as it was spelled."""

    def add_version_implicit_resolver(self, version: Any, tag: Any, regexp: Any, first: Any) -> None:
        if tag.endswith(":null"):
            super().add_version_implicit_resolver(version, tag, regexp, first)


def edit_header(text: str, changes: Changes) -> str:
    yaml, written = YAML(), io.StringIO()
    yaml.Resolver, yaml.preserve_quotes, yaml.width = _TextResolver, True, 1 << 30
    yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        with warnings.catch_warnings(action="ignore"):
            root = yaml.load(text) or CommentedMap()
        for path, value in changes.items():
            _change(root, path, value)
        yaml.dump(root, written)
        edited = written.getvalue()
        # ruamel.yaml drops a comment with the key above it, and those inside brackets.
        lost = _comments(text) - _comments(edited)
    except (YAMLError, RecursionError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise InvalidInputError("its header is too unusual to rewrite; simplify it") from error
    return edited + "".join(f"{comment}\n" for comment in lost.elements())


def _comments(text: str) -> Counter[str]:
    """A comment is what lies between two tokens."""
    if "#" not in text:
        return Counter()
    start, between = 0, []
    for token in YAML(typ="base", pure=True).scan(text):
        between.append(text[start : token.start_mark.index])
        start = token.end_mark.index
    return Counter(comment.rstrip() for gap in between for comment in re.findall("#.*", gap))


def _change(mapping: CommentedMap, path: tuple[str, ...], value: str | int | None) -> None:
    key, *inner = path
    mapping.fa.set_block_style()
    if inner:
        if not mapping.get(key):
            mapping[key] = CommentedMap()
        _change(mapping[key], tuple(inner), value)
    elif value is None:
        mapping.pop(key, None)
    else:
        mapping[_scalar(key)] = _scalar(value)


def _scalar(value: str | int) -> Any:
    """Quoted wherever Forven's YAML 1.1 would take text for something else."""
    if isinstance(value, int) or (_PLAIN.fullmatch(value) and value.lower() not in _TYPED_WORDS):
        return PlainScalarString(str(value))
    return SingleQuotedScalarString(value) if value.isprintable() else DoubleQuotedScalarString(value)
