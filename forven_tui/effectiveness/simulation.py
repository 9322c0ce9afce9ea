"""Synthetic labs in which the truth is known, to measure how often each verdict is wrong."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from random import Random

from forven_tui.core.errors import InvalidInputError
from forven_tui.effectiveness.rules import Stamp, Verdict, WinRates, measure_lift, replay, stamp
from forven_tui.effectiveness.settings import EffectivenessSettings

MAX_TRADES = 5_000_000
MAX_SKILLS = 100_000
MAX_LABS = 100_000


@dataclass(frozen=True)
class Scenario:
    """How the labs are made. Skills are dealt to the domains in turn, the good ones first."""

    trades: int = 500
    skills: int = 20
    domains: int = 4
    base_rate: float = 0.45
    #: What each good skill that a strategy cites adds to its win rate.
    edge: float = 0.15
    good_share: float = 0.4
    #: The fewest and the most skills that a strategy cites.
    cited: tuple[int, int] = (1, 1)
    trades_per_strategy: int = 1
    #: The standard deviation of strategies' own win rates.
    deviation: float = 0.0
    labs: int = 200
    seed: int = 0
    #: Also judge lift after every strategy, and count a verdict given at any moment.
    every_look: bool = False

    def __post_init__(self) -> None:
        fewest, most = self.cited
        per_domain = self.skills // max(1, self.domains)
        for holds, demand in (
            (1 <= self.trades <= MAX_TRADES, f"trades must be from 1 to {MAX_TRADES:,}"),
            (1 <= self.skills <= MAX_SKILLS, f"skills must be from 1 to {MAX_SKILLS:,}"),
            (1 <= self.domains <= self.skills, "domains must be from 1 to the number of skills"),
            (0 <= self.base_rate <= 1, "the base rate must be a fraction from 0 to 1"),
            (0 <= self.edge <= 1, "the edge must be a fraction from 0 to 1"),
            (0 <= self.good_share <= 1, "the share of good skills must be from 0 to 1"),
            (0 <= self.deviation <= 1, "the deviation must be a fraction from 0 to 1"),
            (0 <= fewest <= most, "skills cited together must be a count or a range like 1-3"),
            (most <= per_domain, f"a strategy cannot cite {most} of a domain's {per_domain} skills"),
            (self.trades_per_strategy >= 1, "trades per strategy must be 1 or more"),
            (1 <= self.labs <= MAX_LABS, f"labs must be from 1 to {MAX_LABS:,}"),
        ):
            if not holds:
                raise InvalidInputError(f"Cannot simulate this: {demand}.")

    @property
    def good_skills(self) -> int:
        return round(self.skills * self.good_share)


@dataclass
class Score:
    """How a verdict fared on every simulated skill."""

    good: int = 0
    useless: int = 0
    good_named: int = 0
    useless_named: int = 0
    useless_ever_named: int = 0

    def add(self, *, good: bool, named: bool, ever_named: bool) -> None:
        """Count one skill."""
        if good:
            self.good += 1
            self.good_named += named
        else:
            self.useless += 1
            self.useless_named += named
            self.useless_ever_named += ever_named

    def rates(self, *, every_look: bool) -> dict[str, float | None]:
        """The figures, each None where no skill could have counted toward it."""
        right = self.good_named + self.useless - self.useless_named
        return {
            "false_positive_rate": _share(self.useless_named, self.useless),
            "false_positive_rate_any_look": (_share(self.useless_ever_named, self.useless) if every_look else None),
            "found_rate": _share(self.good_named, self.good),
            "accuracy": _share(right, self.good + self.useless),
        }


@dataclass
class Simulation:
    """The scores of `proven` and of `helps` over all labs of a scenario."""

    scenario: Scenario
    proven: Score
    lift: Score
    useless_said_to_hurt: int = 0

    def verdicts(self) -> dict[str, dict[str, float | None]]:
        """Each verdict's figures. The proven rule looks after every trade in any case."""
        return {
            "proven": self.proven.rates(every_look=True),
            "lift": self.lift.rates(every_look=self.scenario.every_look)
            | {"false_hurts_rate": _share(self.useless_said_to_hurt, self.lift.useless)},
        }

    def as_json(self) -> dict[str, object]:
        """The result for scripts."""
        return {"scenario": asdict(self.scenario), **self.verdicts()}


@dataclass(slots=True)
class _SyntheticSkill:
    good: bool
    stamps: list[Stamp] = field(default_factory=list)
    citers: WinRates = field(default_factory=WinRates)
    ever_helped: bool = False


def simulate(
    scenario: Scenario,
    rules: EffectivenessSettings,
    on_lab: Callable[[], object] | None = None,
) -> Simulation:
    """Run the scenario's labs through the rules that judge real ones."""
    result = Simulation(scenario, Score(), Score())
    for number in range(scenario.labs):
        for skill, verdict in _run_lab(scenario, rules, Random(f"{scenario.seed}/{number}")):
            proof = replay(skill.stamps, rules)
            ever_proven = proof.proven_ms is not None
            result.proven.add(good=skill.good, named=proof.proven, ever_named=ever_proven)
            result.lift.add(good=skill.good, named=verdict is Verdict.HELPS, ever_named=skill.ever_helped)
            result.useless_said_to_hurt += verdict is Verdict.HURTS and not skill.good
        if on_lab:
            on_lab()
    return result


def _run_lab(
    scenario: Scenario, rules: EffectivenessSettings, random: Random
) -> Iterator[tuple[_SyntheticSkill, Verdict]]:
    """Each skill with its trades, and the verdict that its lift ends with."""
    skills = [_SyntheticSkill(number < scenario.good_skills) for number in range(scenario.skills)]
    domains = [(skills[first :: scenario.domains], WinRates()) for first in range(scenario.domains)]
    win, loss = stamp(0, won=True), stamp(0, won=False)

    def verdict(skill: _SyntheticSkill, everyone: WinRates) -> Verdict:
        lift = measure_lift(skill.citers, everyone, rules)
        return lift.verdict if lift else Verdict.UNKNOWN

    for number, made in enumerate(range(0, scenario.trades, scenario.trades_per_strategy)):
        pool, everyone = domains[number % scenario.domains]
        cited = _draw(pool, scenario.cited, random)
        rate = scenario.base_rate + scenario.edge * sum([skill.good for skill in cited])
        if scenario.deviation:
            rate += random.gauss(0, scenario.deviation)
        trades = min(scenario.trades_per_strategy, scenario.trades - made)
        stamps = [win if random.random() < rate else loss for _ in range(trades)]
        wins = stamps.count(win)
        everyone.add(wins, trades)
        for skill in cited:
            skill.stamps += stamps
            skill.citers.add(wins, trades)
        if scenario.every_look:
            for skill in pool:
                if not (skill.good or skill.ever_helped):
                    skill.ever_helped = verdict(skill, everyone) is Verdict.HELPS
    for pool, everyone in domains:
        for skill in pool:
            yield skill, verdict(skill, everyone)


def _draw(pool: list[_SyntheticSkill], cited: tuple[int, int], random: Random) -> list[_SyntheticSkill]:
    if cited == (1, 1):  # The usual case, which `sample` makes several times slower.
        return [pool[int(random.random() * len(pool))]]
    return random.sample(pool, random.randint(*cited))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
