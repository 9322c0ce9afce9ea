"""Finds the patterns that a family's runs bear on, pools the runs of each, and says whether that makes a skill."""

import hashlib
import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from statistics import NormalDist
from typing import Literal, NamedTuple

from forven_tui.core.families import members
from forven_tui.core.periods import DAYS_A_YEAR, Period, days_covered, span_of
from forven_tui.evidence.candidates import candidate_among, varying_params
from forven_tui.evidence.luck import Searches
from forven_tui.evidence.pooling import Pooled, Stretch, pool, total
from forven_tui.evidence.trials import Family, Swings, Traded, Trial, by_name, names_too_good
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.runs.wording import HOW_TO_NAME, setting_text
from forven_tui.skills.rules import MAX_NAME_LENGTH, skill_name

PatternType = Literal["indicator", "combo", "failure", "regime", "params"]

_DIGEST_LENGTH = 6
_MOST_PARAMETERS = 3
_ROI_TABLE = re.compile(r'minimal_roi=\{"0": (\d{1,6}(?:\.\d+)?)[^}]*\}')
_STOP = re.compile(r"stoploss=-(\d{1,6}(?:\.\d+)?)")
_TABLE = re.compile(r"=[{\[][^}\]]*[}\]]")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Latin letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)

Side = Literal["for", "against"]

#: This many paper or live trades can contest a skill.
CONTESTING_TRADES = 30
#: Up to this many days are told by quarter, and more by year.
_MOST_DAYS_BY_QUARTER = 2 * DAYS_A_YEAR + 1

NO_FAMILY = f"no strategy name or family: {HOW_TO_NAME} or --family"
TOO_GOOD = "a run of its strategy is too good to be true"


class Pattern(NamedTuple):
    """One claim about a strategy family."""

    type: PatternType
    family: str
    timeframe: str | None = None
    regime: str | None = None
    setting: str = ""

    @property
    def claims_failure(self) -> bool:
        return self.type == "failure"

    @property
    def key(self) -> str:
        """Tells any two patterns apart, which a name cannot always do."""
        return json.dumps(self)

    def name(self, varying: str = "") -> str:
        """Such as ``failure-sma-1d``, by Forven's rule for folders. A setting is named by what varies."""
        text = self._spelled_out(varying)
        plain = skill_name(text)
        return plain if len(plain) < MAX_NAME_LENGTH and text.isascii() else self.distinct_name(varying)

    def distinct_name(self, varying: str = "") -> str:
        """For when the plain name loses too much, or belongs to another pattern."""
        digest = hashlib.sha256(self.key.encode()).hexdigest()[:_DIGEST_LENGTH]
        stem = skill_name(self._spelled_out(varying))[: MAX_NAME_LENGTH - _DIGEST_LENGTH - 1].rstrip("-")
        return f"{stem}-{digest}"

    def _spelled_out(self, varying: str) -> str:
        # Names are lower-case, where a month ("1M") would read as a minute.
        timeframe = re.sub(r"(?<=\d)M$", "mo", self.timeframe or "")
        words = [self.type, self.regime or "", self.family, timeframe]
        for parameter in _parameters(varying or self.setting):
            if len(words) == 4 or len(" ".join([*words, parameter])) < MAX_NAME_LENGTH:
                words.append(parameter)
        return unaccented(" ".join(words))


def _parameters(setting: str) -> list[str]:
    """The first few, as a trader would say them: `stoploss=-0.1` is "stoploss 10pct", and a table is left out."""
    text = _ROI_TABLE.sub(lambda found: f"roi={float(found[1]) * 100:.1f}pct", setting)
    text = _STOP.sub(lambda found: f"stoploss={float(found[1]) * 100:.1f}pct", _TABLE.sub("", text))
    text = re.sub(r"(?<=\d)\.(?=\d)", "p", text.replace(".0pct", "pct")).replace("=-", "=minus")
    return text.split(", ")[:_MOST_PARAMETERS] if text else []


def pattern_from_key(key: str) -> Pattern:
    return Pattern(*json.loads(key))


def unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)


class Part(NamedTuple):
    """A year or a quarter of a pattern's days, or a run's whole period where its days are not known."""

    period: Period
    pooled: Pooled
    supports: bool
    recorded_at: datetime


class Batch(NamedTuple):
    """The days whose newest run came in one import."""

    recorded_at: datetime
    days: int
    #: How far they lie on the pattern's side: see `margin`.
    margin: float


@dataclass(frozen=True, slots=True)
class Finding:
    pattern: Pattern
    supporting: tuple[int, ...] = ()
    contradicting: tuple[int, ...] = ()
    #: Its supporting backtests, or the years that they cover if that is more.
    count: int = 0
    pooled: Pooled = Pooled()  # noqa: RUF009
    #: In standard errors. For a setting, also no more than is left after the search that picked it.
    strength: float = 0.0
    parts: tuple[Part, ...] = ()
    batches: tuple[Batch, ...] = ()
    undated: int = 0
    traded: Traded = Traded()  # noqa: RUF009
    #: The first few of its strategies' names.
    strategies: tuple[str, ...] = ()
    #: For a setting: the parameters that tell it from the others tried.
    varying: str = ""

    @property
    def runs(self) -> int:
        return len(self.supporting) + len(self.contradicting)

    @property
    def sides(self) -> dict[int, Side]:
        sides: dict[int, Side] = dict.fromkeys(self.supporting, "for")
        return sides | dict.fromkeys(self.contradicting, "against")

    def is_ready(self, rules: LearningSettings) -> bool:
        if self.count < rules.promote_at or rules.count_by == "run":
            return self.count >= rules.promote_at
        is_firm = self.pooled.days >= rules.min_days and self.strength >= rules.min_strength
        return is_firm and supports(self.pattern, self.pooled, rules)

    @property
    def is_contested_by_trades(self) -> bool:
        disagrees = self.traded.pnl > 0 if self.pattern.claims_failure else self.traded.pnl < 0
        return disagrees and self.traded.trades >= CONTESTING_TRADES

    def is_contested(self, rules: LearningSettings) -> bool:
        return self.is_contested_by_trades or not self.is_ready(rules)


def supports(pattern: Pattern, result: Trial | Pooled, rules: LearningSettings) -> bool:
    if pattern.claims_failure:
        return (result.sharpe or 0) < rules.fails_below_sharpe
    return result.credited > rules.works_above_sharpe


def margin(pattern: Pattern, pooled: Pooled, rules: LearningSettings) -> float:
    """For "fails", how far a usable edge is missed."""
    return rules.works_above_sharpe - pooled.sharpe if pattern.claims_failure else pooled.credited


def weigh(pattern: Pattern, trials: Sequence[Trial], swings: Swings, rules: LearningSettings) -> Finding:
    """Judge a pattern by all of its usable trials."""
    supporting = [trial for trial in trials if supports(pattern, trial, rules)]
    ids = {trial.run_id for trial in supporting}
    years = days_covered(trial.period for trial in supporting if trial.period) / DAYS_A_YEAR
    by_quarter = days_covered(trial.period for trial in trials if trial.period) <= _MOST_DAYS_BY_QUARTER
    stretches = pool(trials, swings, _calendar_cuts(trials, by_quarter))
    pooled = total(stretches)
    by_import = defaultdict(list)
    for stretch in stretches:
        by_import[stretch.recorded_at].append(stretch)
    totals = ((moment, total(by_import[moment])) for moment in sorted(by_import))
    return Finding(
        pattern,
        supporting=tuple(sorted(ids)),
        contradicting=tuple(sorted(trial.run_id for trial in trials if trial.run_id not in ids)),
        count=len(ids) if rules.count_by == "run" else max(len(ids), math.floor(years + 0.5)),
        pooled=pooled,
        strength=margin(pattern, pooled, rules) * math.sqrt(pooled.years),
        parts=tuple(_part(pattern, each, rules) for each in _by_calendar(stretches, by_quarter)),
        batches=tuple(Batch(moment, each.days, margin(pattern, each, rules)) for moment, each in totals),
        undated=sum(trial.period is None for trial in trials),
        strategies=tuple(sorted({trial.strategy for trial in trials if trial.strategy})[:3]),
    )


def _calendar_cuts(trials: Iterable[Trial], by_quarter: bool) -> set[int]:
    """Only a run with daily returns can say how it did in a part of its period."""
    cuts = set()
    for period in {trial.period for trial in trials if trial.period and trial.smoothing}:
        first, last = period.dates
        for year in range(first.year, last.year + 1):
            days = (date(year, month, 1).toordinal() for month in ((1, 4, 7, 10) if by_quarter else (1,)))
            cuts |= {day for day in days if period.first < day < period.stop}
    return cuts


def _by_calendar(stretches: Iterable[Stretch], by_quarter: bool) -> list[list[Stretch]]:
    def slot(stretch: Stretch) -> tuple[int, int]:
        middle = date.fromordinal((stretch.period.first + stretch.period.stop - 1) // 2)
        return middle.year, (middle.month - 1) // 3 if by_quarter else 0

    groups: list[list[Stretch]] = []
    for stretch in stretches:
        if groups and slot(groups[-1][-1]) == slot(stretch) and groups[-1][-1].period.is_followed_by(stretch.period):
            groups[-1].append(stretch)
        else:
            groups.append([stretch])
    return groups


def _part(pattern: Pattern, stretches: Sequence[Stretch], rules: LearningSettings) -> Part:
    period, pooled = Period(stretches[0].period.first, stretches[-1].period.stop), total(stretches)
    return Part(period, pooled, supports(pattern, pooled, rules), max(each.recorded_at for each in stretches))


@dataclass(frozen=True, slots=True)
class Extraction:
    #: In the order of their names, so that hypotheses are numbered alike in every lab.
    findings: tuple[Finding, ...]
    #: Settings that are tracked from earlier, but are no longer their family's best.
    outranked: frozenset[Pattern]
    #: Why each run that teaches nothing does not, by run id.
    unusable: dict[int, str]


def extract(family: Family, rules: LearningSettings, tracked: Collection[Pattern] = ()) -> Extraction:
    """Every claim that a family's runs bear on. A `tracked` pattern gets a finding even if no run is left to it."""
    suspect = names_too_good([*family.trials, *family.namesakes])
    unusable: dict[int, str] = {}
    by_timeframe: dict[str | None, list[Trial]] = defaultdict(list)
    by_regime: dict[str, list[Trial]] = defaultdict(list)
    for trial in family.trials:
        reason = trial.why_unusable(rules) or (TOO_GOOD if trial.name in suspect else "" if family.name else NO_FAMILY)
        if reason:
            unusable[trial.run_id] = reason
            continue
        by_timeframe[trial.timeframe].append(trial)
        if regime := trial.regime(rules):
            by_regime[regime].append(trial)

    works: PatternType = "combo" if len(members(family.name)) > 1 else "indicator"
    claims = [(Pattern("regime", family.name, regime=regime), group) for regime, group in by_regime.items()]
    for timeframe, group in by_timeframe.items():
        claims += [(Pattern(works, family.name, timeframe), group), (Pattern("failure", family.name, timeframe), group)]
    findings = [_finding(pattern, group, family, rules) for pattern, group in claims]
    best_settings: set[Pattern] = set()
    for timeframe, group in by_timeframe.items():
        for finding, is_best in _settings(Pattern("params", family.name, timeframe), group, family, rules, tracked):
            findings.append(finding)
            best_settings |= {finding.pattern} if is_best else set()

    judged = {finding.pattern for finding in findings}
    findings += [Finding(pattern) for pattern in tracked if pattern not in judged]
    findings.sort(key=lambda finding: (finding.pattern.name(finding.varying), finding.pattern.key))
    outranked = {each for each in tracked if each.type == "params"} - best_settings
    return Extraction(tuple(findings), frozenset(outranked), unusable)


def _finding(pattern: Pattern, trials: Sequence[Trial], family: Family, rules: LearningSettings) -> Finding:
    traded = [family.traded[name] for name in sorted({trial.name for trial in trials} & family.traded.keys())]
    record = Traded(sum(each.trades for each in traded), round(sum(each.pnl for each in traded), 8))
    return replace(weigh(pattern, trials, family.swings, rules), traded=record)


def _settings(
    claim: Pattern, trials: Sequence[Trial], family: Family, rules: LearningSettings, tracked: Collection[Pattern]
) -> Iterator[tuple[Finding, bool]]:
    """The best and those that are tracked, each with whether it is the best. A sweep's thousands are not kept."""
    stated = [trial for trial in trials if trial.setting]
    kept = {each.setting for each in tracked if each._replace(setting="") == claim}
    best = _best_setting(stated, family, rules)
    if not (wanted := kept | ({best} if best else set())):
        return
    searches = Searches(by_name(family.trials).values(), sum(family.declared.values()), rules)
    for setting in sorted(wanted):
        if not (own := [trial for trial in stated if trial.setting == setting]):
            continue
        finding = _finding(claim._replace(setting=setting), own, family, rules)
        if finding.parts:
            search = searches.over(span_of(part.period for part in finding.parts))
            luck = min(max(search.luck(finding.strength), 1e-12), 1 - 1e-12)
            finding = replace(finding, strength=min(finding.strength, max(0.0, -NormalDist().inv_cdf(luck))))
        yield replace(finding, varying=setting_text(varying_params(own[0], stated))), setting == best


def _best_setting(stated: Sequence[Trial], family: Family, rules: LearningSettings) -> str | None:
    """None unless settings differ."""
    if len({trial.setting for trial in stated}) < 2:
        return None
    if dated := [trial for trial in stated if trial.period]:
        lead = candidate_among(dated, family.swings, rules).lead
    else:
        lead = max(stated, key=lambda trial: (trial.credited, trial.setting))
    return lead.setting if varying_params(lead, stated) else None
