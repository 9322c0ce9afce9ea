"""Usage: python -m benchmarks.dashboard [--folder DIR] [--rounds N] [--only PART]..."""

import sys
import tempfile
from pathlib import Path

import click

from benchmarks import big_lab
from benchmarks.dashboard import starting, using
from benchmarks.dashboard.probe import megabytes
from benchmarks.dashboard.programs import Program, Programs
from benchmarks.report import Report
from tests.forven.fake_forven import FakeForven

_PARTS = ("paint", "first-open", "list", "risk", "sample", "use")
_MODES = ("standalone", "attached")


@click.command()
@click.option("--folder", type=click.Path(path_type=Path), help="Keeps the labs and programs for the next run (2 GB).")
@click.option("--rounds", default=9, help="How often each start is timed.")
@click.option("--only", type=click.Choice(_PARTS), multiple=True, help="Measure only this part.")
def main(folder: Path | None, rounds: int, only: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory(prefix="forven-benchmark-") as scratch:
        report = Report("The dashboard at 120x40")
        _measure(report, (folder or Path(scratch)).absolute(), rounds, only or _PARTS)
        sys.exit(report.finish())


def _measure(report: Report, folder: Path, rounds: int, parts: tuple[str, ...]) -> None:
    big_lab.build(folder)
    programs = Programs(folder / "programs")
    ours = {mode: programs.ours(folder / mode, big_lab.BEST) for mode in _MODES}
    for program in ours.values():
        starting.run(program, "skills", "list")
    sample = programs.ours(folder / "sample", "indicator-")
    if not (folder / "sample").exists():
        starting.run(sample, "init", "--sample")
    if "paint" in parts:
        _paints(report, programs, ours | {"sample lab": sample}, rounds)
    if "first-open" in parts:
        for mode in _MODES:
            starting.first_open(report, mode, programs, folder / mode, 5)
    if "list" in parts:
        for mode in _MODES:
            starting.listing(report, mode, ours[mode], folder / mode, 5)
    if "risk" in parts:
        for name, program in (ours | {"sample lab": sample}).items():
            starting.risk_check(report, name, program, programs.bin / "python", 5 * rounds)
    if "sample" in parts:
        with using.open_and_settle(sample._replace(command=[programs.bin / "forven-tui", "demo"])) as terminal:
            using.at_rest(report, "demo", terminal)
            report.add("demo: memory", f"{sum(megabytes(terminal)):.1f} MB")
            terminal.send("q")
            terminal.wait_for_exit()
    if "use" in parts:
        stock = programs.stock(folder / "standalone" / "quant-skills")
        with FakeForven(folder / "attached") as forven:
            for mode in _MODES:
                using.in_use(report, mode, ours[mode]._replace(api_url=forven.url), folder / mode, stock)


def _paints(report: Report, programs: Programs, ours: dict[str, Program], rounds: int) -> None:
    others = {"bare": programs.bare, "Posting": programs.posting(), "Harlequin": programs.harlequin()}
    times = starting.first_paints(others | ours, rounds)
    for name in others:
        report.add(f"{name}: first paint", starting.ms(times[name]))
    for name in ours:
        report.at_most(f"{name}: first paint / bare", times[name] / times["bare"], 2.2, detail=starting.ms(times[name]))
        report.at_most(f"{name}: first paint / Posting", times[name] / times["Posting"], 0.55)


if __name__ == "__main__":
    main()
