"""The kill switch when files, settings and processes fail."""

import json
import os
import resource
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from forven_tui.core.times import utc_now
from forven_tui.lab.lab import open_lab
from tests.forven.fixtures import fingerprint
from tests.forven.small_home import build_forven_home
from tests.survival.test_troubles import PRIVATELY, require
from tests.terminal import PROGRAM, Terminal, until

DATABASE, STATE = "forven-tui.db", "kill-switch.json"
FLATTEN = '[risk]\nflatten_command = [\n  "sh", "-c",\n  "echo closing && touch flattened",\n]\n'


def configure(home, text):
    (home / "forven-tui.toml").write_text(text)


def flatten_by(home, script):
    configure(home, f"[risk]\nflatten_command = {json.dumps(['sh', '-c', script])}\n")


@contextmanager
def slow_flatten(home):
    """Gives a function that waits for the command to begin. The command ends when the block does."""
    os.mkfifo(home / "gate")
    flatten_by(home, "echo once >> began; read word < gate; touch flattened")
    gate = os.open(home / "gate", os.O_RDWR)
    try:
        yield lambda: until((home / "began").exists)
    finally:
        os.write(gate, b"go\n")
        until((home / "flattened").exists)
        os.close(gate)


def refusal(cli):
    verdict = cli.json("risk", "check", "--side", "short", exit_code=1)
    assert verdict["allowed"] is False
    return verdict["reason"]


def is_allowed(cli):
    return cli.json("risk", "check", "--side", "short")["allowed"]


def problems(cli):
    return " ".join(each["message"] for each in cli.json("doctor", exit_code=1)["problems"])


@pytest.fixture
def trading(cli, home, clock):
    clock.now = utc_now()  # Other processes read the real clock.
    cli("init")
    cli("risk", "equity", 1000)
    configure(home, FLATTEN)
    return home


DAMAGE = {
    "lost": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:200]),
    "garbled": lambda path: path.write_bytes(b"\xff{}" * 3000),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize("name", [DATABASE, STATE])
def test_damage_refuses_entries_and_the_peak_still_trips(cli, trading, name, damage):
    damage(trading / name)
    cli("skills", "list")
    cli.json("risk", "equity", 950)
    assert ("database" if name == DATABASE else STATE) in refusal(cli).replace(DATABASE, "database")
    assert cli.json("risk", "equity", 900)["flatten_result"] == "done"


@pytest.mark.parametrize("name", [DATABASE, STATE])
@pytest.mark.parametrize("put_back", [False, True])
def test_a_trip_outlasts_either_file_until_a_reset(cli, trading, name, put_back):
    before = (trading / name).read_bytes()
    cli("risk", "equity", 850)
    (trading / name).unlink()
    if put_back:
        (trading / name).write_bytes(before)
    assert "kill switch" in refusal(cli)
    assert cli.json("risk", "status")["kill_switch_active"]
    cli.json("risk", "reset")
    assert is_allowed(cli)
    (trading / DATABASE).unlink()
    assert "lost or replaced" in cli.json("risk", "status")["doubt"]


@pytest.mark.parametrize("next_command", ["skills list", "doctor", "risk equity 840"])
def test_losing_both_files_refuses_until_a_reset(cli, trading, next_command):
    cli("risk", "equity", 850)
    for name in (DATABASE, STATE):
        (trading / name).unlink()
    cli(*next_command.split())
    assert "database was lost" in refusal(cli)
    cli.json("risk", "reset")
    assert is_allowed(cli)


def test_another_labs_database_is_noticed_until_ours_is_back(cli, trading, tmp_path):
    for equity in (5, 6, 7):
        cli("--home", tmp_path / "other", "init")
        cli("--home", tmp_path / "other", "risk", "equity", equity)
    ours = (trading / DATABASE).read_bytes()
    shutil.copy(tmp_path / "other" / DATABASE, trading)
    cli("risk", "equity", 990)
    assert "replaced" in refusal(cli)
    (trading / DATABASE).write_bytes(ours)
    assert is_allowed(cli)


def test_an_edited_state_is_not_believed(cli, trading):
    cli("risk", "equity", 850)
    (trading / STATE).write_text((trading / STATE).read_text().replace("true", "false"))
    assert "tripped" in refusal(cli)


def test_a_backup_trades_on_and_the_files_are_private(cli, trading, tmp_path):
    cli.json("risk", "flatten")
    cli.json("backup", tmp_path / "copy")
    assert cli.json("--home", tmp_path / "copy", "risk", "check", "--side", "long")["allowed"]
    assert {path.stat().st_mode & 0o777 for path in trading.glob("kill-switch.*")} == {0o600}


@pytest.mark.parametrize("mode", ["NORMAL", "EXCLUSIVE"])
def test_a_locked_database_holds_up_no_trip_and_no_pause(cli, trading, mode):
    with closing(sqlite3.connect(trading / DATABASE)) as other:
        other.execute(f"PRAGMA locking_mode = {mode}")
        other.execute("BEGIN EXCLUSIVE")
        assert cli.json("risk", "equity", 850)["flatten_result"] == "done"
        assert cli.json("risk", "pause")["paused"]
    assert "tripped" in refusal(cli)


def test_where_no_file_can_grow_it_flattens_and_stays_tripped(cli, trading):
    def forbid_growth():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    subprocess.run([PROGRAM, "risk", "equity", "850"], preexec_fn=forbid_growth, capture_output=True, check=True)
    assert (trading / "flattened").exists()
    assert "tripped" in refusal(cli)
    cli.json("risk", "reset")
    assert is_allowed(cli)


def test_a_full_disk(home):
    home.mkdir()
    mount = f"mount -t tmpfs -o size=4m small {shlex.quote(str(home))}"
    require(*PRIVATELY, "sh", "-c", mount)
    script = f"""{mount} && cd "$FORVEN_HOME" && "$0" init && "$0" risk equity 1000 && echo "$1" > forven-tui.toml
    cat /dev/zero > filler; TMPDIR=$PWD "$0" risk equity 850; ls; rm filler; "$0" risk check --side long"""
    said = subprocess.run(
        [*PRIVATELY, "sh", "-c", script, PROGRAM, FLATTEN], capture_output=True, text=True, check=False
    )
    assert "\nflattened\n" in said.stdout
    assert said.stdout.splitlines()[-1].startswith("Refused. The kill switch is tripped")


@pytest.mark.parametrize(
    "text",
    [
        FLATTEN + "[learning]\npromote_att = 3",
        FLATTEN + "[learning]\npromote_at = 'three'",
        FLATTEN + "[lerning\npromote_at = 3",
        "[interface]\ntheme = dark\n" + FLATTEN,
        FLATTEN + "stray words\nflatten_timeout_seconds = -1",
        FLATTEN + "kill_switch_drawdown = 20",
        FLATTEN + "#" * 1_000_000,
        'risk.flatten_command = ["touch", "flattened"]\n[brain]\nautonomy = manual',
        'risk = {flatten_command = ["touch", "flattened"]}\n[brain]\nautonomy = manual',
    ],
    ids=range(9),
)
def test_a_bad_setting_stops_no_trip(cli, trading, text):
    configure(trading, text)
    assert "forven-tui.toml" in refusal(cli)
    result = cli("risk", "equity", 850)
    assert (result.exit_code, (trading / "flattened").exists()) == (0, True)
    assert "forven-tui.toml" in result.stderr


def test_a_warning_that_cannot_be_written_stops_no_trip(cli, trading):
    configure(trading, FLATTEN + "[gates]\nmin_trade = 3")
    with open("/dev/full", "w") as full:
        subprocess.run([PROGRAM, "risk", "equity", "850"], stdout=full, stderr=full, check=False)
    assert (trading / "flattened").exists()


def test_the_users_own_limit_holds_in_a_broken_file(cli, trading):
    configure(trading, "[models\n[risk]\nkill_switch_drawdown = 0.2\n")
    assert not cli.json("risk", "equity", 850)["kill_switch_active"]
    assert cli.json("risk", "equity", 800)["kill_switch_active"]


@pytest.mark.parametrize(
    "text", ['[risk]\nflatten_command = "x"', '[risk]\nflaten_command = ["x"]', '[rsik]\nflatten_command = ["x"]']
)
def test_a_flatten_command_that_cannot_be_read_has_failed(cli, trading, text):
    configure(trading, text)
    state = cli.json("risk", "equity", 850, exit_code=1)
    assert (state["kill_switch_active"], state["flatten_failed"]) == (True, True)


def test_settings_have_a_size_limit(cli, trading):
    os.truncate(trading / "forven-tui.toml", 10**11)
    assert "limit of 1,000,000 bytes" in cli("skills", "list").stderr


def test_a_failed_flatten_stands_until_one_succeeds(cli, trading):
    flatten_by(trading, "test -e exchange || { echo the exchange is down; exit 3; }")
    with Terminal([PROGRAM], size=(80, 24)) as terminal:
        terminal.wait_for("● live")
        with closing(sqlite3.connect(trading / DATABASE)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert "the exchange is down" in cli.json("risk", "equity", 850, exit_code=1)["flatten_result"]
            terminal.wait_for_all("Positions may still be open", "KILL SWITCH ON")
        terminal.send("4")
        terminal.wait_for_all("Brain memory", "Positions may still be open")
        assert "the exchange is down" in problems(cli)
        cli.json("risk", "flatten", exit_code=1)
        (trading / "exchange").touch()
        assert cli.json("risk", "flatten")["kill_switch_active"]
        terminal.wait_until_gone("Positions may still be open")
        cli("risk", "pause")
        terminal.wait_for_all("PAUSED", "KILL SWITCH ON")
    assert cli.json("doctor")["problems"] == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_signal_to_the_reporter_cuts_the_flatten_short_and_it_runs_once(cli, trading, stop):
    with slow_flatten(trading) as begun:
        reporter = subprocess.Popen([PROGRAM, "risk", "equity", "850"], start_new_session=True)
        begun()
        os.killpg(reporter.pid, stop)
        assert cli.json("risk", "equity", 840)["flatten_result"] == "started; no result yet"
        assert "running already" in cli("risk", "flatten").stderr
    assert reporter.wait(60) == (-stop if stop == signal.SIGKILL else 0)
    until(lambda: cli.json("risk", "status")["flatten_result"] == "done")
    assert (trading / "began").read_text() == "once\n"


def test_a_flatten_without_a_result_has_failed(cli, trading):
    flatten_by(trading, "kill -KILL $PPID")
    cli.json("risk", "equity", 850, exit_code=1)
    assert "cut off" in problems(cli)
    cli("risk", "reset")
    assert cli.json("doctor")["problems"] == []


def test_doctor_looks_for_the_program_where_it_would_be_started(cli, trading):
    configure(trading, '[risk]\nflatten_command = ["./close-all"]')
    assert "./close-all" in problems(cli)
    (trading / "close-all").touch(0o600)
    assert "not executable" in problems(cli)
    (trading / "close-all").chmod(0o700)
    assert cli.json("doctor")["problems"] == []


def test_a_pause_is_apart_from_the_switch(cli, trading):
    cli("risk", "pause")
    assert cli.json("risk", "reset")["paused"]
    assert "paused" in refusal(cli)
    assert "Entries are refused" in cli("risk", "status").stdout
    cli("risk", "equity", 850)
    assert not cli.json("risk", "resume")["paused"]
    assert "tripped" in refusal(cli)
    assert cli.json("risk", "history", "--limit", 1)[0]["actor"] == "user"


def test_forven_is_paused_through_its_api(cli, forven):
    assert cli.json("risk", "pause")["paused"]
    assert "paused" in refusal(cli)
    assert not cli.json("risk", "resume")["paused"]
    assert is_allowed(cli)
    assert [each.path for each in forven.writes] == ["/api/system/stop", "/api/system/start"]
    assert cli("risk", "flatten").exit_code == cli("risk", "equity", 5).exit_code == 1
    assert list(forven.home.glob("kill-switch*")) == []


def test_forvens_state_damaged_or_lost(cli, forven):
    forven.sql("UPDATE kv SET value = '{\"kill' WHERE key = 'risk_state'")
    assert "damaged" in refusal(cli)
    for path in forven.home.glob("forven.db*"):
        path.unlink()
    assert "missing" in refusal(cli)
    cli("skills", "list")
    assert "was a Forven home" in refusal(cli)


def test_a_home_with_both_databases(cli, trading, clock, tmp_path):
    build_forven_home(trading, clock())
    forvens = fingerprint(trading / "quant-skills"), (trading / "forven.db").read_bytes()
    assert "To part them" in refusal(cli)
    for words in ("skills list", "memory set x", "risk status", "risk pause", "risk reset", "serve --port 0", "mcp"):
        result = cli(*words.split())
        assert (result.exit_code, "To part them" in result.stderr) == (1, True)
    assert cli.json("risk", "equity", 850)["flatten_result"] == cli.json("risk", "flatten")["flatten_result"] == "done"
    assert "To part them" in problems(cli)
    assert forvens == (fingerprint(trading / "quant-skills"), (trading / "forven.db").read_bytes())

    (parted := tmp_path / "parted").mkdir()
    for path in trading.glob(f"{DATABASE}*"):
        shutil.move(path, parted)
    assert "To part them" in refusal(cli)
    for path in trading.glob("kill-switch.*"):
        shutil.move(path, parted)
    assert cli.json("doctor")["mode"] == "attached"
    state = cli.json("--home", parted, "risk", "status")
    assert (state["kill_switch_active"], state["doubt"]) == (True, None)


def test_a_bots_question_imports_no_peewee(lab, cli):
    cli.json("strategies", "add", "Dip Buyer")
    hidden = "import sys; sys.modules['peewee'] = None; from forven_tui.cli.main import main; main()"
    command = [sys.executable, "-c", hidden, "risk", "check", "--side", "long", "--strategy", "dip  BUYER"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.stdout, result.stderr) == ("Refused. S00001 is not live: its stage is quick_screen.\n", "")


@pytest.mark.parametrize("reference", ["S00001", " s00002 ", "S00003", "dip buyer", "s00001", "Dip", "", "%", "\udcff"])
def test_it_finds_the_strategy_that_the_lab_finds(lab, cli, reference):
    for name in ("Dip Buyer", "Other"):
        cli.json("strategies", "add", name)
    found = lab.risk.standing(reference)
    verdict = cli.json("risk", "check", "--side", "long", "--strategy", reference, exit_code=1)
    assert verdict["reason"].startswith(f"{found.id} is not live") if found else "is not live:" not in verdict["reason"]


@pytest.mark.parametrize(
    ("change", "cause"), [("user_version = 99", "a newer forven-tui"), ("application_id = 7", "not a forven-tui")]
)
def test_a_database_that_is_not_of_this_format_refuses_an_entry(lab, cli, change, cause):
    lab.store.own.execute_sql(f"PRAGMA {change}")
    assert cause in refusal(cli)


@pytest.mark.parametrize("stage", ["live", "LIVE_GRADUATED", " live_graduated"])
def test_only_our_own_spelling_of_live_lets_a_strategy_trade(lab, cli, stage):
    cli.json("strategies", "add", "Dip")
    lab.store.own.execute_sql("UPDATE strategies SET stage = ?", (stage,))
    assert "is not live" in cli.json("risk", "check", "--side", "long", "--strategy", "Dip", exit_code=1)["reason"]


@pytest.mark.parametrize("damage", ["DROP TABLE strategy_citations", "UPDATE strategies SET ceiling_usd = 'much'"])
def test_a_strategy_whose_record_is_damaged_may_not_trade(lab, cli, damage):
    cli.json("strategies", "add", "Dip")
    cli.json("strategies", "move", "Dip", "live_graduated", "--confirm", "GO LIVE", "--ceiling", 500)
    cli.json("risk", "equity", 1000)
    question = ("risk", "check", "--side", "long", "--strategy", "Dip", "--notional", 100)
    assert cli.json(*question)["allowed"]
    lab.store.own.execute_sql(damage)
    assert not cli.json(*question, exit_code=1)["allowed"]


@pytest.mark.filterwarnings("error")
def test_a_database_that_cannot_be_opened_refuses_without_a_traceback(cli, trading):
    (trading / DATABASE).unlink()
    (trading / DATABASE).mkdir()
    assert DATABASE in refusal(cli)


@pytest.mark.parametrize("name", [DATABASE, "forven.db"])
def test_a_database_whose_side_files_cannot_be_made_refuses_an_entry(cli, home, clock, name):
    if name == DATABASE:
        cli("init")
    else:
        build_forven_home(home, clock())
    assert is_allowed(cli)
    with closing(sqlite3.connect(home / name)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (home / f"{name}-shm").unlink(missing_ok=True)
    (home / f"{name}-shm").symlink_to(home / "no folder" / "shm")
    assert name in refusal(cli)


def test_our_damaged_data_on_a_forven_home_refuses_an_entry(cli, forven):
    with open_lab() as lab:
        ours = lab.data_folder / DATABASE
    assert is_allowed(cli)
    DAMAGE["garbled"](ours)
    assert DATABASE in refusal(cli)


def test_an_open_lab_whose_home_became_forvens_refuses_an_entry(lab, home, clock):
    assert lab.risk.check("short").allowed
    lab.store.close()
    for path in (*home.glob(f"{DATABASE}*"), *home.glob("kill-switch*")):
        path.unlink()
    build_forven_home(home, clock())
    assert not lab.risk.check("short").allowed
