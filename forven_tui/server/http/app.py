"""The application: its routes behind the gate, and their OpenAPI description."""

from typing import Any

from fastapi import Depends, FastAPI

from forven_tui import __version__
from forven_tui.lab.lab import Lab
from forven_tui.server.http.access import Access
from forven_tui.server.http.gate import Gate
from forven_tui.server.http.known_parameters import refuse_unknown_parameters
from forven_tui.server.http.replies import Json, explain_errors
from forven_tui.server.http.routes import ROUTERS

_DESCRIPTION = """A quant research lab's skills, memory, pipeline and approvals.

A refusal is `{"detail": ...}`: 400 not acceptable, 401 a key is missing, 403 not for this caller, 404 not found,
409 the record's state forbids it, 413 too large, 422 malformed, 429 the daily cost cap,
503 the database is busy or cannot be written."""
_KEYS = {"api_key": "X-API-Key", "operator_key": "X-Operator-Key"}


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Keys are checked by the gate, which FastAPI cannot see."""
        described = super().openapi()
        schemes = {name: {"type": "apiKey", "in": "header", "name": header} for name, header in _KEYS.items()}
        described["components"]["securitySchemes"] = schemes
        described["security"] = [{}, *({name: []} for name in _KEYS), {name: [] for name in _KEYS}]
        return described


def build_app(lab: Lab, access: Access) -> FastAPI:
    app = _Api(
        title="forven-tui",
        version=__version__,
        description=_DESCRIPTION,
        default_response_class=Json,
        dependencies=[Depends(refuse_unknown_parameters)],
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
    )
    app.state.lab, app.state.access = lab, access
    app.add_middleware(Gate, access=access, max_upload_mb=lab.settings.server.max_upload_mb)
    explain_errors(app)
    for router in ROUTERS:
        app.include_router(router)
    return app
