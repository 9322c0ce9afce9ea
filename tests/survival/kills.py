"""Killing a process in the middle of a change, and judging the lab that it leaves.

Each job is first run undisturbed. After a kill, the lab must be exactly as it was before or after one
of the job's actions, and running the job again must end where the undisturbed run did.
"""

import json
import math
import os
import shutil
import signal
import sys
import time
from datetime import timedelta
from functools import partial

from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from forven_tui.skills.files import FileStat
from tests.builders import write_hypothesis, write_skill
from tests.conftest import NOW, FrozenClock
from tests.pipeline.bench import GO_LIVE, SKILL, Bench
from tests.survival.processes import PROCESSES, is_json, lab_files, out_of_step, winning_run

LEARNED = "indicator-donchian-1h"
_TABLES = (
    "SELECT skill_name, version, content, created_by FROM quant_skills_history ORDER BY 1, 2",
    "SELECT skill_name, strategy_id, confidence_before, confidence_after FROM skill_outcome_events ORDER BY 1, 2",
    "SELECT id, stage FROM strategies ORDER BY id",
    "SELECT id, status FROM approvals ORDER BY id",
    "SELECT done FROM consolidations ORDER BY id",
    "SELECT count(*) FROM runs",
)


def build_lab(home):
    """A lab with something to learn, promote, close, archive, prune and re-age, and result files beside it."""
    bench = Bench(home, FrozenClock())
    lab, results = bench.lab, home.parent / "results"
    write_skill(home, "params-worthless", 0.1, sample_size=30, evidence=[{"sharpe": -1}])
    write_hypothesis(home, "h-001", "regime-left-behind", created_at="2026-01-01T00:00:00+00:00")
    write_hypothesis(home, "h-002", SKILL, 2)
    results.mkdir()
    for strategy, known in (("Donchian", 3), ("Keltner", 2), ("Supertrend", 0)):
        if known:
            lab.ingest.value([winning_run(strategy, period, NOW) for period in range(known)], "test", Actor.USER)
        (results / f"{strategy}.json").write_text(json.dumps(winning_run(strategy, known, NOW)))
    lab.learning.learn()
    bench.ready_for_live(cited_skills=[SKILL, LEARNED])
    bench.attach(bench.in_gauntlet(cited_skills=[SKILL, LEARNED]), "perturbation", 3, sharpe=0.1)
    lab.learning.learn()
    lab.skills.refresh()
    lab.close()


def _import(lab):
    lab.ingest.paths([lab.home.parent / "results"], Actor.USER)


def _promote(pattern, lab):
    lab.skills.refresh()
    for hypothesis in lab.hypotheses.all():
        if hypothesis.pattern == pattern:
            lab.hypotheses.promote(hypothesis, Actor.USER)


def _go_live(lab):
    for approval in list(lab.approvals.pending.rows()):
        if approval.requested_status == "live_graduated":
            lab.approvals.decide(approval.id, GO_LIVE, Actor.USER)


def _consolidate(lab):
    lab.clock.now = NOW + timedelta(days=60)
    if not (plan := lab.consolidation.preview()).is_empty:
        lab.consolidation.apply(plan, Actor.USER)


#: Each job's actions. Every one is all or nothing, and does nothing the second time.
JOBS = {
    "ingest": (_import, lambda lab: lab.learning.learn()),
    "promotion": (partial(_promote, "indicator-keltner-1h"), partial(_promote, SKILL)),
    "outcome closure": (lambda lab: lab.brain.run(), _go_live),
    "consolidation": (_consolidate,),
}


class Trial:
    """One job, to be killed again and again on copies of the lab in `folder / "original"`."""

    def __init__(self, folder, job):
        self._original, self._home, self._job = folder / "original", folder / "copy", job
        self._copy()
        with self._open() as lab:
            self.states = [_state(lab)]
            for action in JOBS[job]:
                action(lab)
                self.states.append(_state(lab))
        self._copy()
        #: How many places there are to stop at, and how long the job takes.
        self.steps, self.seconds = self._run()

    def kill(self, *, step=None, seconds=None, again_at=None):
        """Kill at a step or after a time, and perhaps the next process too. None if the job finished first."""
        self._copy()
        if self._run(step, seconds):
            return None
        if again_at is not None:
            self._run(again_at)
        whole = {text for files, _ in self.states for text in files.values()}
        left = lab_files(self._home).items()
        faults = [f"{place} is not whole" for place, text in left if text not in whole and not is_json(text)]
        with self._open() as lab:
            faults += out_of_step(lab)
            if _state(lab) not in self.states:
                faults.append("an action was left half done")
            for action in JOBS[self._job]:
                action(lab)
            if _state(lab) != self.states[-1]:
                faults.append("running the job again did not end as an undisturbed run does")
            faults += [f"{path} was left behind" for path in self._home.rglob(".*")]
        return faults

    def _run(self, step=None, seconds=None):
        """The steps and the time that the job took, or None if it was killed."""
        ours, theirs = PROCESSES.Pipe(duplex=False)
        process = PROCESSES.Process(target=_work, args=(self._home, self._job, step, theirs), daemon=True)
        process.start()
        theirs.close()
        with ours:
            ours.recv()
            if seconds is not None and not ours.poll(seconds):
                process.kill()
            process.join()
            assert process.exitcode in (0, -signal.SIGKILL), f"{self._job} failed by itself"
            return ours.recv() if process.exitcode == 0 else None

    def _open(self):
        return open_lab(self._home, clock=FrozenClock())

    def _copy(self):
        shutil.rmtree(self._home, ignore_errors=True)
        shutil.copytree(self._original, self._home)


def _state(lab):
    return lab_files(lab.home), [lab.store.own.execute_sql(query).fetchall() for query in _TABLES]


def _work(home, job, fatal_step, pipe):
    """A step is any change to a file of the lab, and either side of any commit."""
    steps, last_statement = 0, ""

    def step():
        nonlocal steps
        if steps == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)
        steps += 1

    def on_event(event, arguments):
        writes = event in ("os.rename", "os.remove", "os.mkdir") or (event == "open" and arguments[2] & os.O_WRONLY)
        if writes and str(arguments[0]).startswith(str(home)):
            step()

    def on_statement(statement):
        nonlocal last_statement
        if "COMMIT" in (statement, last_statement):
            step()
        last_statement = statement

    # A file's age decides whether its signature is committed, and every run must have the same steps.
    FileStat.age = lambda _: math.inf
    sys.addaudithook(on_event)
    pipe.send("starting")
    began = time.perf_counter()
    with open_lab(home, clock=FrozenClock()) as lab:
        lab.store.own.connection().set_trace_callback(on_statement)
        for action in JOBS[job]:
            action(lab)
    pipe.send((steps, time.perf_counter() - began))
