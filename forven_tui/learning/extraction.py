"""Every claim that one family's runs bear on, each with what those runs show."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

from forven_tui.core.families import members
from forven_tui.core.periods import span_of
from forven_tui.evidence.candidates import candidate_among, varying_params
from forven_tui.evidence.forward import Traded
from forven_tui.evidence.luck import Searches
from forven_tui.evidence.trials import Family, Trial, names_too_good
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.learning.findings import Finding, weigh
from forven_tui.learning.patterns import Pattern, PatternType
from forven_tui.runs.wording import setting_text

NO_FAMILY = "no strategy name or family: give one with --strategy or --family"
TOO_GOOD = "a run of its strategy is too good to be true"


@dataclass(frozen=True, slots=True)
class Extraction:
    #: In the order of their names, so that hypotheses are numbered alike in every lab.
    findings: tuple[Finding, ...]
    #: Settings that are tracked from earlier, but are no longer their family's best.
    outranked: frozenset[Pattern]
    #: Why each run that teaches nothing does not, by run id.
    unusable: dict[int, str]


def extract(family: Family, rules: LearningSettings, tracked: Collection[Pattern] = ()) -> Extraction:
    """A `tracked` pattern gets a finding even if no run is left to it."""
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
    searches = Searches(family.trials, sum(family.declared.values()), rules)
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
