"""What routes share: the lab, the caller, and parameters with their limits."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from fastapi import Depends, Path, Query, Request
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field

from forven_tui.core import listing
from forven_tui.core.errors import ForbiddenError, InvalidInputError
from forven_tui.core.listing import MAX_FILTER_LENGTH
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import Lab

#: The largest whole number that every JSON reader keeps exact.
LARGEST_ID = 2**53 - 1

Id = Annotated[int, Path(le=LARGEST_ID, ge=-LARGEST_ID)]
RecordId = Annotated[int, Field(ge=1, le=LARGEST_ID)]
Limit = Annotated[int, Query(ge=1, le=200)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_ID)]
Word = Annotated[str | None, Query(max_length=200)]

#: Forven ignores what it does not know, and a script that reads these may count on it.
_FORVENS_READS = (
    *("/health", "/api/health", "/api/quant-skills", "/api/skills", "/api/approvals"),
    *("/api/brain/memory", "/api/brain/decisions", "/api/brain/overview"),
)


class Body(BaseModel):
    """The body of a route that Forven has too. As there, unknown keys are ignored."""

    model_config = ConfigDict(allow_inf_nan=False, str_max_length=1_000_000)


class StrictBody(Body):
    """A misspelt key is refused, where ignoring it would lose, say, a strategy's citations."""

    model_config = ConfigDict(extra="forbid")


class Paging(NamedTuple):
    query: listing.Query
    limit: int
    offset: int


# These are async only to spare each request a trip to a worker thread.
async def _lab(request: Request) -> Lab:
    lab: Lab = request.app.state.lab
    return lab


async def _caller(request: Request) -> Actor:
    actor: Actor = request.state.actor
    return actor


async def _operator(request: Request) -> Actor:
    if not (actor := await _caller(request)).is_operator:
        raise ForbiddenError(
            "Only the operator may do this: in the dashboard, on the command line, "
            "or with X-Operator-Key on a server started with FORVEN_OPERATOR_KEY."
        )
    return actor


async def _curator(request: Request) -> Actor:
    """Forven's scripts promote, dismiss, archive and consolidate without a key, where the server has none."""
    return Actor.API if request.app.state.access.is_keyless else await _operator(request)


async def _reporter(request: Request) -> Actor:
    """The bots of a keyless server's own user report trades, equity and the regime without a key."""
    actor = Actor.BOT if request.app.state.access.is_keyless else await _caller(request)
    if not actor.may_report:
        raise ForbiddenError(
            "Only the operator or a bot may report trades, equity or the regime. "
            "Start the server with FORVEN_BOT_KEY, and have the bot send that as X-API-Key."
        )
    return actor


async def _is_owner(request: Request) -> bool:
    return request.app.state.access.is_keyless or (await _caller(request)).is_operator


async def _paging(
    filter: Annotated[str, Query(max_length=MAX_FILTER_LENGTH, description="As in the dashboard.")] = "",
    sort: Word = None,
    reverse: bool = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Paging:
    return Paging(listing.Query(filter, sort, reverse), limit, offset)


async def _content(request: Request) -> bytes:
    if not (content := await request.body()):
        raise InvalidInputError("The body is empty. Send the file itself, as in: curl --data-binary @FILE")
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidInputError("A form is not read. Send the file itself, as in: curl --data-binary @FILE")
    return content


TheLab = Annotated[Lab, Depends(_lab)]
Caller = Annotated[Actor, Depends(_caller)]
Operator = Annotated[Actor, Depends(_operator)]
Reporter = Annotated[Actor, Depends(_reporter)]
Curator = Annotated[Actor, Depends(_curator)]
#: The operator, or the user of a keyless server, who may change what the operator stored.
IsOwner = Annotated[bool, Depends(_is_owner)]
Page = Annotated[Paging, Depends(_paging)]
#: A file as its tool wrote it, whatever the request calls its type.
Content = Annotated[bytes, Depends(_content)]


def exact_filter(**values: object) -> listing.Query:
    """The filter for rows that have all of these values. No stored one holds a quotation mark."""
    quoted = {field: str(value).replace('"', "\ufffd") for field, value in values.items() if value not in (None, "")}
    return listing.Query(" ".join(f'{field}="{value}"' for field, value in quoted.items()))


async def refuse_unknown_parameters(request: Request) -> None:
    """Dropping a misspelt `dryrun` or `role` would store the wrong thing."""
    if not request.query_params or (request.method == "GET" and request.scope["path"].startswith(_FORVENS_READS)):
        return
    known = sorted(set(_query_names(request.scope["route"].dependant)))
    fault = {"type": "extra_forbidden", "msg": f"Unknown parameter. This route takes: {', '.join(known) or 'none'}"}
    if unknown := [name for name in request.query_params if name not in known]:
        raise RequestValidationError([{**fault, "loc": ("query", name)} for name in unknown])


def _query_names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _query_names(inner)
