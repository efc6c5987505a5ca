"""Serves the page, only to a browser on this computer that has this run's address."""

import asyncio
import secrets
import socket
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from gazeward_cli.enrolment.sitting import pages_from
from gazeward_cli.ui import sockets
from gazeward_cli.ui.backend import REFUSED, Backend
from gazeward_cli.ui.requests import REQUESTS
from gazeward_protocol import GazewardError

_MAX_MESSAGE_BYTES = 4096
_STATIC = Path(__file__).with_name("static")
# Named here, as the registry of a Windows computer may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*.*")}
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


def serve(port: int, text: Path | None, overrides: Mapping[str, object]) -> None:
    """Serves until Ctrl-C or SIGTERM."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise GazewardError(f"Cannot use port {port} ({error.strerror}): omit --port.") from error
    with listener, Backend(pages_from(text), overrides) as backend:
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        app = web.Application(middlewares=[guard(token, port)], client_max_size=_MAX_MESSAGE_BYTES)
        app.on_response_prepare.append(_add_headers)
        for line, function in REQUESTS.items():
            method, path = line.split()
            app.router.add_route(method, f"/{token}{path}", partial(_answer, backend, function))
        for talk in (sockets.status, sockets.check, sockets.sitting):
            app.router.add_get(f"/{token}/{talk.__name__}", partial(_connect, backend, talk))
        app.router.add_get(f"/{token}{{name:.*}}", _file)
        click.echo(f"http://127.0.0.1:{port}/{token}/")
        click.echo("Open that address in a browser on the tracked screen. Ctrl-C stops.", err=True)
        # No access log, which would hold the token.
        web.run_app(app, sock=listener, print=None, access_log=None, shutdown_timeout=0.5)


async def _answer(backend: Backend, function: Any, request: web.Request) -> web.Response:
    """Calls one of `REQUESTS` with the arguments that it names, and answers in JSON."""
    types = {name: kind for name, kind in function.__annotations__.items() if name != "return"}
    try:
        given: dict[str, Any] = {"backend": backend} if types.pop("backend", None) else {}
        if types.pop("recogniser", None):
            given["recogniser"] = await backend.recogniser()
        if types:
            shape = msgspec.defstruct("Posted", types.items(), forbid_unknown_fields=True)
            given |= msgspec.structs.asdict(msgspec.json.decode(await request.read(), type=shape))
        found = await asyncio.to_thread(function, **given)
    except REFUSED as error:
        raise web.HTTPBadRequest(text=backend.worded(error)) from error
    if isinstance(found, list):
        found = [backend.worded(each) if isinstance(each, str) else each for each in found]
    return web.Response(body=msgspec.json.encode(found), content_type="application/json")


async def _connect(backend: Backend, talk: Any, request: web.Request) -> web.WebSocketResponse:
    page = web.WebSocketResponse(max_msg_size=_MAX_MESSAGE_BYTES, compress=False)
    await page.prepare(request)
    with suppress(ConnectionError):
        await talk(backend, page)
    return page


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


async def _file(request: web.Request) -> web.Response:
    if not (name := request.match_info["name"]):
        raise web.HTTPFound(f"{request.path}/")
    if not (path := _FILES.get(name[1:] or "index.html")) or path.suffix not in _TYPES:
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")


def guard(token: str, port: int) -> Middleware:
    """Refuses a request whose path lacks the token. A cookie would reach other ports too."""
    suffix = "" if port == 80 else f":{port}"
    hosts = {f"127.0.0.1{suffix}", f"localhost{suffix}"}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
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
