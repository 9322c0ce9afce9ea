"""First paint, the first open ever, and commands."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median

import yaml

from benchmarks.big_lab import SKILLS
from benchmarks.dashboard.probe import seconds_until
from benchmarks.dashboard.programs import Program, Programs
from benchmarks.report import Report


def first_paints(programs: Mapping[str, Program], rounds: int) -> dict[str, float]:
    """Median seconds. The programs take turns, after one round that warms the caches."""
    times: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(rounds + 1):
        for name, program in programs.items():
            times[name].append(_first_paint(program))
    return {name: median(each[1:]) for name, each in times.items()}


def full_parse_seconds(home: Path) -> float:
    """What Forven does for each request."""
    start = time.perf_counter()
    for path in (home / "quant-skills").glob("*/SKILL.md"):
        yaml.safe_load(path.read_text().split("---\n")[1])
    return time.perf_counter() - start


def first_open(report: Report, mode: str, programs: Programs, home: Path, rounds: int) -> None:
    rows, done, bare, parse = [], [], [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            unseen = home
            if mode == "standalone":
                unseen = Path(scratch, "home")
                shutil.copytree(home / "quant-skills", unseen / "quant-skills")
                os.sync()
            with programs.ours(unseen, "", Path(scratch, "user")).start() as terminal:
                rows.append(seconds_until(terminal, _has_rows_and_progress, terminal.started))
                done.append(seconds_until(terminal, lambda text: "Reading skills" not in text, terminal.started))
        bare.append(_first_paint(programs.bare))
        parse.append(full_parse_seconds(home))
    report.add(
        f"{mode}: first open, rows and progress", f"{median(rows) / median(bare):.2f}x bare ({ms(median(rows))})"
    )
    faster = median(parse) / median(done)
    report.add(f"{mode}: first open, fully indexed", f"{ms(median(done))}, {faster:.1f}x faster than the parse")


def listing(report: Report, mode: str, program: Program, home: Path, rounds: int) -> None:
    times, parses = [], []
    for _ in range(rounds):
        parses.append(full_parse_seconds(home))
        start = time.perf_counter()
        command = [*program.command, "skills", "list", "--json"]
        printed = subprocess.run(command, env=os.environ | program.environment, capture_output=True, check=True).stdout
        times.append(time.perf_counter() - start)
        assert printed.count(b'"confidence"') >= SKILLS
    report.at_least(f"{mode}: parse / skills list --json", median(parses) / median(times), 10, detail=ms(median(times)))


def risk_check(report: Report, mode: str, program: Program, python: Path, rounds: int) -> None:
    """In turns with an interpreter that does nothing."""
    commands = ([*program.command, "risk", "check", "--side", "short"], [python, "-c", "pass"])
    ours, bare = [], []
    for _ in range(rounds):
        for command, times in zip(commands, (ours, bare), strict=True):
            start = time.perf_counter()
            done = subprocess.run(command, env=os.environ | program.environment, capture_output=True, check=False)
            times.append(time.perf_counter() - start)
            assert not done.stderr, done.stderr
    detail = f"{ms(median(ours))} against {ms(median(bare))}"
    report.at_most(f"{mode}: risk check / bare interpreter", median(ours) / median(bare), 8, detail=detail)


def run(program: Program, *words: str) -> None:
    subprocess.run([*program.command, *words], env=os.environ | program.environment, capture_output=True, check=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


def _first_paint(program: Program) -> float:
    with program.start() as terminal:
        return seconds_until(terminal, lambda text: program.ready in text, terminal.started)


def _has_rows_and_progress(text: str) -> bool:
    return "Reading skills" in text and "combo-adx-" in text
