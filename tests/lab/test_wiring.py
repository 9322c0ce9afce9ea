import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.builders import write_skill


@pytest.mark.parametrize("name", ["brain", "effectiveness", "ingest", "live", "models", "pipeline"])
def test_threads_that_race_for_a_service_with_state_get_the_same_one(lab, name):
    start = threading.Barrier(4)

    def fetch(_):
        start.wait()
        return getattr(lab, name)

    with ThreadPoolExecutor(4) as pool:
        assert all(each is getattr(lab, name) for each in pool.map(fetch, range(4)))


def test_the_first_paint_loads_nothing_that_learns_imports_or_judges(home):
    write_skill(home, "a")
    script = """
import sys
from forven_tui.lab.lab import open_lab
with open_lab() as lab:
    lab.status.read()
    list(lab.skills.listing.rows())
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    unwanted = ("learning.service", "importers", "pipeline.service", "pipeline.gate_inputs", "trades.service")
    assert {f"forven_tui.{name}" for name in unwanted}.isdisjoint(loaded)
