"""A module compiles when its gate is checked, and imports in a child process when a promotion is applied."""

import sys

import pytest

from forven_tui.approvals.rules import NotAppliedError, Verdict
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.gates.rules import ModuleState
from forven_tui.gates.settings import GatesSettings
from forven_tui.lab.settings import Settings
from forven_tui.pipeline.module_checks import ModuleChecks


def test_no_code_runs_before_the_promotion_is_applied(bench):
    bench.module.write_text("open('imported', 'w')\n")
    strategy = bench.ready_for_paper()
    bench.lab.strategies.detail(strategy)
    assert not (bench.home / "imported").exists()
    bench.decide(strategy)
    assert (bench.home / "imported").exists()


@pytest.mark.parametrize(
    ("source", "state"),
    [
        (b"\xef\xbb\xbfPERIOD = 14\r\n", ModuleState.COMPILES),
        (b"# coding: latin-1\nNAME = '\xe9'\n", ModuleState.COMPILES),
        (b"PERIOD = \n", ModuleState.BROKEN),
        (b"\0", ModuleState.BROKEN),
        (b"(" * 100_000, ModuleState.BROKEN),
        (b"#" * 5_000_001, ModuleState.UNREADABLE),
    ],
    ids=["bom", "latin-1", "syntax", "nul", "nested", "huge"],
)
def test_compiling(tmp_path, source, state):
    (tmp_path / "rule.py").write_bytes(source)
    assert ModuleChecks(tmp_path, GatesSettings()).check("rule.py").state is state


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import helper\nfrom . import helper", ""),
        ("if __name__ == '__main__': 1 / 0", ""),
        ("import os; assert 'a stand-in' not in os.environ.values()", ""),
        (
            "import absent",
            "ModuleNotFoundError: No module named 'absent'. Set gates.interpreter to the Python that has its packages",
        ),
        ("raise SystemExit(0)", "it ended the program while being imported"),
        ("input()", "EOFError: EOF when reading a line"),
    ],
)
def test_importing(tmp_path, monkeypatch, source, problem):
    for name in ("FORVEN_OPERATOR_KEY", "ANTHROPIC_API_KEY", "BINANCE_SECRET", "FREQTRADE__EXCHANGE__KEY"):
        monkeypatch.setenv(name, "a stand-in")
    (tmp_path / "rules").mkdir()
    for name, text in {"__init__.py": "", "helper.py": "", "rule.py": source}.items():
        (tmp_path / "rules" / name).write_text(text)
    assert ModuleChecks(tmp_path, GatesSettings()).try_import("rules/rule.py").problem == problem


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("import_timeout_seconds = 0.05", r"did not finish within 0\.05 s"),
        ('interpreter = "./absent"', "could not start"),
    ],
)
def test_the_time_limit_and_the_interpreter_are_settings(bench, setting, cause):
    bench.configure(f"[gates]\n{setting}\n")
    bench.module.write_text("while True: pass\n")
    with pytest.raises(NotAppliedError, match=cause):
        bench.decide(bench.ready_for_paper())


def test_another_interpreter_has_the_last_word_on_syntax(tmp_path):
    (tmp_path / "rule.py").write_text("PERIOD = \n")
    for interpreter, state in ((sys.executable, ModuleState.BROKEN), ("./absent", ModuleState.UNREADABLE)):
        settings = Settings(gates=GatesSettings(interpreter=interpreter))
        assert ModuleChecks(tmp_path, settings.gates).check("rule.py").state is state


def test_a_setting_waives_the_gate_for_strategies_that_are_not_python(bench):
    strategy = bench.ready_for_paper(module="rule.pine")
    assert bench.strategy(strategy).blocking_gate == "loads"
    bench.configure("[gates]\nrequire_python_module = false\n")
    bench.cycle()
    bench.decide(strategy)
    assert bench.stage(strategy) is Stage.PAPER


def test_code_that_breaks_on_paper_asks_for_a_fix_that_needs_approval(bench):
    strategy = bench.on_paper()
    bench.module.write_text("def broken(:")
    bench.cycle()
    (fix,) = bench.tasks("type:code_fix")
    assert (bench.stage(strategy), len(bench.waiting(fix.display_id))) == (Stage.PAPER, 1)
    bench.module.write_text("")
    bench.cycle()
    assert (bench.lab.tasks.get(fix.id).status, bench.waiting()) == ("done", [])


LEAVES_A_MARK = "open(__file__ + '.ran', 'w')\n"


def has_run(module):
    return module.with_name(f"{module.name}.ran").exists()


def test_an_agents_file_runs_only_on_an_approval_that_names_it(bench):
    bench.configure("[brain]\nauto_approve_promotions = true\n")
    bench.module.write_text(LEAVES_A_MARK)
    strategy = bench.register(module=None)
    bench.lab.strategies.edit(strategy, Actor.AGENT, module=bench.module)
    bench.make_robust(strategy)
    bench.cycle()
    assert (bench.stage(strategy), has_run(bench.module)) == (Stage.GAUNTLET, False)
    shown = bench.lab.approval_evidence.gather(*bench.waiting()).consequence(Verdict.APPROVE)
    assert f"It runs {bench.module} (named by an agent)" in shown
    bench.decide(strategy)
    assert (bench.stage(strategy), has_run(bench.module)) == (Stage.PAPER, True)


def test_a_module_that_changed_after_it_was_shown_is_not_run_and_is_asked_about_anew(bench):
    strategy = bench.ready_for_paper()
    (first,) = bench.waiting()
    bench.module.write_text(LEAVES_A_MARK)
    assert "Its module changed" in bench.lab.approval_evidence.gather(first).warnings[0]
    with pytest.raises(NotAppliedError, match="changed after this was asked"):
        bench.decide(strategy)
    assert not has_run(bench.module)
    assert (bench.cycle(), bench.cycle()) == (["request_promotion"], [])
    assert bench.lab.approvals.get(first.id).decision == "withdrawn"
    bench.decide(strategy)
    assert has_run(bench.module)


def test_naming_another_file_withdraws_the_request_even_if_its_content_is_the_same(bench):
    strategy = bench.ready_for_paper()
    (twin := bench.home / "twin.py").write_bytes(bench.module.read_bytes())
    bench.lab.strategies.edit(strategy, Actor.AGENT, module=twin)
    assert bench.waiting() == []


def test_only_the_approved_bytes_are_run(tmp_path):
    (module := tmp_path / "rule.py").write_text("PERIOD = 14\n")
    checks = ModuleChecks(tmp_path, GatesSettings())
    approved = checks.check("rule.py").digest
    module.write_text(LEAVES_A_MARK)
    assert (checks.try_import("rule.py", approved).problem, has_run(module)) == (
        "it changed while it was checked",
        False,
    )


def test_checking_syntax_with_another_interpreter_runs_nothing_that_lies_beside_the_module(tmp_path):
    (tmp_path / "rule.py").write_text("PERIOD = \n")
    (beside := tmp_path / "signal.py").write_text(LEAVES_A_MARK)
    ModuleChecks(tmp_path, GatesSettings(interpreter=sys.executable)).check("rule.py")
    assert not has_run(beside)
