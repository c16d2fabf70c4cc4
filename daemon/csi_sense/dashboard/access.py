"""Who may use the dashboard: a browser on this machine, or one that has the token. Never another page."""

import hmac
import ipaddress
import secrets
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from csi_sense.errors import explained
from csi_sense.storage import replacing

TOKEN_HEADER = "X-Csi-Sense-Token"
SHORTEST_TOKEN = 16
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def load_token(path: Path, renew: bool) -> str:
    """Kept on disk, so that a phone's bookmark outlives a restart."""
    with explained(f"{path}"):
        if renew or not path.exists() or len(path.read_bytes().strip()) < SHORTEST_TOKEN:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path, 0o600) as file:
                file.write(secrets.token_urlsafe(18).encode())
        return path.read_text(errors="replace").strip()


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def guard(token: str) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path.startswith("/api/"):
            _check_caller(request, token)
        response = await handler(request)
        response.headers.update(HEADERS)
        return response

    return check


def _check_caller(request: web.Request, token: str) -> None:
    # A browser adds this header to another site's request only if we allow it first, and we never do.
    offered = request.headers.get(TOKEN_HEADER)
    origin = request.headers.get("Origin")
    if offered is None or (origin and origin.partition("://")[2] != request.host):
        raise web.HTTPForbidden(text="only the dashboard's own page may ask this")
    # The name counts too: a site can point its own name at 127.0.0.1, and a proxy connects from there.
    name = request.host.rpartition(":")[0] or request.host
    proxied = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
    if is_loopback(request.remote) and is_loopback(name.strip("[]")) and not proxied:
        return
    if not hmac.compare_digest(offered.encode(errors="replace"), token.encode()):
        raise web.HTTPUnauthorized(
            text="open the link that `csi-sense dashboard` printed: it holds the token"
        )
