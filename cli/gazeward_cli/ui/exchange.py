"""How routes hear from the page and answer it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec
from aiohttp import WSMsgType, web

from gazeward_cli.ui.backend import BACKEND
from gazeward_protocol import GazewardError

MAX_MESSAGE_BYTES = 4096
# What a person can put right. Anything else is a fault in gazeward.
REFUSED = GazewardError, OSError, msgspec.DecodeError, UnicodeError

_Shape = TypeVar("_Shape")


class Named(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str


@web.middleware
async def refusals(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    try:
        return await handler(request)
    except REFUSED as error:
        raise web.HTTPBadRequest(text=request.app[BACKEND].worded(error)) from error


async def asked(request: web.Request, shape: type[_Shape]) -> _Shape:
    return msgspec.json.decode(await request.read(), type=shape)


def answer(content: object = None) -> web.Response:
    return web.Response(body=msgspec.json.encode(content), content_type="application/json")


async def accept(request: web.Request) -> web.WebSocketResponse:
    page = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False)
    await page.prepare(request)
    return page


async def hear(page: web.WebSocketResponse) -> str:
    """The page's next words; none if it has gone."""
    message = await page.receive()
    return str(message.data) if message.type is WSMsgType.TEXT else ""


async def tell(page: web.WebSocketResponse, message: msgspec.Struct) -> None:
    await page.send_str(msgspec.json.encode(message).decode())
