"""A database that is deleted or replaced under a running process, as when a backup is put back."""

import shutil

import pytest

from forven_tui.core.errors import StoreError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab


def test_a_write_to_a_deleted_database_is_refused_every_time(lab):
    lab.memory.set("Before.", Actor.USER)
    shutil.rmtree(lab.home)
    for _ in range(3):
        with pytest.raises(StoreError, match="cannot be opened"):
            lab.memory.set("Lost.", Actor.USER)


def test_a_write_goes_to_the_database_that_is_now_in_the_home(lab, cli, tmp_path):
    lab.memory.set("Before.", Actor.USER)
    cli("backup", str(tmp_path / "copy"))
    lab.home.rename(tmp_path / "old")
    (tmp_path / "copy").rename(lab.home)
    lab.memory.add("After.", Actor.USER)
    with open_lab(lab.home, clock=lab.clock, environ=lab.environ) as other:
        assert other.memory.note().body == "Before.\nAfter."
