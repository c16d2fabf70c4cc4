"""The page, its data, and the changes to the profile that it can ask the daemon for."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import web

from csi_sense.calibration.guide import guided_labels, vanishing
from csi_sense.dashboard.access import guard
from csi_sense.dashboard.feed import Feed
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label, parse_number

PAGE = Path(__file__).with_name("page")
LARGEST_REQUEST_BYTES = 2**14
Fields = dict[str, Any]


def _number(fields: Fields, key: str) -> float:
    with explained(key):
        return parse_number(str(fields.get(key)), 0, 1e12)


def _labels(feed: Feed, fields: Fields) -> list[str]:
    """The labels to teach. Unless the user has agreed, they must not push default classes out."""
    if not isinstance(fields.get("labels"), list) or not fields["labels"]:
        raise CsiSenseError("choose a label")
    labels = list(dict.fromkeys(parse_label(str(label)) for label in fields["labels"]))
    lost = vanishing(list(feed.client.status().profile.seconds), labels)
    if lost and not fields.get("confirmed"):
        raise web.HTTPConflict(text=f"Only your own labels will be reported, so {', '.join(lost)} will go.")
    return labels


def _calibrate(feed: Feed, fields: Fields) -> object:
    seconds, delay_s = _number(fields, "seconds"), _number(fields, "delay_s")
    # Unattended, because a phone stops asking when its screen locks.
    return feed.client.calibrate(_labels(feed, fields), seconds, delay_s, attended=False)


def _correct(feed: Feed, fields: Fields) -> object:
    take = feed.span(_number(fields, "start"), _number(fields, "end"))
    return feed.client.correct(_labels(feed, fields)[0], take)


ACTIONS: dict[str, Callable[[Feed, Fields], object]] = {
    "calibrate": _calibrate,
    "correct": _correct,
    "cancel": lambda feed, _: feed.client.cancel(),
    "undo": lambda feed, _: feed.client.undo(),
}


def create_app(feed: Feed, token: str) -> web.Application:
    async def index(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(PAGE / "index.html")

    async def live(request: web.Request) -> web.Response:
        seen = request.query.get("rows", "")
        snapshot = feed.snapshot(int(seen[:18]) if seen.isdecimal() else 0)
        return web.json_response(snapshot | {"guided_labels": guided_labels()})

    async def act(request: web.Request) -> web.Response:
        try:
            fields = dict(await request.json())
        except (ValueError, TypeError, LookupError, RecursionError):
            raise web.HTTPBadRequest(text="expected a JSON object") from None
        try:
            answer = await asyncio.to_thread(ACTIONS[request.match_info["action"]], feed, fields)
        except CsiSenseError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return web.json_response(answer)

    app = web.Application(middlewares=[guard(token)], client_max_size=LARGEST_REQUEST_BYTES)
    app.router.add_get("/", index)
    app.router.add_get("/api/live", live)
    app.router.add_post(f"/api/{{action:{'|'.join(ACTIONS)}}}", act)
    app.router.add_static("/page", PAGE)
    return app
