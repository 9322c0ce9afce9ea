import os
import tomllib

import pytest

from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError, StoreError
from forven_tui.core.permissions import Actor
from forven_tui.lab import settings_writer
from forven_tui.lab.lab import open_lab
from tests.learning.feeding import feed, yearly

WRITTEN = """\
# My lab.
[gates]
min_trades = 20  # fewer tell me nothing
min_sharpe = 0.4

# Where results land.
[ingest]
watch = [
    "~/a",  # daily
    "~/b#1",  # hourly
]
"""


@pytest.fixture
def file(home):
    return home / "forven-tui.toml"


@pytest.fixture
def written(lab, file, monkeypatch):
    monkeypatch.setattr("forven_tui.lab.services._SAVE_SECONDS", 0)

    def write(text=WRITTEN):
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        lab.follow_settings()

    return write


@pytest.mark.parametrize(
    ("name", "value", "old", "new"),
    [
        ("gates.min_trades", 30, "= 20", "= 30"),
        ("gates.min_folds", 3, "0.4\n", "0.4\nmin_folds = 3\n"),
        ("gates.min_sharpe", None, "min_sharpe = 0.4\n", ""),
        ("gates.min_trades", None, "min_trades = 20  ", ""),
        ("gates.min_folds", None, "", ""),
        ("ingest.watch", ("~/a", "~/b#1", 'c"d'), "hourly\n", 'hourly\n    "c\\"d",\n'),
        ("ingest.watch", ["~/b#1"], '    "~/a",  # daily', "# daily"),
        ("memory.cap", 99, "\n]\n", "\n]\n\n[memory]\ncap = 99\n"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_that_key_changes_and_no_comment_is_lost(lab, file, written, name, value, old, new, line_end):
    written(WRITTEN.replace("\n", line_end))
    lab.change_setting(name, value, Actor.UI)
    assert file.read_bytes().decode() == WRITTEN.replace(old, new).replace("\n", line_end)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Only a remark",
        "gates.min_trades = 20\n[memory]\ncap = 5",
        "gates = {min_trades = 20}\ninterface = {ascii = true}",
        "[interface.keys]\ndeny = 'D'\n[gates]\n[interface]\nascii = true",
        "interface.keys.deny = 'D'\nmodels.max_open_proposals = 1",
        "[interface]\nascii = true\n\n# Mine\n[models]\nmax_open_proposals = 1\n# End",
        "[[models.providers]] # Old\nname='b'\napi='openai'\nmodel='m'\ninput_price=0\noutput_price=0\n# Next\n[risk]",
        "# Grüße\n[gates]\nmin_trades = 20".encode("utf-16"),
    ],
)
def test_any_layout_takes_a_change(lab, file, written, home, text):
    written(text)
    provider = {"name": "a", "api": "openai", "model": "m", "input_price": 0, "output_price": 0}
    changes = {"gates.min_folds": 7, "interface.keys.approve": "Y", "interface.mouse": False}
    for name, value in (changes | {"models.providers": [provider], "models.timeout_seconds": 9}).items():
        lab.change_setting(name, value, Actor.UI)
    table = tomllib.loads(file.read_text())
    assert (table["gates"]["min_folds"], table["interface"]["keys"]["approve"]) == (7, "Y")
    assert (table["models"]["providers"], table["interface"]["mouse"]) == ([provider], False)
    assert file.read_text().count("#") == (text.count("#") if isinstance(text, str) else 1)
    with open_lab(home) as again:
        assert again.settings == lab.settings


@pytest.mark.parametrize(
    ("name", "value", "error", "reason"),
    [
        ("gates.min_trades", 0, InvalidInputError, "^gates.min_trades must be a whole number, at least 1"),
        ("gates.min_sharpe", float("nan"), InvalidInputError, "must be a number"),
        ("diversity.soft_share", 0.9, InvalidInputError, "must not be above hard_share"),
        ("interface.keys.approve", "d", InvalidInputError, "both on d"),
        ("ingest.watch", ["\udcff"], InvalidInputError, "only Unicode"),
        ("gates.nothing", 1, NotFoundError, "no setting"),
    ],
)
def test_a_bad_value_changes_nothing(lab, file, written, name, value, error, reason):
    written()
    before = lab.settings
    with pytest.raises(error, match=reason):
        lab.change_setting(name, value, Actor.UI)
    assert (file.read_text(), lab.settings) == (WRITTEN, before)


def test_only_an_operator_changes_one(lab, file):
    with pytest.raises(ForbiddenError):
        lab.change_setting("gates.min_trades", 1, Actor.AGENT)
    assert not file.exists()


def test_a_link_and_the_mode_are_kept(lab, file, tmp_path):
    (real := tmp_path / "dotfile.toml").touch()
    real.chmod(0o640)
    file.symlink_to(real)
    lab.change_setting("memory.cap", 99, Actor.UI)
    assert (file.is_symlink(), real.stat().st_mode & 0o777, real.read_text()) == (True, 0o640, "[memory]\ncap = 99\n")


@pytest.mark.skipif(os.geteuid() == 0, reason="root writes anything")
def test_a_read_only_file_is_not_replaced(lab, file, written):
    written()
    file.chmod(0o400)
    with pytest.raises(StoreError, match="Read-only"):
        lab.change_setting("memory.cap", 99, Actor.UI)


def test_a_hand_edit_is_never_lost(lab, file, home, monkeypatch):
    file.write_text(WRITTEN)
    with pytest.raises(ConflictError, match="just been changed"):
        lab.change_setting("ingest.watch", ["~/c"], Actor.UI)
    lab.change_setting("memory.cap", 99, Actor.UI)
    assert lab.settings.gates.min_trades == 20

    def edited_meanwhile(*_):
        file.write_text("# Newer")
        return b"[memory]\ncap = 5\n[gates]\nmin_trades = 20\nmin_sharpe = 0.4\n[ingest]\nwatch = ['~/a', '~/b#1']"

    monkeypatch.setattr(settings_writer, "_edited", edited_meanwhile)
    with pytest.raises(ConflictError, match="was being edited"):
        lab.change_setting("memory.cap", 5, Actor.UI)
    assert (file.read_text(), list(home.glob(".*tmp"))) == ("# Newer", [])


def test_the_kill_switch_takes_a_new_limit_here_at_once_and_elsewhere_at_the_next_tick(lab, home, clock):
    with open_lab(home, clock=clock) as server:
        server.risk.report_equity(1000, Actor.BOT)
        lab.risk.report_equity(1000, Actor.UI)
        lab.change_setting("risk.kill_switch_drawdown", 0.5, Actor.UI)
        assert not lab.risk.report_equity(800, Actor.UI).kill_switch_active
        lab.change_setting("risk.kill_switch_drawdown", 0.25, Actor.UI)
        server.ticks()["settings"]()
        assert not server.risk.report_equity(790, Actor.BOT).kill_switch_active
        assert server.risk.report_equity(740, Actor.BOT).kill_switch_active


def test_what_a_process_judged_before_it_saw_the_change_is_judged_again(lab, home, clock):
    feed(lab, yearly(1, 1))
    with open_lab(home, clock=clock) as server:
        server.judge_runs()
        lab.change_setting("learning.min_trades", 100, Actor.UI)
        lab.learning.learn()
        server.review.refresh()
        assert lab.review.get("RsiDip").verdict != "too_little"
        for process in (server, lab):
            process.judge_runs()
    assert (lab.review.get("RsiDip").verdict, lab.review.is_out_of_date) == ("too_little", False)


def test_a_save_that_is_half_done_or_faulty_is_not_taken_up(lab, file, written, monkeypatch):
    written("[brain]\nautonomy = 'manual'")
    file.write_text("")
    monkeypatch.setattr("time.sleep", lambda _: file.write_text("[brain]\nautonomy = 'manual'"))
    lab.follow_settings()
    file.write_text("[brain]\nautonomy = 'manu")
    with pytest.raises(InvalidInputError, match="earlier settings stay in use"):
        lab.follow_settings()
    assert lab.brain.autonomy() == "manual"


def test_a_forven_home_is_not_written_and_its_own_file_holds(forven_home, clock):
    (theirs := forven_home / "forven-tui.toml").write_text("[learning]\nmin_days = 30\n")
    with open_lab(forven_home, clock=clock) as lab:
        lab.change_setting("learning.min_trades", 5, Actor.UI)
        with pytest.raises(ConflictError, match="nothing is written in a Forven home"):
            lab.change_setting("learning.min_days", 60, Actor.UI)
    assert theirs.read_text() == "[learning]\nmin_days = 30\n"
    with open_lab(forven_home, clock=clock) as lab:
        assert (lab.settings.learning.min_days, lab.settings.learning.min_trades) == (30, 5)
