"""Serves the page, and keeps it told of the agent's state."""

import asyncio
import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click
import msgspec
from aiohttp import web

from gazeward_agent.store import Store
from gazeward_cli.config import Config
from gazeward_cli.ui.guard import add_headers, guard
from gazeward_cli.ui.sittings import GuidedSittings
from gazeward_protocol import GazewardError, IdentityEvent, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.reasons import explain
from gazeward_protocol.transport import control

_STATIC = Path(__file__).with_name("static")
# Named here, as the registry of a Windows computer may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_EVERY_S = 0.25
_MAX_MESSAGE_BYTES = 4096


class Status(msgspec.Struct, frozen=True):
    sent: float  # Unix time; the page shares our clock, and drops a status that has waited
    event: IdentityEvent
    explanation: str
    similarities: dict[str, float]
    users: list[str]


class _Expect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    user: str | None
    anyone: bool = False


def serve(config: Config, pages: Sequence[str], port: int) -> None:
    """Until Ctrl-C or SIGTERM."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise GazewardError(f"Cannot use port {port} ({error.strerror}): omit --port.") from error
    with listener, Subscriber(config.endpoints.events, features=True) as subscriber:
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        app = _Page(subscriber, GuidedSittings(config, pages)).app(token, port)
        click.echo(f"http://127.0.0.1:{port}/{token}/")
        click.echo("Open that address in a browser on the tracked screen. Ctrl-C stops.", err=True)
        # No access log, which would hold the token.
        web.run_app(app, sock=listener, print=None, access_log=None, shutdown_timeout=0.5)


class _Page:
    def __init__(self, subscriber: Subscriber, sittings: GuidedSittings) -> None:
        self._subscriber, self._sittings = subscriber, sittings
        self._store = Store(Home.locate())
        self._files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}

    def app(self, token: str, port: int) -> web.Application:
        app = web.Application(middlewares=[guard(token, port)], client_max_size=_MAX_MESSAGE_BYTES)
        app.on_response_prepare.append(add_headers)
        app.router.add_get(f"/{token}/status", self._status)
        app.router.add_get(f"/{token}/sitting", self._sitting)
        app.router.add_post(f"/{token}/expect", self._expect)
        app.router.add_get(f"/{token}/{{name:.*}}", self._file)
        app.router.add_get(f"/{token}", self._add_slash)
        return app

    async def _add_slash(self, request: web.Request) -> web.Response:
        raise web.HTTPFound(f"{request.path}/")

    async def _file(self, request: web.Request) -> web.Response:
        if not (path := self._files.get(request.match_info["name"] or "index.html")):
            raise web.HTTPNotFound
        return web.Response(
            body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8"
        )

    async def _status(self, request: web.Request) -> web.WebSocketResponse:
        page = await _accept(request)
        with suppress(ConnectionError):
            while not page.closed:
                await page.send_str(msgspec.json.encode(self._now()).decode())
                with suppress(TimeoutError):
                    await page.receive(_EVERY_S)  # the page says nothing but goodbye
        return page

    async def _sitting(self, request: web.Request) -> web.WebSocketResponse:
        page = await _accept(request)
        with suppress(ConnectionError):
            await self._sittings.hold(page)
        return page

    async def _expect(self, request: web.Request) -> web.Response:
        try:
            asked = msgspec.json.decode(await request.read(), type=_Expect)
            await asyncio.to_thread(control.expect, asked.user, anyone=asked.anyone)
        except (msgspec.DecodeError, UnicodeError, GazewardError) as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        return web.Response(status=204)

    def _now(self) -> Status:
        sent, event = time.time(), self._subscriber.current()
        similarities, users = self._subscriber.similarities(), self._store.names()
        return Status(sent, event, str(explain(event.reason)), similarities, users)


async def _accept(request: web.Request) -> web.WebSocketResponse:
    page = web.WebSocketResponse(max_msg_size=_MAX_MESSAGE_BYTES, compress=False)
    await page.prepare(request)
    return page
