"""Backtests and trades as their tools wrote them, the verdicts on them, and each skill's record in trades."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query

from forven_tui.runs.records import RunLabels
from forven_tui.server.operations import ingest_options
from forven_tui.server.parameters import Caller, Content, Id, IsOwner, Page, Reporter, TheLab, Word, exact_filter
from forven_tui.server.replies import Json, page_of
from forven_tui.strategies.records import Role
from forven_tui.trades.rules import TradeKind, TradeLabels

router = APIRouter(prefix="/api", tags=["evidence"])

_For = Annotated[str | None, Query(alias="for", max_length=200, description="A registered strategy's id or name.")]
_Name = Annotated[str, Query(max_length=200, description="The file's name, which is kept as the source.")]
_KNOWN: dict[int | str, dict[str, Any]] = {200: {"description": "Nothing in it was new."}}


def _file_body(required: str, **names_by_type: str) -> dict[str, Any]:
    """Describes a body that FastAPI does not read: any file, of which our own JSON is spelt out."""
    properties = {name: {"type": kind} for kind, names in names_by_type.items() for name in names.split()}
    row = {"type": "object", "properties": properties, "required": required.split()}
    content = {
        "application/json": {"schema": {"anyOf": [row, {"type": "array", "items": row}]}},
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    }
    return {"requestBody": {"required": True, "content": content}}


_RUNS = _file_body(
    "trades sharpe",
    string="strategy family asset timeframe start end regime",
    integer="trades",
    number="sharpe max_drawdown win_rate total_return market_return exposure",
    object="params",
    array="trade_returns",
)
_TRADES = _file_body("closed_at pnl", string="strategy closed_at id kind domain skills", number="pnl return")


@router.post("/backtests", status_code=201, openapi_extra=_RUNS, responses=_KNOWN)
def post_backtest(
    lab: TheLab,
    caller: Caller,
    is_owner: IsOwner,
    content: Content,
    attach_to: _For = None,
    role: Annotated[Role, Query(alias="as")] = Role.BACKTEST,
    name: _Name = "backtest",
    strategy: Word = None,
    family: Word = None,
    asset: Word = None,
    timeframe: Word = None,
    regime: Word = None,
    start: Word = None,
    end: Word = None,
    dry_run: bool = False,
) -> Json:
    """Store any file that `forven-tui ingest` reads, and reply as it does. Learning follows in the background.

    The labels fill what the file lacks. Posting the same runs again stores nothing.
    """
    labels = RunLabels(
        strategy=strategy, family=family, asset=asset, timeframe=timeframe, regime=regime, start=start, end=end
    )
    options = ingest_options(lab, labels, attach_to, role, is_owner=is_owner)._replace(dry_run=dry_run)
    report = lab.ingest.content(content, f"{'http' if is_owner else 'agent'}:{name}", caller, options)
    return Json(report, 201 if report.new_runs and not dry_run else 200)


@router.get("/backtests")
def list_backtests(lab: TheLab, page: Page) -> Json:
    """A page of runs, newest first."""
    return page_of(lab.runs.listing, *page)


@router.get("/backtests/{run_id}")
def get_backtest(lab: TheLab, run_id: Id) -> Json:
    """One run, with its breakdown. `learning` says what was made of it, and is null until it has been judged."""
    detail = lab.runs.detail(run_id)
    return Json(detail.run.as_json() | {"by": detail.by, "learning": lab.learning.decision(run_id)})


@router.get("/review")
def list_reviews(lab: TheLab, page: Page) -> Json:
    """A page of verdicts, one for each strategy name in the lab's runs, most promising first."""
    lab.review.refresh()
    return page_of(lab.review.listing, *page)


@router.get("/review/{strategy:path}")
def get_review(lab: TheLab, strategy: Annotated[str, Path(max_length=300)]) -> Json:
    """One strategy's verdict, with its reasons."""
    lab.review.refresh()
    return Json(lab.review.with_reasons(lab.review.get(strategy)))


@router.post("/trades", status_code=201, openapi_extra=_TRADES, responses=_KNOWN)
def post_trades(
    lab: TheLab,
    reporter: Reporter,
    content: Content,
    strategy: _For = None,
    kind: TradeKind | None = None,
    domain: Word = None,
    name: _Name = "",
    balance: Annotated[float | None, Query(gt=0, description="The account's size at the first trade.")] = None,
    same: Annotated[bool | None, Query(description="True for `--same`, false for `--separate`.")] = None,
) -> Json:
    """Store closed trades from any file that `forven-tui trades import` reads: all that are new, or none.

    A post with the `name` of an earlier one is taken for a later version of that file, and may correct it.
    """
    labels = TradeLabels(strategy=strategy, kind=kind, domain=domain, balance=balance, same_trades=same)
    source = f"http:{name or 'trades'}"
    report = lab.trades.import_data(content, source, labels, actor=reporter, is_one_file=bool(name))
    return Json(report, 201 if report.imported else 200)


@router.get("/trades")
def list_trades(lab: TheLab, page: Page) -> Json:
    """A page of closed trades, newest first."""
    return page_of(lab.trades.listing, *page)


@router.get("/effectiveness")
def list_records(
    lab: TheLab, page: Page, domain: Word = None, proven: bool = False, underperforming: bool = False
) -> Json:
    """A page of records, one for each skill and domain, as `forven-tui effectiveness --json` gives them."""
    lab.effectiveness.refresh()
    of_domain = exact_filter(domain=domain).filter
    terms = (of_domain, "is:proven" * proven, "is:failing" * underperforming, page.query.filter)
    query = page.query._replace(filter=" ".join(filter(None, terms)))
    return page_of(lab.effectiveness.listing, query, page.limit, page.offset)
