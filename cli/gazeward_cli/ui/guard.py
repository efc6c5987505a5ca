"""Who may use the page: a browser on this computer, opened at the address of this run."""

import secrets
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Middleware

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def guard(token: str, port: int) -> Middleware:
    """The token leads every path. A cookie would go to every other port of this computer too."""
    suffix = "" if port == 80 else f":{port}"
    hosts = {f"127.0.0.1{suffix}", f"localhost{suffix}"}

    @web.middleware
    async def check(
        request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        host = request.headers.get("Host")
        given = request.path.removeprefix("/").partition("/")[0].encode(errors="replace")
        if not (
            host in hosts
            and request.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(given, token.encode())
        ):
            raise web.HTTPForbidden(text="Open the address that `gazeward ui` printed.")
        return await handler(request)

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
