"""The page and its data. The page polls, so a slow or stuck browser holds nothing here."""

from typing import Any

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from trackswitch.dashboard.feed import Feed
from trackswitch.dashboard.guard import STATIC
from trackswitch.dashboard.history_routes import history_routes
from trackswitch.dashboard.metrics import exposition
from trackswitch.store.reading import Key


def make_app(feed: Feed) -> Starlette:
    async def page(_: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    async def overview(_: Request) -> Response:
        return _json(feed.overview())

    async def forget_box(request: Request) -> Response:
        return Response(status_code=204 if feed.forget_box(request.query_params.get("host", "")) else 409)

    def camera(request: Request) -> Response:
        after = request.query_params.get("after", "")
        count = int(after) if after.isdecimal() and len(after) < 12 else 0
        return _json(feed.camera(_key(request), request.query_params.get("session", ""), count))

    async def picture(request: Request) -> Response:
        """The JPEG is left out when the page says that it has that frame."""
        preview, overlay = feed.picture(_key(request), "tracks" in request.query_params)
        frame, jpeg = preview or (None, b"")
        return _json(
            {
                "frame": frame,
                "jpeg": b"" if str(frame) == request.query_params.get("have") else jpeg,
                "overlay": overlay,
            }
        )

    def metrics(_: Request) -> Response:
        return Response(exposition(feed), media_type=CONTENT_TYPE_LATEST)

    routes = [
        Route("/", page),
        Route("/api/overview", overview),
        Route("/api/box", forget_box, methods=["DELETE"]),
        *history_routes(feed.history),
        Route("/api/camera", camera),
        Route("/api/picture", picture),
        Route("/metrics", metrics),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(GZipMiddleware, compresslevel=1)])


def _key(request: Request) -> Key:
    return request.query_params.get("host", ""), request.query_params.get("camera", "")


def _json(content: Any) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")
