"""Who may use the dashboard: a browser that has the token, on any machine. Never another page."""

import hmac

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from csi_sense.dashboard.secret import TOKEN_HEADER, Token
from csi_sense.errors import CsiSenseError

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(token: Token) -> Middleware:
    """It also turns an expected failure into its sentence."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if request.path.startswith("/api/"):
                _check_caller(request, token)
            response = await handler(request)
        except CsiSenseError as error:
            response = web.Response(status=400, text=str(error))
        response.headers.update(HEADERS)
        return response

    return check


def _check_caller(request: web.Request, token: Token) -> None:
    # A browser adds this header to another site's request only if we allow it first, and we never do.
    offered = request.headers.get(TOKEN_HEADER)
    origin = request.headers.get("Origin")
    if offered is None or (origin and origin.partition("://")[2] != request.host):
        raise web.HTTPForbidden(text="only the dashboard's own page may ask this")
    matches = [hmac.compare_digest(offered.encode(errors="replace"), each) for each in token.newest_first()]
    if not any(matches):
        raise web.HTTPUnauthorized(
            text="Open the link that `csi-sense dashboard` prints: it holds the token."
        )
    if not matches[0]:
        raise web.HTTPUnauthorized(text="This link was replaced. `csi-sense dashboard` prints the new one.")
