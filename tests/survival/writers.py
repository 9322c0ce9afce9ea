"""Several processes updating the same thing at once, while another reads the files."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from forven_tui.approvals.rules import Decision, Verdict
from forven_tui.core.errors import ConflictError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import create_lab, open_lab
from tests.builders import write_skill
from tests.survival.processes import PROCESSES, is_json, out_of_step, winning_run

WRITERS = 4
SKILL = "shared-skill"
STEP = 0.0005


def update_skill(lab, number):
    """Outcomes and edits by hand take turns."""
    if number // WRITERS % 2:
        lab.outcomes.close(SKILL, f"S{number}", "positive", STEP, "test")
        return
    while True:
        text, revision = lab.skills.text(SKILL)
        with suppress(ConflictError):
            lab.skills.save_text(SKILL, text.replace("Works\n", f"Works\n- Line {number}\n"), revision, Actor.USER)
            return


def skill_updates(lab):
    skill = lab.skills.skills([SKILL])[SKILL]
    closed = [int(event.strategy_id[1:]) for event in lab.outcomes.for_skill(SKILL)]
    # An event counts only as far as the confidence in the file shows it.
    return _numbers(skill.what_works) + closed[: round((skill.confidence - 0.1) / STEP)]


def update_memory(lab, number):
    lab.memory.add(f"Line {number}", Actor.AGENT)


def memory_updates(lab):
    lines = _numbers(lab.memory.note().body.splitlines())
    return lines[: len(lab.memory.history())]


def update_approvals(lab, number):
    """Each process queues a rewording, then tries to approve every open one, so most are fought over."""
    lab.approvals.propose_skill_update(SKILL, Actor.AGENT, add_what_works=[f"Line {number}"])
    for approval in list(lab.approvals.pending.rows()):
        with suppress(ConflictError):
            lab.approvals.decide(approval.id, Decision(Verdict.APPROVE), Actor.USER)


def approval_updates(lab):
    approved = [each for each in lab.approvals.decided.rows() if each.status == "approved"]
    asked = _numbers(line for each in approved for line in each.payload["add_what_works"])
    applied = _numbers(lab.skills.skills([SKILL])[SKILL].what_works)
    return [number for number in asked if number in applied][: len(lab.skills.history(SKILL)) - 1]


def update_evidence(lab, number):
    lab.ingest.value(winning_run("Donchian", number, lab.clock()) | {"trades": 100 + number}, "test", Actor.AGENT)
    lab.learning.learn()


def evidence_updates(lab):
    counted = {run_id for entry in lab.skills.detail("indicator-donchian-1h").evidence for run_id in entry["run_ids"]}
    return [run.trades - 100 for run in lab.runs.by_id(counted).values()]


#: By name: one update, and the numbers of the updates that a lab holds.
SUBJECTS = {
    "one skill": (update_skill, skill_updates),
    "the memory": (update_memory, memory_updates),
    "the approvals": (update_approvals, approval_updates),
    "one skill's evidence": (update_evidence, evidence_updates),
}


class Race(NamedTuple):
    lost: int
    faults: list[str]
    #: What a reader met meanwhile: files read, different contents among them, and those that were not whole.
    reads: int
    contents: int
    torn: int


def race(home, subject, updates):
    """Share that many updates among the writers, and read the files for as long as they run."""
    with create_lab(home) as lab:
        write_skill(home, SKILL, 0.1)
        (home / "forven-tui.toml").write_text("[memory]\ncap = 20000\n")
        lab.skills.refresh()
    start = PROCESSES.Barrier(WRITERS + 1)
    shares = (range(first, updates, WRITERS) for first in range(WRITERS))
    writers = [PROCESSES.Process(target=_write, args=(home, subject, share, start), daemon=True) for share in shares]
    for writer in writers:
        writer.start()
    seen = Counter(_read_files(home))
    start.wait(60)
    while any(writer.is_alive() for writer in writers):
        seen.update(_read_files(home))
    with open_lab(home) as lab:
        faults = out_of_step(lab) + [f"a writer ended with {each.exitcode}" for each in writers if each.exitcode]
        lab.skills.refresh()
        kept = Counter(SUBJECTS[subject][1](lab))
        versions = {text for (text,) in lab.store.own.execute_sql("SELECT content FROM quant_skills_history")}
    faults += [f"update {number} counts {times} times" for number, times in kept.items() if times > 1]
    torn = sum(times for text, times in seen.items() if text not in versions and not is_json(text))
    return Race(len(set(range(updates)) - kept.keys()), faults, seen.total(), len(seen), torn)


def write_without_pause(home, started, stop):
    """Holds the lock nearly all the time, and counts its transactions in the memory."""
    with open_lab(home) as lab:
        while not stop.is_set():
            with lab.store.write():
                lab.memory.add("x", Actor.AGENT)
                started.set()
                stop.wait(0.02)


def _write(home, subject, numbers, start):
    with open_lab(home) as lab:
        start.wait(60)
        for number in numbers:
            SUBJECTS[subject][0](lab, number)


def _read_files(home):
    """As Forven does: with no lock. A skill that is there throughout must never be missing."""
    root = home / "quant-skills"
    yield (root / SKILL / "SKILL.md").read_text()
    for pattern in ("indicator-*/SKILL.md", "*/references/evidence.json", "_hypotheses/*.json"):
        for path in root.glob(pattern):
            with suppress(FileNotFoundError):
                yield path.read_text()


def _numbers(lines):
    return [int(line.removeprefix("Line ")) for line in lines if line.startswith("Line ")]
