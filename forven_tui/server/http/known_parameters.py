"""Refusing a query parameter that a route does not take. Dropping `dryrun` or `role` would store the wrong thing."""

from collections.abc import Iterator

from fastapi import Request
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError

#: Forven ignores what it does not know, and a script that reads these may count on it.
_FORVENS_READS = (
    *("/health", "/api/health", "/api/quant-skills", "/api/skills", "/api/approvals"),
    *("/api/brain/memory", "/api/brain/decisions", "/api/brain/overview"),
)


async def refuse_unknown_parameters(request: Request) -> None:
    if not request.query_params or (request.method == "GET" and request.scope["path"].startswith(_FORVENS_READS)):
        return
    known = sorted(set(_names(request.scope["route"].dependant)))
    fault = {"type": "extra_forbidden", "msg": f"Unknown parameter. This route takes: {', '.join(known) or 'none'}"}
    if unknown := [name for name in request.query_params if name not in known]:
        raise RequestValidationError([{**fault, "loc": ("query", name)} for name in unknown])


def _names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _names(inner)
