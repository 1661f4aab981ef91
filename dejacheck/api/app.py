"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest

from dejacheck.api import google, keeping, refusals, searching, sheets
from dejacheck.api.authority import Authority
from dejacheck.api.bodies import Health
from dejacheck.api.gate import Gate
from dejacheck.api.service import Service
from dejacheck.api.sheet_jobs import SheetJobs
from dejacheck.engine.index import Index
from dejacheck.errors import DejacheckError, StoreError

_PAGE = Path(__file__).with_name("page")


def create_app(index: Index, authority: Authority, is_demo: bool = False) -> FastAPI:
    service, registry = Service(index, authority, SheetJobs(index), is_demo), CollectorRegistry()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.sheets.close()
        for lane in service.lanes.all():
            lane.close()

    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(
        title="dejacheck",
        version=version("dejacheck"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        responses=refusals.DOCUMENTED,
        redirect_slashes=False,
    )
    app.state.service = service
    app.add_middleware(Gate, authority=authority, registry=registry)
    refusals.install(app)
    for routes in (searching, keeping, sheets, google):
        app.include_router(routes.router)
    _add_monitoring(app, service, registry)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    _declare_token(app.openapi())
    return app


def _add_monitoring(app: FastAPI, service: Service, registry: CollectorRegistry) -> None:
    ProcessCollector(registry=registry)
    size = Gauge("dejacheck_factchecks", "Fact-checks in the index.", registry=registry)
    occupied = Gauge(
        "dejacheck_queued_requests", "Requests waiting or running.", ("lane",), registry=registry
    )

    @app.get("/health", tags=["monitoring"])
    async def health() -> Health:
        """200 if the index can be read. It needs no token, so it tells nothing more."""
        try:
            await service.lanes.status.run(service.index.count)
        except DejacheckError:
            raise StoreError("The index cannot be read.") from None
        return Health()

    @app.get("/metrics", tags=["monitoring"], response_class=PlainTextResponse)
    async def metrics() -> Response:
        """For Prometheus."""
        for lane in service.lanes.all():
            occupied.labels(lane.name).set(lane.occupied)
        with suppress(DejacheckError):  # The other figures matter most when the index is down.
            size.set(await service.lanes.status.run(service.index.count))
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _declare_token(schema: dict[str, Any]) -> None:
    """The gate checks it before any route, so FastAPI does not know of it."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}, {}]
