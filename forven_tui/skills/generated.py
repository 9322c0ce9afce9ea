"""A quick reader for a SKILL.md exactly as Forven or we write it. It declines anything else.

Nearly every file is of this kind, and parsing their YAML was most of the time that indexing took.
A property test holds it to the results of the full reader.
"""

import re

from forven_tui.skills.body import generated_lists
from forven_tui.skills.rules import DEFAULT_TYPE, Skill

_FILE = re.compile(
    r"---\nname: [a-z0-9-]+\ndescription: (.+(?:\n  \S.*)*)\nversion: (\d{1,9})\nmetadata:\n  forven:\n"
    r"((?:    [a-z_]{1,99}: .+\n(?:      \S.*\n)*)+)---\n",
    re.ASCII,
)
_ENTRY = re.compile(r"    ([a-z_]+): (.+(?:\n      \S.*)*)\n")
_SINGLE_QUOTED = re.compile(r"'((?:[^']|'')*+)'")
_DOUBLE_QUOTED = re.compile(r'"((?:[^"\\]++|\\(?:["\\ \n]|x[0-9A-F]{2}|u[0-9A-CEF][0-9A-F]{3}))*+)"')
_ESCAPE_OR_FOLD = re.compile(r"\\\n +|\\[xu]((?<=x)..|....)|\\(.)| *\n +")
_FOLD = re.compile(r" *\n +")
_NOT_PLAIN = re.compile(r":(?:\s|$)|\s#|\s$")
_CONFIDENCE = re.compile(r"0(?:\.[0-9]+)?|1(?:\.0+)?")


def read_generated(name: str, text: str) -> Skill | None:
    """Forven reads whatever this accepts just as we do."""
    file = _FILE.match(text)
    if file is None or file.end() > 4000 or not file[0].replace("\n", " ").isprintable():
        return None
    lists = generated_lists(text[file.end() :])
    entries = _ENTRY.findall(file[3])
    values = {key: value for key, stated in entries if (value := _scalar(stated)) is not None}
    description = _scalar(file[1])
    if lists is None or description is None or len(values) != len(entries):
        return None
    confidence, samples = values.pop("confidence", ""), values.pop("sample_size", "")
    if not (_CONFIDENCE.fullmatch(confidence) and samples.isascii() and samples.isdigit() and len(samples) < 10):
        return None
    if "last_validated" in values and "\n    last_validated: '" not in file[0]:
        return None
    return Skill(
        name,
        description.strip(),
        values.pop("type", "") or DEFAULT_TYPE,
        values.pop("regime", None) or None,
        float(confidence),
        int(samples),
        int(file[2]),
        values.pop("last_validated", None) or None,
        values.pop("change_summary", ""),
        *lists,
        values,
    )


def _scalar(stated: str) -> str | None:
    if stated[0] == "'":
        quoted = _SINGLE_QUOTED.fullmatch(stated)
        return _folded(quoted[1]).replace("''", "'") if quoted else None
    if stated[0] == '"':
        quoted = _DOUBLE_QUOTED.fullmatch(stated)
        return _ESCAPE_OR_FOLD.sub(_unescaped, quoted[1]) if quoted else None
    if not stated[0].isalnum() or _NOT_PLAIN.search(stated) or stated.lower() == "null":
        return None
    return _folded(stated)


def _folded(text: str) -> str:
    return _FOLD.sub(" ", text) if "\n" in text else text


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else match[2] or ("" if match[0][0] == "\\" else " ")
