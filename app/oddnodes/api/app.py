"""The application factory."""

from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from oddnodes.api.gate import Gate
from oddnodes.api.openapi import add_keys_and_problems
from oddnodes.api.problems import add_handlers
from oddnodes.api.routes import (
    cases,
    comparisons,
    erasures,
    experiments,
    feeds,
    graphs,
    jobs,
    live,
    models,
    monitors,
    names,
    operations,
    pages,
    previews,
    scorings,
)
from oddnodes.api.routing import Shortcut
from oddnodes.api.state import ApiState
from oddnodes.service.context import Service

_DESCRIPTION = """Which accounts in a transaction graph deserve a look, and why.

Press **Authorize** and give your API key. Upload a graph, then start a monitor on its `id` and send
it transfers, or fit a model and ask it for scores. Long answers are shown in short here."""

_TAGS = (
    "graphs",
    "models",
    "monitors",
    "cases",
    "names",
    "scorings",
    "comparisons",
    "experiments",
    "jobs",
    "erasures",
)


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(
        title="oddnodes",
        version=version("oddnodes"),
        description=_DESCRIPTION,
        openapi_tags=[{"name": tag} for tag in _TAGS],
        docs_url=None,  # the pages have their own
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # spans would hold URLs
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.api = ApiState(service)
    modules = (
        live,
        feeds,
        monitors,
        cases,
        graphs,
        previews,
        models,
        names,
        scorings,
        comparisons,
        experiments,
        jobs,
        erasures,
        pages,
        operations,
    )
    routers = [*(module.router for module in modules), *monitors.job_routers, erasures.holds_router]
    for router in routers:
        app.include_router(router)
    routes = [route for router in routers for route in router.routes]
    add_handlers(app, routes)
    app.add_middleware(Shortcut, routes=routes)
    app.add_middleware(Gate, state=app.state.api)  # the last one added comes first
    from_routes = app.openapi
    app.openapi = cache(lambda: add_keys_and_problems(from_routes()))  # type: ignore[method-assign]
    return app
