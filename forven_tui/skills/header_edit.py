"""Changing values in a YAML header and nothing else: comments, order and other keys stay as they are."""

import re
from collections.abc import Mapping

import yaml
from yaml import MappingNode, Node, ScalarNode

from forven_tui.core.errors import InvalidInputError
from forven_tui.skills.header import quoted, read_header

#: From the keys that lead to a value, to its YAML text. None removes it.
Changes = Mapping[tuple[str, ...], str | None]

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 ,.;()/%'+=<>_-]*(?<! )")
_TYPED_WORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.MULTILINE)


def scalar(text: str) -> str:
    """Quoted only where YAML would take it for something else."""
    return text if _PLAIN.fullmatch(text) and text.lower() not in _TYPED_WORDS else quoted(text)


def edit_header(text: str, changes: Changes) -> str:
    header = read_header(text, exact_marks=True)
    text, root = header.text, header.root
    if not _is_plain_layout(root, text):
        text = _in_plain_layout(root, text)
        root = read_header(text, exact_marks=True).root
    edits = _edits(root, text, changes)
    # From the end, so that offsets hold; of two at one place, the deeper was listed first and must end up first.
    for _, (start, end, replacement) in sorted(enumerate(edits), key=lambda each: (each[1][0], each[0]), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def block(changes: Changes, indent: int = 0) -> str:
    """New lines for values that have none yet."""
    lines = ""
    for key in dict.fromkeys(path[0] for path, value in changes.items() if value is not None):
        value = f" {changes[key,]}\n" if (key,) in changes else "\n" + block(_under(key, changes), indent + 2)
        lines += f"{' ' * indent}{scalar(key)}:{value}"
    return lines


def _edits(mapping: MappingNode, text: str, changes: Changes) -> list[tuple[int, int, str]]:
    edits: list[tuple[int, int, str]] = []
    indent = mapping.start_mark.column
    for key, value in mapping.value:
        name, start, end = key.value, key.start_mark.index, _end(value, text)
        if not isinstance(name, str):
            continue
        if (name,) in changes:
            if changes[name,] is None:
                edits.append((start - indent, _line_end(text, end), ""))
            else:
                edits.append((start, end, f"{scalar(name)}: {changes[name,]}"))
        elif (inner := _under(name, changes)) and isinstance(value, MappingNode) and value.value:
            edits += _edits(value, text, inner)
        elif inner:
            edits.append((start, end, f"{scalar(name)}:\n{block(inner, indent + 2)}".rstrip("\n")))
    present = [key.value for key, _ in mapping.value]
    if added := block({path: value for path, value in changes.items() if path[0] not in present}, indent):
        end = _line_end(text, _end(mapping, text))
        edits.append((end, end, added))
    return edits


def _under(key: str, changes: Changes) -> Changes:
    return {path[1:]: value for path, value in changes.items() if path[0] == key and len(path) > 1}


def _end(node: Node, text: str) -> int:
    """Where a node's own text ends. Its mark can lie past blank lines and comments that follow."""
    while not isinstance(node, ScalarNode) and node.value and not getattr(node, "flow_style", False):
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip(" \n"))


def _line_end(text: str, index: int) -> int:
    return text.index("\n", index) + 1


def _is_plain_layout(root: MappingNode, text: str) -> bool:
    """One key to a line down to the figures, and no anchors: then a value can be replaced where it stands."""
    if any(isinstance(token, yaml.AnchorToken) for token in yaml.scan(text, yaml.BaseLoader)):
        return False
    for mapping in _spine(root):
        if mapping.flow_style and (mapping.value or mapping is root):
            return False
        if any(
            text[key.start_mark.index - key.start_mark.column : key.start_mark.index].strip()
            for key, _ in mapping.value
        ):
            return False
    return True


def _spine(root: MappingNode) -> list[MappingNode]:
    spine = [root]
    for name in ("metadata", "forven"):
        spine += [value for key, value in spine[-1].value if key.value == name and isinstance(value, MappingNode)]
    return spine


def _in_plain_layout(root: MappingNode, text: str) -> str:
    """The same keys and values with aliases spelled out, and the comments gathered below them."""
    between = text
    for token in yaml.scan(text, yaml.BaseLoader):
        if isinstance(token, yaml.ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            between = between[:start] + "_" * (end - start) + between[end:]
    comments = "".join(f"{comment}\n" for comment in _COMMENT.findall(between))
    try:
        written: str = yaml.serialize(_copied(root, [len(text) * 10]), Dumper=yaml.BaseDumper, allow_unicode=True)
    except RecursionError as error:
        raise InvalidInputError("the header's YAML aliases cannot be spelled out; remove them") from error
    return written + comments


def _copied(node: Node, budget: list[int]) -> Node:
    budget[0] -= 1
    if budget[0] < 0:
        raise RecursionError
    if isinstance(node, ScalarNode):
        return ScalarNode(node.tag, node.value, style=node.style)
    if isinstance(node, MappingNode):
        pairs = [(_copied(key, budget), _copied(value, budget)) for key, value in node.value]
        return MappingNode(node.tag, pairs, flow_style=False)
    return yaml.SequenceNode(node.tag, [_copied(item, budget) for item in node.value], flow_style=False)
