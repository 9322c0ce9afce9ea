import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import create_lab, open_lab
from forven_tui.runs.records import RunLabels
from forven_tui.skills.rules import SKILL_TYPES
from tests.learning.feeding import (
    FAILS,
    WORKS,
    all_skills,
    feed,
    files,
    hypotheses,
    run,
    skill,
    skill_names,
    store,
    yearly,
)


def test_a_hypothesis_opens_climbs_and_becomes_a_skill_at_three(lab):
    assert feed(lab, yearly(1.0)).names("opened") == [WORKS]
    feed(lab, yearly(1.2, first=2001))
    hypothesis = hypotheses(lab)[WORKS]
    assert (hypothesis.id, hypothesis.count, hypothesis.backtest_ids) == ("h-001", 2, ("1", "2"))
    assert (
        hypothesis.needs == "needs 1 more supporting backtest and strength 1.645 (it has 1.56); covered: 2000 to 2001"
    )
    assert (hypothesis.strength, hypothesis.years) == pytest.approx((1.556, 2), abs=0.005)

    assert feed(lab, yearly(0.8, first=2002)).names("promoted") == [WORKS]
    learned = skill(lab)
    assert (learned.type, learned.confidence, learned.sample_size, learned.periods) == ("indicator", 0.6558, 3, 3)
    assert (
        learned.description
        == "RSI worked on 1d in 3 of 3 backtests of RsiDip (2000 to 2002): pooled Sharpe 1.00. From backtests only."
    )
    assert [(each.version, each.change_summary) for each in lab.skills.history(WORKS)] == [
        (1, "Promoted from h-001: 3 of 3 backtests in support, over 3 years, at strength 1.73.")
    ]
    assert [(each["period"], each["sharpe"]) for each in lab.skills.detail(WORKS).evidence] == [
        ("2000", 1.0),
        ("2001", 1.2),
        ("2002", 0.8),
    ]
    assert hypotheses(lab) == {}


def test_a_sweep_over_one_period_climbs_in_count_and_not_in_strength(lab):
    feed(lab, [run(1 + step / 100) for step in range(50)])
    found = hypotheses(lab)[WORKS]
    assert (skill_names(lab), found.count, found.strength) == ([], 50, pytest.approx(1.245, abs=0.005))


def test_hypotheses_are_listed_nearest_to_promotion_first(lab):
    feed(lab, yearly(1, 1, family="second") + yearly(3, family="third") + yearly(0.9, 0.9, 0.9, family="first"))
    feed(lab, yearly(1, 1, 1, -2.5, family="last"))
    lab.skills.refresh()
    rows = [each.pattern for each in lab.hypotheses.listing.rows() if each.pattern.startswith("indicator")]
    assert rows == [f"indicator-{name}-1d" for name in ("first", "second", "third", "last")]


def test_losing_periods_block_a_promotion_and_later_contest_a_skill(lab):
    feed(lab, yearly(1, 1, 1, 0.2, 0.2))
    assert hypotheses(lab)[WORKS].needs.startswith("needs strength 1.645 (it has 1.52)")
    feed(lab, yearly(1, first=2005))
    assert not skill(lab).contested
    feed(lab, yearly(-1, first=2006))
    assert skill(lab).contested
    assert "4 of 7" in skill(lab).description
    assert lab.learning.explain(skill(lab))[-1].text.startswith(
        "Contested: to be promoted today it would need strength"
    )
    feed(lab, yearly(1, 1, 1, first=2007))
    assert not skill(lab).contested


def test_all_five_types_are_learned(lab):
    rising = {"total_return": 0.5, "market_return": 0.2}
    runs = yearly(1, 1, 1, params={"n": 2}) + yearly(2, 2, 2, params={"n": 3})
    runs += yearly(-1, -1, -1, strategy="MacdTrend") + yearly(2, 2, 2, strategy="BbRsi", **rising)
    feed(lab, runs)
    learned = {each.type: each.name for each in all_skills(lab)}
    assert set(learned) == set(SKILL_TYPES)
    assert learned["params"] == "params-rsi-1d-n-3"
    assert skill(lab, learned["regime"]).regime == "TREND_UP"


def test_a_better_setting_takes_the_place_of_the_one_before(lab):
    feed(lab, yearly(2, 2, 2, params={"n": 2}) + yearly(*[0.6] * 4, params={"n": 9}))
    report = feed(lab, yearly(*[3] * 4, params={"n": 3}) + yearly(*[0.1] * 4, params={"n": 20}))
    assert (report.names("promoted"), report.names("replaced")) == (["params-rsi-1d-n-3"], ["params-rsi-1d-n-2"])
    lab.skills.restore("params-rsi-1d-n-2", Actor.USER)
    feed(lab, yearly(3, first=2004, params={"n": 3}))
    assert {"params-rsi-1d-n-2", "params-rsi-1d-n-3"} <= set(skill_names(lab))


def test_only_the_leading_setting_has_a_hypothesis(lab):
    feed(lab, [run(2, params={"n": 2}), run(1, params={"n": 9})])
    feed(lab, yearly(3, 3, params={"n": 3}) + yearly(0.6, 0.6, params={"n": 20}))
    assert [name for name in hypotheses(lab) if name.startswith("params")] == ["params-rsi-1d-n-3"]


def test_every_run_has_its_reason(lab):
    overlapping = run(2, start="2002-07-01", end="2003-06-30")
    ids = store(lab, [*yearly(1, 1, 1), overlapping, run(2, trades=9), run(None), run(-1, strategy="Sma")])
    assert lab.learning.decision(ids[0]) is None
    report = lab.learning.learn()
    assert [(each.decision, each.counted, each.reason) for each in map(lab.learning.decision, ids[2:])] == [
        ("update_skill", True, f"counts for {WORKS}"),
        ("update_skill", True, f"counts for {WORKS}"),
        ("skip", False, "under 10 trades"),
        ("skip", False, "no usable Sharpe ratio"),
        ("new_hypothesis", True, "counts for failure-sma-1d"),
    ]
    assert report.lines()[0] == "Judged 7 runs: 4 counted toward skills, 1 toward hypotheses, 2 skipped."
    assert lab.learning.finding(WORKS).sides == dict.fromkeys(ids[:4], "for")
    assert lab.learning.finding(FAILS) is None


def test_runs_without_dates_add_to_the_count_and_not_the_time_and_the_report_says_so(lab):
    report = feed(lab, [run(1, None), run(2, None), run(3, None)])
    assert (hypotheses(lab)[WORKS].count, hypotheses(lab)[WORKS].years, skill_names(lab)) == (3, 0, [])
    assert "  3 runs without dates, which add no time: give --start and --end" in report.lines()


def test_a_run_that_teaches_nothing_makes_no_version(lab, clock):
    runs = yearly(1, 1, 1)
    feed(lab, runs)
    before = files(lab)
    clock.advance(days=20)
    assert not feed(lab, runs)
    assert feed(lab, [run(2, trades=3)]).changes == []
    assert files(lab) == before


def test_the_order_of_a_batch_decides_nothing(tmp_path, clock):
    chance = random.Random(3)
    runs = [
        run(chance.gauss(mean, 0.6), year, strategy=name, params={"n": n})
        for name, mean in (("Rsi", 1.0), ("Macd", -0.5), ("Sma", 0.4))
        for year in range(2000, 2005)
        for n in range(4)
    ]
    results = []
    for attempt in range(3):
        chance.shuffle(runs)
        with create_lab(tmp_path / str(attempt), clock=clock) as lab:
            feed(lab, runs)
            texts = {name: text for name, text in files(lab).items() if name.endswith("SKILL.md")}
            results.append((texts, [(each.id, each.observation) for each in hypotheses(lab).values()]))
    assert all(results[0])
    assert results[0] == results[1] == results[2]


def test_excluding_and_including_scores_again(lab):
    ids = store(lab, yearly(1, 1, 1, 0.4))
    lab.learning.learn()
    before = skill(lab).confidence
    lab.runs.set_excluded(ids[2:], True, Actor.USER)
    lab.judge_runs()
    assert (skill(lab).confidence, skill(lab).sample_size) == (0.6213, 2)
    assert lab.learning.decision(ids[3]).reason == "excluded by the operator"
    lab.runs.set_excluded(ids, True, Actor.USER)
    lab.judge_runs()
    assert (skill(lab).confidence, skill(lab).sample_size, skill(lab).what_works) == (0.5, 0, ())
    lab.runs.set_excluded(ids, False, Actor.USER)
    lab.judge_runs()
    assert (skill(lab).confidence, skill(lab).sample_size, len(skill(lab).what_works)) == (before, 4, 1)


def test_a_hypothesis_follows_its_only_run(lab):
    ids = store(lab, yearly(1))
    lab.learning.learn()
    lab.runs.set_excluded(ids, True, Actor.USER)
    assert lab.judge_runs().names("withdrawn") == [WORKS]
    lab.runs.set_excluded(ids, False, Actor.USER)
    lab.judge_runs()
    assert hypotheses(lab)[WORKS].id == "h-002"
    lab.runs.label(ids, RunLabels(family="dips"), Actor.USER)
    lab.judge_runs()
    assert list(hypotheses(lab)) == ["indicator-dips-1d"]


def test_patterns_that_spell_alike_stay_apart(lab):
    feed(lab, yearly(1, 1, 1, family="a-b") + yearly(1, 1, 1, 1, family="a+b") + yearly(-1, -1, -1, family="c+d"))
    feed(lab, yearly(-1, -1, -1, -1, family="c-d") + yearly(1, 1, 1, strategy="均线"))
    assert sorted(each.sample_size for each in all_skills(lab)) == [3, 3, 3, 4, 4]


def test_interrupted_learning_resumes_in_another_process(lab, clock):
    store(lab, [each for number in range(30) for each in yearly(1, 1, 1, family=f"f{number}")])

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lab.learning.learn(interrupt)
    assert 0 < len(skill_names(lab)) < 30
    with open_lab(lab.home, clock=clock) as other:
        other.learning.learn()
    assert [each.version for each in all_skills(lab)] == [1] * 30


def test_several_learners_at_once_lose_and_double_nothing(lab, clock):
    def learn_year(year):
        with open_lab(lab.home, clock=clock) as own:
            return feed(own, [run(1, year)])

    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(learn_year, range(2000, 2012)))
    assert sum(len(report.names("promoted")) for report in reports) == 1
    assert sum(report.decisions.total() for report in reports) == 12
    assert (skill(lab).periods, skill(lab).confidence, hypotheses(lab)) == (12, 0.7666, {})


def test_an_idle_tick_writes_nothing(lab):
    feed(lab, yearly(1, 1, 1))
    lab.skills.archive(WORKS, Actor.USER)
    lab.learning.learn()
    before = lab.store.own.connection().total_changes
    lab.learning.learn()
    lab.consolidation.tick()
    assert lab.store.own.connection().total_changes == before


def test_new_rules_apply_to_the_runs_already_stored(lab, clock):
    feed(lab, [run(1), run(1.1), run(1.2)])
    (lab.home / "forven-tui.toml").write_text('[learning]\ncount_by = "run"\n')
    with open_lab(lab.home, clock=clock) as reopened:
        assert reopened.learning.learn().names("promoted") == [WORKS]
    assert not lab.judge_runs()


def test_a_new_prior_scores_skills_again(lab, clock):
    feed(lab, yearly(1, 1, 1))
    (lab.home / "forven-tui.toml").write_text("[learning]\nprior_votes = 1\n")
    with open_lab(lab.home, clock=clock) as reopened:
        reopened.learning.learn()
    assert skill(lab).confidence == 0.7081


def test_an_edge_planted_in_noise_is_found(lab):
    chance = random.Random(1)
    runs = [
        run(chance.gauss(1.2 if family == "planted" else 0.25, 0.7), year, family=family)
        for family in ("planted", "a", "b", "c", "d")
        for year in range(2000, 2006)
        for _ in range(6)
    ]
    assert feed(lab, runs).names("promoted") == ["indicator-planted-1d"]


def test_evidence_holds_no_null_for_forven_to_choke_on(lab):
    feed(lab, yearly(1, 1, 1))
    entries = json.loads(files(lab)[f"{WORKS}/references/evidence.json"])
    assert all(None not in entry.values() and entry["recorded_at"].endswith("+00:00") for entry in entries)
    assert lab.skills.row(WORKS).warning is None


def test_real_prices_teach_and_nothing_works_on_shuffled_ones(shared, tmp_path):
    def promoted(path):
        with create_lab(tmp_path / path.stem) as lab:
            lab.ingest.paths([path], Actor.USER)
            return lab.learning.learn().names("promoted")

    assert len(promoted(shared / "backtests/backtesting-py/index_sweep.csv")) >= 2
    from_noise = [name for path in (shared / "noise").glob("*.csv") for name in promoted(path)]
    assert all(name.startswith("failure-") for name in from_noise)


def test_nothing_is_learned_in_a_forven_home(attached):
    assert not attached.learning.learn()
    assert attached.consolidation.next_weekly() is None
