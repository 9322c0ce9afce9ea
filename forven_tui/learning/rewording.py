"""Refreshing the lines that learning wrote without touching those that a person did."""

from collections.abc import Mapping, Sequence


def reworded(current: str, last_written: str | None, fresh: str) -> str:
    return fresh if current.strip() in ("", last_written) else current


def relisted(
    current: Sequence[str], last_written: Mapping[str, str], fresh: Mapping[str, str]
) -> tuple[tuple[str, ...], dict[str, str]]:
    """The new list, and what to remember as written, by topic.

    A line of ours that was reworded or deleted is the person's from then on: its topic is
    remembered as "" and never written again.
    """
    taken = {topic: "" for topic, line in last_written.items() if line not in current or not line}
    topic_of = {line: topic for topic, line in last_written.items() if topic not in taken}
    lines = [fresh.get(topic_of[line], "") if line in topic_of else line for line in current]
    lines += [line for topic, line in fresh.items() if topic not in last_written and line not in lines]
    return tuple(filter(None, lines)), {**fresh, **taken}
