import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from forven_tui.core.child import Child
from forven_tui.core.errors import StoreError, UnavailableError
from tests.survival.remote import processes_on
from tests.terminal import until

ENVIRON = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}


def count(tell):
    print("never shown", flush=True)
    for number in range(3):
        tell(number)
    return "done"


def refuse(_):
    raise StoreError("The disk is full.")


def crash(_):
    return {}["key"]


def hang(tell):
    tell("started")
    threading.Event().wait()


def test_messages_and_the_result_arrive_and_nothing_is_taken_from_the_working_folder(tmp_path, monkeypatch, capfd):
    (tmp_path / "signal.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    told = []
    assert Child(count, told.append, environ=ENVIRON).result() == "done"
    assert (told, capfd.readouterr()) == ([0, 1, 2], ("", ""))


@pytest.mark.parametrize(("job", "cause"), [(refuse, "^The disk is full.$"), (crash, "^KeyError: 'key'$")])
def test_a_failure_gives_its_cause(job, cause):
    with pytest.raises(UnavailableError, match=cause):
        Child(job, environ=ENVIRON).result()


def test_a_child_can_be_stopped():
    started = threading.Event()
    child = Child(hang, lambda _: started.set(), environ=ENVIRON)
    assert started.wait(60)
    assert child.running
    child.stop()
    with pytest.raises(UnavailableError, match="interrupted"):
        child.result()


def test_a_child_ends_with_a_killed_parent(home):
    script = f"from {__name__} import Child, hang; Child(hang, lambda word: print(word, flush=True)).result()"
    environ = ENVIRON | {"FORVEN_HOME": str(home)}
    with subprocess.Popen([sys.executable, "-c", script], env=environ, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"started\n"
        assert len(processes_on(home)) == 2
        parent.kill()
    until(lambda: not processes_on(home), "the child to end")
