"""The page, its data, and the changes to the profile that it can ask the daemon for."""

import asyncio
import re
from pathlib import Path

from aiohttp import web

from csi_sense.dashboard.access import guard
from csi_sense.dashboard.feed import Feed
from csi_sense.dashboard.teaching import ACTIONS, shown
from csi_sense.errors import CsiSenseError

PAGE = Path(__file__).with_name("page")
LARGEST_REQUEST_BYTES = 2**14


def _whole_page() -> str:
    skeleton = (PAGE / "index.html").read_text(encoding="utf-8")
    return re.sub(
        r"<!-- (\w+\.html) -->", lambda part: (PAGE / part[1]).read_text(encoding="utf-8"), skeleton
    )


def create_app(feed: Feed, token: str) -> web.Application:
    async def index(request: web.Request) -> web.StreamResponse:
        return web.Response(text=_whole_page(), content_type="text/html")

    async def live(request: web.Request) -> web.Response:
        seen = request.query.get("rows", "")
        snapshot = feed.snapshot(int(seen[:18]) if seen.isdecimal() else 0)
        return web.json_response(snapshot | {"teaching": feed.status and shown(feed.status)})

    async def act(request: web.Request) -> web.Response:
        try:
            fields = dict(await request.json())
        except (ValueError, TypeError, LookupError, RecursionError):
            raise web.HTTPBadRequest(text="expected a JSON object") from None
        try:
            answer = await asyncio.to_thread(ACTIONS[request.match_info["action"]], feed.room, fields)
        except CsiSenseError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return web.json_response(answer)

    app = web.Application(middlewares=[guard(token)], client_max_size=LARGEST_REQUEST_BYTES)
    app.router.add_get("/", index)
    app.router.add_get("/api/live", live)
    app.router.add_post(f"/api/{{action:{'|'.join(ACTIONS)}}}", act)
    app.router.add_static("/page", PAGE)
    return app
