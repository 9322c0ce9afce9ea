"""`references/evidence.json`: the backtests behind a skill."""

import json
from collections.abc import Sequence
from pathlib import Path

from forven_tui.core.decoding import decode_text
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.values import dump_json
from forven_tui.skills.folders import EVIDENCE_FILE, read_up_to, sight
from forven_tui.skills.rules import Evidence

MAX_EVIDENCE_BYTES = 50_000_000


def read_evidence(content: bytes | None) -> list[Evidence]:
    if content is None or not content.strip():
        return []
    if len(content) > MAX_EVIDENCE_BYTES:
        raise InvalidInputError(f"evidence.json is over the limit of {MAX_EVIDENCE_BYTES:,} bytes")
    try:
        entries = json.loads(decode_text(content))
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"evidence.json is not valid JSON ({error})") from error
    if entries is None:
        raise InvalidInputError("evidence.json holds only null, which also makes Forven fail to list any skill")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InvalidInputError("evidence.json is not a list of objects")
    return entries


def load_evidence(folder: Path) -> list[Evidence]:
    if (found := sight(f"{folder}/{EVIDENCE_FILE}")) is None:
        return []
    try:
        return read_evidence(read_up_to(found.path, MAX_EVIDENCE_BYTES))
    except OSError as error:
        raise InvalidInputError(f"evidence.json cannot be read: {error.strerror}") from error


def write_evidence(entries: Sequence[Evidence]) -> bytes:
    """One entry to a line, which keeps a long file small and its changes easy to see."""
    return ("[\n" + ",\n".join(f"  {dump_json(entry)}" for entry in entries) + "\n]\n" if entries else "[]\n").encode()
