"""Serves the page's files and its routes."""

import secrets
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

import click
from aiohttp import web

from gazeward_cli.config import Config
from gazeward_cli.ui.backend import BACKEND, Backend
from gazeward_cli.ui.exchange import MAX_MESSAGE_BYTES, refusals
from gazeward_cli.ui.guard import add_headers, guard
from gazeward_cli.ui.routes import check, enrol, history, people, site, sitting, status
from gazeward_protocol import GazewardError

_ROUTE_MODULES = status, people, enrol, site, sitting, check, history
_STATIC = Path(__file__).with_name("static")
# Named here, as the registry of a Windows computer may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    path.relative_to(_STATIC).as_posix(): path
    for path in _STATIC.rglob("*")
    if path.suffix in _TYPES
}


def serve(
    read_config: Callable[[], Config], config_file: Path | None, pages: Sequence[str], port: int
) -> None:
    """Until Ctrl-C or SIGTERM."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise GazewardError(f"Cannot use port {port} ({error.strerror}): omit --port.") from error
    with listener, Backend(read_config, config_file, pages) as backend:
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        app = _app(backend, token, port)
        click.echo(f"http://127.0.0.1:{port}/{token}/")
        click.echo("Open that address in a browser on the tracked screen. Ctrl-C stops.", err=True)
        # No access log, which would hold the token.
        web.run_app(app, sock=listener, print=None, access_log=None, shutdown_timeout=0.5)


def _app(backend: Backend, token: str, port: int) -> web.Application:
    app = web.Application(
        middlewares=[guard(token, port), refusals], client_max_size=MAX_MESSAGE_BYTES
    )
    app[BACKEND] = backend
    app.on_response_prepare.append(add_headers)
    for module in _ROUTE_MODULES:
        for route in module.ROUTES:
            app.router.add_route(route.method, f"/{token}{route.path}", route.handler)
    app.router.add_get(f"/{token}/{{name:.*}}", _file)
    app.router.add_get(f"/{token}", _add_slash)
    return app


async def _add_slash(request: web.Request) -> web.Response:
    raise web.HTTPFound(f"{request.path}/")


async def _file(request: web.Request) -> web.Response:
    if not (path := _FILES.get(request.match_info["name"] or "index.html")):
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")
