"""The page, and the routes to its data and its actions."""

import asyncio
import re
from pathlib import Path

import msgspec
from aiohttp import web

from csi_sense.config.keys import choose_room
from csi_sense.dashboard import past, teaching
from csi_sense.dashboard.access import guard
from csi_sense.dashboard.feed import Feed, RoomFeed
from csi_sense.dashboard.fields import number
from csi_sense.dashboard.live import live
from csi_sense.dashboard.secret import Token, proof
from csi_sense.errors import CsiSenseError

PAGE = Path(__file__).with_name("page")
LARGEST_REQUEST_BYTES = 2**14
ACTIONS = past.ACTIONS | teaching.ACTIONS


def _whole_page() -> str:
    """With its styles, so that the first paint waits for no second request."""

    def part(name: re.Match[str]) -> str:
        return (PAGE / name[1]).read_text(encoding="utf-8")

    skeleton = (PAGE / "index.html").read_text(encoding="utf-8")
    # Named at once, since a browser would otherwise find them one import after another.
    modules = "".join(f'<link rel="modulepreload" href="page/{path.name}">' for path in PAGE.glob("*.js"))
    return re.sub(r"<!-- (\w+\.(?:html|css)) -->", part, skeleton).replace("<!-- modules -->", modules)


def _json(answer: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(answer), content_type="application/json")


def create_app(feed: Feed, token: Token) -> web.Application:
    routes = web.RouteTableDef()

    def room_of(request: web.Request) -> RoomFeed:
        return feed.rooms[choose_room(request.query.get("room") or None, list(feed.rooms))]

    @routes.get("/")
    async def index(request: web.Request) -> web.Response:
        return web.Response(text=_whole_page(), content_type="text/html")

    @routes.get("/proof/{challenge}")
    async def prove(request: web.Request) -> web.Response:
        port = request.get_extra_info("sockname")[1]
        return web.Response(body=proof(token.establish(), port, request.match_info["challenge"]))

    @routes.get("/api/live")
    async def present(request: web.Request) -> web.Response:
        seen = number(request.query, "seen") if "seen" in request.query else 0
        return _json(await live(feed, request.query.get("room"), seen))

    @routes.get("/api/past")
    async def timeline(request: web.Request) -> web.Response:
        room = room_of(request)
        return _json(await asyncio.to_thread(past.past, room, request.query, await room.recent()))

    @routes.get("/api/strips")
    async def strips(request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(past.strips, feed, request.query))

    @routes.get("/api/evidence")
    async def evidence(request: web.Request) -> web.Response:
        room = room_of(request)
        return _json(await asyncio.to_thread(past.evidence, room, request.query, await room.recent()))

    @routes.post(f"/api/{{action:{'|'.join(ACTIONS)}}}")
    async def act(request: web.Request) -> web.Response:
        try:
            fields = dict(await request.json())
        except (ValueError, TypeError, LookupError, RecursionError):
            raise CsiSenseError("expected a JSON object") from None
        return _json(await asyncio.to_thread(ACTIONS[request.match_info["action"]], room_of(request), fields))

    routes.static("/page", PAGE)
    app = web.Application(middlewares=[guard(token)], client_max_size=LARGEST_REQUEST_BYTES)
    app.add_routes(routes)
    return app
