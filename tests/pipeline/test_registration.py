import re
import shlex
from dataclasses import replace
from datetime import date

import pytest

from forven_tui.core.errors import ForbiddenError, InvalidInputError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.pipeline.proposal import roles_text
from forven_tui.strategies.records import Offer, Role
from forven_tui.trades.rules import TradeLabels
from tests.review.folders import backtest, dry_run, gains

IN, OUT, FOLD, NEAR, PLAIN, NONE = "in-sample", "out-of-sample", "walk-forward", "perturbation", "backtest", "none"


def run(years, sharpe=1.0, name="Dip", asset="SPY", **params):
    first, _, last = str(years).partition("-")
    dates = {"start": f"{first}-01-01", "end": f"{last or first}-12-31"}
    figures = {"trades": 50, "sharpe": sharpe, "max_drawdown": 0.1, "total_return": sharpe / 10}
    return {"strategy": name, "asset": asset, "params": params, **dates, **figures}


def store(lab, *runs):
    ids = lab.ingest.value([*runs], "a test", Actor.USER).run_ids
    lab.judge_runs()
    return ids


def roles(proposal):
    return [roles_text(each.roles) for each in sorted(proposal.runs, key=lambda each: each.run.run_id)]


def register(lab, name="Dip", **options):
    return lab.registration.confirm(lab.registration.propose(name, **options), Actor.USER)


def attached(lab, name="Dip"):
    return sorted((each.run_id, each.role.value) for each in lab.strategies.detail(name).runs)


UNDATED = {"start": None, "end": None}
SEARCH = (run(2020, 2.0, n=10), run(2020, 0.5, n=14), run(2020, 1.0, n=50))


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([run(2020)], [PLAIN]),
        ([run("2018-2020"), run(2021)], [IN, OUT]),
        ([run("2018-2021"), run(2018), run(2021)], [PLAIN, NONE, NONE]),
        ([*SEARCH, run(2021, -1, n=14)], [NEAR, IN, NONE, OUT]),
        (SEARCH, [NONE] * 3),
        ([*SEARCH, run("2020-2021", n=14)], [NEAR, IN, NONE, PLAIN]),
        ([*SEARCH, run(2019, n=14)], [NEAR, IN, NONE, PLAIN]),
        ([*SEARCH, run(2021, n=14), run("2020-2021", n=14)], [NEAR, IN, NONE, OUT, NONE]),
        ([*SEARCH, run("2021-2022", n=14), run(2021, n=50)], [NEAR, IN, NONE, OUT, NONE]),
        ([*SEARCH, run(2021, n=14), run(2021, n=99), run(2022, n=14)], [NEAR, IN, NONE, PLAIN, NONE, OUT]),
        ([*SEARCH, run(2021, n=14), run(2022, -2, n=14)], [NEAR, IN, NONE, f"{OUT}+{FOLD}", f"{OUT}+{FOLD}"]),
        ([*SEARCH, run(2021, n=14), run(2022, -2)], [NEAR, IN, NONE, OUT, PLAIN]),
        ([run(2020), run("2021-2022"), run(2021), run(2022)], [IN, OUT, FOLD, FOLD]),
        ([run(2020), run(2021, 0.2), run(2021, 2.0)], [PLAIN, IN, IN]),
        ([run(2020), run(2021), run(2021, name="Dip_v2")], [PLAIN, IN]),
        ([run(2020), run(2021), run(2021, name="Dip_v2", asset="QQQ")], [IN, OUT]),
        ([run("2010-2019", n=1), run(2017, n=5), run(2018, n=7)], [PLAIN, NONE, NONE]),
        ([run("2010-2019", n=1), run("2020-2022", n=1), run(2017, n=5), run(2018, n=7)], [IN, OUT, FOLD, FOLD]),
        ([run(2020), run(2021), *(run("2019-2022", name=f"Dip_v{n}") for n in (2, 3))], [IN, IN]),
        ([run(2020), run(2021), *(run("2019-2022", name="Dip_v2", n=n) for n in (2, 3))], [IN, IN]),
        ([run(2020), run(2021), run(2021, name="Dip_v2", asset="QQQ, SPY") | {"end": "2021-12-20"}], [PLAIN, IN]),
        ([run(2020), run(2021, 0.2), run(2021, 2.0) | {"end": "2022-01-03"}], [PLAIN, IN, IN]),
        ([run(2020), run(2021, 0.2, asset="QQQ, SPY"), run(2021, 2.0)], [PLAIN, IN, IN]),
        ([run(2020), run(2020, -1, asset="QQQ"), run(2020, -2, asset="IWM"), run(2021)], [IN, NONE, NONE, OUT]),
        ([run(2020), run(2020, -1, asset="QQQ"), run(2021), run(2021, -1, asset="QQQ")], [IN, IN, OUT, OUT]),
        (
            [run(2020, n=1), run(2021, n=1), run(2020, n=8) | UNDATED, run(2020, n=9) | UNDATED],
            [PLAIN, PLAIN, NONE, NONE],
        ),
        (
            [run(2020, n=1), run(2021, n=1), run(2020, -1, n=1, rsi=5), run(2020, -2, n=1, rsi=90)],
            [IN, OUT, NONE, NONE],
        ),
        ([run(2020, roi="a"), run(2021, roi="a"), run(2020, -1, roi="b")], [IN, OUT, NONE]),
    ],
    ids=[
        "one run",
        "a later run",
        "parts of one long run",
        "the setting that went on, though it was the worst and then lost",
        "a sweep alone singles out none",
        "overlapping the search",
        "before the search",
        "a run that only joins the two",
        "a later run of another setting",
        "a holdout that was searched too",
        "every holdout counts",
        "a later run that states no setting",
        "parts of a holdout",
        "a rerun that hides its change",
        "a variant on the same dates",
        "a variant on another market",
        "no folds without a holdout",
        "refitted folds",
        "earlier versions tried on all the dates",
        "a search under an earlier name",
        "a variant on nearly the same dates and markets",
        "a rerun with a few more days",
        "a rerun without the market that lost",
        "markets that were screened out",
        "a market that was carried on and lost",
        "a search without dates",
        "epochs that state more than its backtests",
        "a change that has no size",
    ],
)
def test_roles_follow_from_dates_and_settings(lab, runs, expected):
    store(lab, *runs)
    assert roles(lab.registration.propose("dip")) == expected


@pytest.mark.parametrize(
    ("best", "expected"), [({}, [IN, OUT]), ({"sharpe": 3.0}, [PLAIN, IN]), ({"total_return": 0.3}, [PLAIN, IN])]
)
def test_neighbours_around_a_holdout_are_a_search_if_it_was_the_best_of_them(lab, best, expected):
    around = [run(2021, 0.9, a=8, b=5), run(2021, 1.2, a=12, b=5), run(2021, 1.1, a=10, b=6)]
    store(lab, run(2020, a=10, b=5), run(2021, a=10, b=5) | best, *around)
    assert roles(lab.registration.propose("Dip")) == [*expected, NEAR, NEAR, NEAR]


@pytest.mark.parametrize("other", [{"n": 99}, {"n": 14, "asset": "QQQ"}])
def test_excluding_the_tries_that_lost_makes_no_holdout_of_the_one_that_won(lab, other):
    *_, loser = store(lab, *SEARCH, run(2021, n=14), run(2021, -1, **other))
    lab.runs.set_excluded([loser], True, Actor.USER)
    assert roles(lab.registration.propose("Dip")) == [NEAR, IN, NONE, PLAIN]


def test_a_search_that_is_imported_later_casts_doubt_on_the_holdout(lab):
    store(lab, run(2020, n=14), run(2021, n=14))
    register(lab)
    assert lab.registration.propose("Dip").warnings() == []
    store(lab, run("2020-2021", n=40), run("2020-2021", n=50))
    assert "Holdout 2 is on dates that other runs searched" in lab.registration.propose("Dip").warnings()[0]


@pytest.mark.parametrize(("asset", "said"), [("SPY", "Run 2 repeats another"), ("QQQ", "several markets")])
def test_a_run_that_ends_it_is_named_and_may_be_of_something_else(lab, asset, said):
    store(lab, run(2020, 0.5) | {"max_drawdown": 0.6}, run(2020, asset=asset))
    proposal = lab.registration.propose("Dip")
    assert "(run 1 fell the most of 2 runs)" in proposal.outlook()[0]
    assert [said in each for each in proposal.notes] == [True]


@pytest.mark.parametrize("is_registered", [False, True])
def test_tests_of_its_worst_spells_do_not_outvote_the_whole(lab, is_registered):
    store(lab, run("2015-2020"), run(2021))
    if is_registered:
        register(lab)
    store(lab, run(2018, -1), run(2020, -2))
    register(lab)
    lab.brain.run()
    assert (attached(lab), lab.strategies.get("Dip").stage) == ([(1, IN), (2, OUT)], "gauntlet")


def test_a_fall_across_the_split_is_told_though_its_run_has_no_role(lab):
    store(lab, *SEARCH, run(2021, n=14), run("2020-2021", n=14) | {"max_drawdown": 0.45})
    assert lab.registration.propose("Dip").warnings() == ["Run 5 has its setting and fell 45.0%, but no gate reads it."]


def test_what_the_review_holds_against_it_is_said_before_registering(cli, home, shared):
    cli("--home", home, "ingest", shared / "researcher")
    proposal = cli.json("--home", home, "strategies", "register", "HarmonicDivergence_fix")
    too_good, forward = proposal["warnings"]
    assert ("too good to be true" in too_good, "below its backtest" in forward) == (True, True)
    assert "user_data/strategies" in cli("--home", home, "strategies", "register", "twinturboV8").output


def test_a_run_without_dates_keeps_a_holdout_from_counting(lab):
    store(lab, run(2020), run(2021), run(2020, 0.7) | UNDATED)
    assert "may overlap backtest run 3" in lab.registration.propose("Dip").outlook()[0]


def test_a_sweep_stays_on_offer_until_a_setting_is_chosen(lab):
    store(lab, *(run(2020, a / 10 + b / 100, a=a, b=b) for a in range(10, 40) for b in range(10, 30)))
    register(lab)
    assert (attached(lab), lab.strategies.offers()) == ([], [Offer("S00001", "Dip", 600, 0)])
    proposal = lab.registration.propose("Dip", setting_of_run=1)
    assert proposal.tally == "1 in-sample, 20 perturbation, 579 without a role"
    lab.registration.confirm(proposal, Actor.USER)
    assert lab.strategies.offers() == []


def test_a_holdout_cannot_be_had_by_choosing_another_setting_later(lab):
    store(lab, *SEARCH)
    register(lab, setting_of_run=2)
    store(lab, run(2021, n=10))
    assert roles(lab.registration.propose("Dip")) == [NONE]
    with pytest.raises(InvalidInputError, match="Run 2 is attached, and has another setting"):
        lab.registration.propose("Dip", setting_of_run=4)


def test_a_correction_meets_the_checks_of_attaching(lab):
    store(lab, *SEARCH, run(2021, -1, n=14))
    proposal = lab.registration.propose("Dip").with_roles({1: (Role.OUT_OF_SAMPLE,), 4: ()})
    assert proposal.warnings() == [
        "Without your corrections it fails. Sharpe, out of sample: -1.00, must be at least 0.30.",
        "Not counted: run 1 overlaps in-sample run 2.",
        "Run 4 is dropped as a holdout, but a bad result still counts against going live.",
        "Run 1 was not proposed as a holdout: it has another setting.",
    ]
    assert "overlaps in-sample run 2" in lab.registration.confirm(proposal, Actor.USER).blocker
    with pytest.raises(InvalidInputError, match="Run 9 is not"):
        proposal.with_roles({9: ()})


def test_registration_is_all_or_nothing_and_only_an_operators(lab):
    store(lab, run(2020), run(2021))
    proposal = lab.registration.propose("Dip")
    first, last = proposal.runs
    with pytest.raises(NotFoundError):
        lab.registration.confirm(
            replace(proposal, runs=(first, replace(last, run=replace(last.run, run_id=99)))), Actor.USER
        )
    with pytest.raises(ForbiddenError):
        lab.registration.confirm(proposal, Actor.AGENT)
    assert lab.strategies.find("Dip") is None


def test_later_runs_are_offered_once_and_never_counted_unasked(lab):
    store(lab, run(2020, n=14))
    register(lab)
    store(lab, run(2021, -1, n=14), run(2020, n=99), run("2020-2021", n=14, asset="QQQ"), run(2021, name="Other"))
    lab.runs.set_excluded([4], True, Actor.USER)
    assert (attached(lab), lab.strategies.detail("Dip").offer.summary) == ([(1, PLAIN)], "2 runs")
    register(lab)
    assert (attached(lab), lab.strategies.offers()) == ([(1, PLAIN), (2, OUT)], [])
    assert roles(lab.registration.propose("Dip", also=None)) == [PLAIN, OUT, NONE]


def test_a_later_rerun_that_hides_its_change_is_offered_as_a_neighbour(lab):
    store(lab, run(2020))
    register(lab)
    store(lab, run(2020, 0.8))
    assert roles(lab.registration.propose("Dip")) == [NEAR]


def test_the_neighbours_to_run_are_near_and_untried(lab):
    store(lab, run(2020, k=1, n=10), run(2021, k=1, n=10), run(2020, 0.8, k=1, n=12))
    register(lab)
    lab.brain.run()
    (step,) = (each.next for each in lab.strategies.detail("Dip").gates if each.name == "perturbation")
    assert step.text == "Backtest it 2 times on 2020-01-01 to 2020-12-31, each time changing one parameter: n=8; n=11."


def test_a_strategy_under_another_name_is_offered_the_runs_and_trades_of_its_runs_name(lab):
    first, _ = store(lab, run(2020), run(2021))
    lab.strategies.attach(lab.strategies.add("Mine", Actor.USER).id, [first], Role.BACKTEST, Actor.USER)
    trades = [{"closed_at": f"2022-01-0{day}", "pnl": day, "kind": "paper"} for day in (1, 2)]
    lab.trades.import_value(trades, "a test", TradeLabels(strategy="Dip", allow_unknown=True), actor=Actor.USER)
    assert lab.strategies.offers() == [Offer("S00001", "Mine", 1, 2)]
    assert register(lab).name == "Mine"
    assert (lab.strategies.detail("Mine").paper.closed, lab.strategies.offers()) == (2, [])


def test_the_module_is_found_by_reading_and_two_are_left_to_the_user(lab, tmp_path):
    strategies = tmp_path / "user_data" / "strategies"
    (strategies / "old").mkdir(parents=True)
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Dip(object): ...\n"
    (strategies / "mine.py").write_text(code)
    (strategies / "Dip.py").write_text('"""\nclass Dip(object):\n"""\nclass Dip2: ...\n')
    lab.ingest.paths([backtest(tmp_path / "user_data" / "backtest_results", "Dip", 1)], Actor.USER)
    lab.judge_runs()
    assert lab.registration.propose("Dip").module == str(strategies / "mine.py")
    (strategies / "old" / "copy.py").write_text(code)
    proposal = lab.registration.propose("Dip")
    assert (proposal.module, len(proposal.modules), (tmp_path / "ran").exists()) == (None, 2, False)


def follow(step, folder, name):
    """Runs what a step says, as freqtrade would, with a good result each time."""
    changes = [float(each) for each in re.findall(r"stoploss=(-[\d.]*\d)", step["text"])]
    for command in step["command"].splitlines() * max(1, len(changes)):
        words = shlex.split(command)
        assert words[:4] == ["freqtrade", "backtesting", "--strategy", name]
        first, stop = map(date.fromisoformat, words[-1].split("-"))
        setting = {"stoploss": changes.pop()} if changes else {}
        yield backtest(folder, name, 2.0, (stop - first).days, str(first), len([*folder.iterdir()]), **setting)


@pytest.mark.parametrize("start", ["2023-01-01", "2025-12-20"], ids=["later dates", "only earlier dates"])
@pytest.mark.parametrize("by_offer", [False, True])
def test_doing_what_each_missing_gate_says_leads_to_a_live_request(cli, home, tmp_path, by_offer, start):
    name, folder = "Dip $(x) 'a'", tmp_path / "results"
    (module := tmp_path / "code.py").write_text("")

    def do(*words):
        return cli.json("--home", home, *words)

    do("ingest", backtest(folder, name, 2.0, start=start))
    detail, needed = do("strategies", "register", name, "--yes")["strategy"], []
    while gate := next((each for each in detail["gates"] if each["result"] == "missing"), None):
        assert gate["needs"] not in needed
        needed.append(gate["needs"])
        files = [*follow(gate["next"], folder, name)] if gate["next"]["command"] else [module]
        if by_offer and files != [module]:
            do("ingest", *files)
            do("strategies", "register", name, "--yes")
        else:
            do(*(each for word in gate["next"]["then"].split()[1:] for each in (files if "FILE" in word else [word])))
        do("brain", "run")
        detail = do("strategies", "show", name)
    assert needed == ["out_of_sample", "walk_forward", "perturbation", "provide_module"]
    do("approvals", "approve", 1)
    assert "--dry-run" in do("strategies", "show", name)["gates"][0]["next"]["command"]
    do("ingest", dry_run(tmp_path / "dry.sqlite", name, gains(6, 30), "2026-11-20"))
    step = next(each["next"] for each in do("strategies", "show", name)["gates"] if each["next"])
    assert [*step] == ["text", "command", "then"]
    do(*step["then"].replace("AMOUNT", "10000").split()[1:])
    do("brain", "run")
    assert do("strategies", "show", name)["blocker"] == "waits for approval to go live"


def test_the_sample_folder_leads_to_verdicts_a_skill_and_an_approval(cli, home, tmp_path):
    def do(*words):
        return cli.json("--home", home, *words)

    folder = tmp_path / "research"
    do("sample", folder)
    assert "not an empty folder" in cli("sample", folder).output
    do("ingest", folder)
    assert [each["verdict"] for each in do("review")] == ["holds", "could_be_luck", "too_good", "loses"]
    for preview in ((), ("--yes", "--dry-run")):
        assert do("strategies", "register", "SnapBack_2", *preview)["applied"] is False
    assert do("strategies", "list") == []
    done = do("strategies", "register", "SnapBack_2", "--yes")
    assert [each["role"] for each in done["runs"]] == [IN, OUT, *[FOLD] * 3, *[NEAR] * 4]
    assert (done["module"], done["cites"][0]) == (str(folder / "strategies/SnapBack_2.py"), "indicator-snap-back-1d")
    assert [each["requested_status"] for each in do("approvals", "list")] == ["paper"]
    assert do("strategies", "register", "MacdFast_SPX")["cites"] == []


def test_corrections_on_the_command_line(cli, lab, home):
    store(lab, run(2020), run(2021))

    def do(*words):
        return cli("--home", home, "strategies", *words)

    for wrong, said in (
        ("2", "like 7="),
        ("x=none", "like 7="),
        ("2=best", "none."),
        ("2=backtest+in-sample", "one of"),
    ):
        assert (result := do("register", "Dip", "--yes", "--role", wrong)).exit_code == 2
        assert said in result.output
    assert "The nearest is Dip" in do("register", "Dipp").output
    assert "no readable skill" in do("register", "Dip", "--yes", "--role", "2=none", "--cite", "mine").output
    assert attached(lab) == [(1, IN)]
    assert "Attached 1 run to S00001 as out-of-sample" in do("attach", "Dip", 2, "--as", OUT).output
    do("register", "Dip", "--yes", "--role", "1=backtest")
    do("edit", "Dip", "--uncite", "mine")
    assert (attached(lab), lab.strategies.get("Dip").cited_skills) == ([(1, PLAIN), (2, OUT)], ())


def test_a_losing_holdout_of_a_real_hyperopt_is_proposed(cli, home, shared):
    cli("--home", home, "ingest", shared / "freqtrade-workflow")
    proposal = cli.json("--home", home, "strategies", "register", "MyStrat_v3")
    given = [(each["start"][:10], each["role"]) for each in proposal["runs"] if each["role"]]
    assert given == [("2023-11-15", IN), ("2024-01-01", OUT), ("2024-04-01", OUT)]
    assert (proposal["holdup"]["result"], proposal["trades"]) == ("fail", 50)


def test_a_forven_home_has_no_offers_and_says_why_it_cannot_register(cli, forven_home, request):
    assert request.getfixturevalue("attached").strategies.offers() == []
    result = cli("--home", forven_home, "strategies", "register", "Dip")
    assert (result.exit_code, "Forven" in result.output) == (1, True)
