"""Registering a strategy with its runs in one step, and giving it those that come later."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.stages import Stage
from forven_tui.core.text import name_key
from forven_tui.evidence.family_store import name_in_runs
from forven_tui.gates.roles import Part, propose_roles
from forven_tui.gates.searches import setting_of
from forven_tui.pipeline import offer_store
from forven_tui.pipeline.module_search import find_modules
from forven_tui.pipeline.proposal import Proposal, ProposedRun
from forven_tui.pipeline.store import attached_runs, runs_named, tries_beside
from forven_tui.review.store import review_named
from forven_tui.review.wording import forward_text
from forven_tui.strategies import rules
from forven_tui.strategies.records import EvidenceRun, Role, Strategy
from forven_tui.strategies.store import pass_over_runs

if TYPE_CHECKING:
    from forven_tui.pipeline.pipeline import Pipeline
    from forven_tui.pipeline.service import Strategies
    from forven_tui.review.service import Reviews

_FAILURE = "failure"
_MOST_CITED = 10
_ORDER = [*((role,) for role in Role), ()]


class Registration:
    def __init__(self, pipeline: Pipeline, permissions: Permissions, strategies: Strategies, reviews: Reviews) -> None:
        self._pipeline, self._permissions, self._strategies, self._reviews = pipeline, permissions, strategies, reviews
        self._db = pipeline.store.own

    def propose(
        self, reference: str, *, setting_of_run: int | None = None, also: Collection[int] | None = ()
    ) -> Proposal:
        """For a name in the runs or a registered strategy. It lists the runs on offer and `also`, or all if None."""
        self._permissions.require(Action.CHANGE)
        known = self._registered(reference)
        name = known.name if known else rules.strategy_name(self._reviews.get(reference).strategy)
        strategy = known or Strategy(id=name, name=name, family=rules.family_for(name, None), stage=Stage.QUICK_SCREEN)
        key = name_in_runs(self._db, name) if known else name_key(name)
        with self._db.snapshot():
            named, sources = runs_named(self._db, key)
            attached = attached_runs(self._db, [known.id]).get(known.id, []) if known else []
            offered = offer_store.offered_runs(self._db, known.id, key) if known else {run.run_id for run in named}
            tries = tries_beside(self._db, key)
            trades = offer_store.offered_trades(self._db, known.id if known else None, key)
        by_id = {run.run_id: run for run in (*attached, *named)}
        if setting_of_run is not None and setting_of_run not in by_id:
            raise InvalidInputError(f"Run {setting_of_run} is not an included run of {name}. See forven-tui runs list.")
        chosen = by_id.get(setting_of_run or 0)
        # To choose a setting is to ask again about the runs that were passed over.
        waiting = {run.run_id for run in named} if chosen else offered
        casting = propose_roles(named, waiting, attached, tries, self._pipeline.gates, chosen)
        rows = _rows(by_id, casting.parts, attached, by_id.keys() if also is None else by_id.keys() & also)
        shown = {each.run.run_id for each in rows}
        spelled = next((run.name for run in reversed(named) if run.name), name)
        modules = () if strategy.module else tuple(find_modules(spelled, sources, self._pipeline.store.home))
        cites, against = (strategy.cited_skills, ()) if known else self._skills([each for each in rows if each.roles])
        return Proposal(
            strategy=strategy,
            is_new=known is None,
            rules=self._pipeline.gates,
            module=strategy.module or (modules[0] if len(modules) == 1 else None),
            modules=modules,
            cites=cites,
            runs=rows,
            others=tuple(run for run in attached if run.run_id not in shown),
            lead=casting.lead,
            settings=len({*map(setting_of, by_id.values())}),
            trades=trades,
            run_name=key,
            notes=(*casting.notes, *(f"Its runs are evidence for {each}, which it does not cite." for each in against)),
            cautions=(*self._cautions(key), *casting.warnings),
        )

    def confirm(self, proposal: Proposal, actor: Actor) -> Strategy:
        """All of it or none. Runs that it does not list, such as those that came since, stay on offer."""
        self._permissions.require_operator(actor, "confirm a proposal")
        strategies, seen = self._strategies, proposal.strategy
        with self._pipeline.store.write() as tx:
            if proposal.is_new:
                strategy = strategies.add(
                    seen.name, actor, module=proposal.module, cited_skills=proposal.cites, **_market(proposal)
                )
            else:
                cites = rules.citations(proposal.cites)
                strategy = strategies.edit(
                    seen.id,
                    actor,
                    module=None if proposal.module == seen.module else proposal.module,
                    cite=[each for each in cites if each not in seen.cited_skills],
                    uncite=[each for each in seen.cited_skills if each not in cites],
                )
                if proposal.trades and offer_store.offered_trades(tx.db, seen.id, proposal.run_name):
                    strategies.adopt_trades(seen.id, proposal.run_name, actor)
            changed = [each for each in proposal.runs if each.roles != each.held]
            strategies.detach(strategy.id, [each.run.run_id for each in changed if each.held], actor)
            for role in Role:
                if ids := [each.run.run_id for each in changed if role in each.roles]:
                    strategies.attach(strategy.id, ids, role, actor)
            if proposal.lead or changed:
                pass_over_runs(tx, strategy.id, [each.run.run_id for each in proposal.runs if not each.roles])
        return strategies.get(strategy.id)

    def _registered(self, reference: str) -> Strategy | None:
        if strategy := self._strategies.find(reference):
            return strategy
        ids = self._reviews.registered([reference]).get(name_key(reference), [])
        if len(ids) > 1:
            raise InvalidInputError(f"Its runs are evidence for {' and '.join(ids)}. Name one of those.")
        return self._strategies.get(ids[0]) if ids else None

    def _cautions(self, name: str) -> Iterator[str]:
        """What its review knows, and no gate before live reads."""
        review = review_named(self._db, name)
        if review and review.suspect:
            yield f"Run {review.suspect.run_id} is too good to be true, which keeps it from going live."
        if review and review.forward and review.forward.verdict != "on_track":
            yield forward_text(review.forward)

    def _skills(self, rows: Sequence[ProposedRun]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Those to cite, and those about failure, which would be marked down for a death that they foretold."""
        patterns = offer_store.patterns_of_runs(self._db, [each.run.run_id for each in rows])
        skills = self._pipeline.skills.skills([*patterns])
        borne = [name for name in patterns if name in skills]
        cites = tuple(name for name in borne if skills[name].type != _FAILURE)[:_MOST_CITED]
        return cites, tuple(name for name in borne if skills[name].type == _FAILURE and patterns[name])


def _rows(
    runs: dict[int, EvidenceRun], parts: Mapping[int, Part], attached: Sequence[EvidenceRun], also: Collection[int]
) -> tuple[ProposedRun, ...]:
    """By role and then by date, with those that have none last."""
    held = defaultdict(set)
    for run in attached:
        held[run.run_id].add(run.role)
    rows = []
    for run_id in {*parts, *also}:
        has = tuple(role for role in Role if role in held[run_id])
        roles, why = parts.get(run_id) or Part(has, "attached" if has else "passed over before")
        rows.append(ProposedRun(run=runs[run_id], roles=roles, proposed=roles, why=why, held=has))
    return tuple(sorted(rows, key=lambda each: (_ORDER.index(each.roles[:1]), each.run.start or "", each.run.run_id)))


def _market(proposal: Proposal) -> dict[str, Any]:
    """Where its runs with a role agree on one."""
    markets = [each.run.market for each in proposal.runs if each.roles]
    found = ({*values} for values in zip(*markets, strict=True))
    return {
        name: values.pop() for name, values in zip(("symbol", "timeframe"), found, strict=False) if len(values) == 1
    }
