"""Keys, live changes, memory and rest, in a dashboard that is open."""

import time
import zlib
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.big_lab import BEST
from benchmarks.dashboard.probe import (
    Reply,
    cpu_seconds,
    drop_from_cache,
    listen,
    megabytes,
    press,
    read_into_cache,
    seconds_until,
    settle,
)
from benchmarks.dashboard.programs import Program
from benchmarks.dashboard.starting import ms
from benchmarks.report import Report
from tests.terminal import DOWN, ENTER, ESCAPE, Terminal

_KEYS = 60
_REPEATS_A_SECOND = 40
_IDLE_SECONDS = 40
_PANES = "2345678901"


class KeyCost(NamedTuple):
    kilobytes: float
    compressed_kilobytes: float
    cpu: float


def key_costs(*terminals: Terminal) -> list[KeyCost]:
    """Key by key in turns, so that a slow spell of the machine costs all alike.

    Each key gets time to bring its detail, and the cursor travels far enough to scroll.
    """
    chunks: list[list[bytes]] = [[] for _ in terminals]
    cpus = [0.0] * len(terminals)
    for _ in range(_KEYS):
        for index, terminal in enumerate(terminals):
            before = cpu_seconds(terminal)
            chunks[index] += press(terminal, DOWN, quiet=0.2).chunks
            cpus[index] += cpu_seconds(terminal) - before
    return [
        KeyCost(sum(map(len, each)) / _KEYS / 1000, _compressed_size(each) / _KEYS / 1000, cpu / _KEYS)
        for each, cpu in zip(chunks, cpus, strict=True)
    ]


def _compressed_size(chunks: list[bytes]) -> int:
    """As `ssh -C` sends them: one zlib stream, flushed after each packet."""
    stream = zlib.compressobj(6)
    return sum(len(stream.compress(chunk) + stream.flush(zlib.Z_PARTIAL_FLUSH)) for chunk in chunks)


def open_and_settle(program: Program) -> Terminal:
    terminal = program.start()
    terminal.wait_for(program.ready)
    settle(terminal, 4)
    return terminal


def at_rest(report: Report, mode: str, terminal: Terminal) -> None:
    cpu = cpu_seconds(terminal)
    ages, others = listen(terminal, _IDLE_SECONDS)
    report.at_most(f"{mode}: idle, written in {_IDLE_SECONDS} s", others, 0, " bytes", f"and {ages} for ages")
    report.at_most(f"{mode}: idle, share of a core", (cpu_seconds(terminal) - cpu) / _IDLE_SECONDS * 100, 2, "%")


def in_use(report: Report, mode: str, program: Program, home: Path, stock: Program) -> None:
    with open_and_settle(program._replace(ready="● live")) as terminal:
        at_rest(report, mode, terminal)
        _answers(report, f"{mode}: overview, to another panel", [press(terminal, "l") for _ in range(10)])
        moves = [press(terminal, key, 0.2) for key in "jjjjkkkk" * 3]
        _answers(report, f"{mode}: overview, cursor key", moves)
        written = sum(len(chunk) for each in moves for chunk in each.chunks) / len(moves) / 1000
        report.at_most(f"{mode}: overview, cursor key, written", written, 8, " kB")
        _answers(report, f"{mode}: from the overview to Skills", [press(terminal, "1", 1)])
        for database in home.glob("*.db"):
            read_into_cache(database)
        saves = _saves(terminal, home / "quant-skills" / BEST / "SKILL.md")
        report.at_most(
            f"{mode}: saved SKILL.md to screen", median(saves) * 1000, 300, " ms", f"slowest {ms(max(saves))}"
        )
        with open_and_settle(stock) as other:
            _cursor_keys(report, mode, terminal, other, home)
        report.at_most(f"{mode}: held key, from release to still", _after_held_key(terminal) * 1000, 100, " ms")
        _answers(report, f"{mode}: pane switch, first visit", [press(terminal, key) for key in _PANES])
        _answers(report, f"{mode}: pane switch, again", [press(terminal, key) for key in _PANES])
        lists = {"skills": ("1", "rsi"), "outcomes": ("3", "macd-0999")}
        for name, (key, text) in (lists | ({"runs": ("8", "v9999")} if mode == "standalone" else {})).items():
            press(terminal, key)
            _answers(report, f"{mode}: {name}, jump to the end", [press(terminal, each) for each in "GgGg"])
            _answers(report, f"{mode}: {name}, sort", [press(terminal, each, 1.5) for each in "sssSS"])
            typed = [press(terminal, each, 0.15) for each in f"/{text[:-1]}"]
            _answers(report, f"{mode}: {name}, filter", [*typed, press(terminal, text[-1], 3)])
            press(terminal, ENTER)
            press(terminal, ESCAPE, 1)
        own, children = megabytes(terminal)
        report.at_most(f"{mode}: memory after all of that", own + children, 90, " MB", f"children {children:.1f}")
        if mode == "standalone":
            press(terminal, "9", 1)
            _answers(report, f"{mode}: Review's charts, one by one", [press(terminal, "l", 2) for _ in range(6)])
            report.add(f"{mode}: memory after those too", f"{sum(megabytes(terminal)):.1f} MB")


def _cursor_keys(report: Report, mode: str, terminal: Terminal, other: Terminal, home: Path) -> None:
    """With the databases in the system's cache, and then out of it, as they stay for all that follows."""
    cost, stock = key_costs(terminal, other)
    report.at_most(f"{mode}: cursor key, written", cost.kilobytes, 8, " kB", f"stock widgets {stock.kilobytes:.1f}")
    detail = f"stock widgets {stock.compressed_kilobytes:.1f}"
    report.at_most(f"{mode}: cursor key, through zlib", cost.compressed_kilobytes, 1.5, " kB", detail)
    detail = f"{cost.cpu * 1000:.1f} ms against {ms(stock.cpu)}"
    report.at_most(f"{mode}: cursor key, CPU / stock widgets", cost.cpu / stock.cpu, 0.2, detail=detail)
    for database in home.glob("*.db"):
        drop_from_cache(database)
    cost, stock = key_costs(terminal, other)
    report.add(f"{mode}: the same from the disk", f"{cost.cpu / stock.cpu:.3f}x ({cost.cpu * 1000:.1f} ms)")


def _answers(report: Report, what: str, replies: list[Reply]) -> None:
    detail = f"slowest of {len(replies)}; filled in by {ms(max(each.last for each in replies))}"
    report.at_most(what, max(each.first for each in replies) * 1000, 100, " ms", detail)


def _after_held_key(terminal: Terminal) -> float:
    for _ in range(5 * _REPEATS_A_SECOND):
        terminal.send(DOWN)
        end = time.perf_counter() + 1 / _REPEATS_A_SECOND
        while (left := end - time.perf_counter()) > 0:
            terminal.read(left, draw=False)
    return press(terminal, DOWN).last


def _saves(terminal: Terminal, path: Path) -> list[float]:
    original, times = path.read_text(), []
    try:
        for number in range(10):
            mark, saved = f"Edit{number}", time.perf_counter()
            path.write_text(original.replace("description: ", f"description: {mark} "))
            times.append(seconds_until(terminal, lambda text: mark in text, saved))  # noqa: B023
            settle(terminal, 0.5)
    finally:
        path.write_text(original)
    settle(terminal, 1.5)
    return times
