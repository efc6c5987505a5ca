"""A check whose dots the page draws. Closing its WebSocket calls it off."""

import asyncio
from contextlib import suppress

import msgspec
from aiohttp import web

from gazeward_cli.ui.backend import BACKEND
from gazeward_cli.ui.exchange import REFUSED, Named, accept, hear, tell
from gazeward_protocol.checks import USUAL_TIMEOUT_S


class _Dot(msgspec.Struct, frozen=True):
    dot: tuple[float, float]


class _Answer(msgspec.Struct, frozen=True):
    passed: bool
    text: str


async def _check(request: web.Request) -> web.WebSocketResponse:
    page, backend = await accept(request), request.app[BACKEND]

    async def conduct(message: str) -> None:
        try:
            name = msgspec.json.decode(message, type=Named).name
            result = await backend.agent.check_async(
                name, USUAL_TIMEOUT_S, lambda x, y: tell(page, _Dot((x, y)))
            )
            answer = _Answer(result.passed, backend.worded(result))
        except REFUSED as error:
            answer = _Answer(False, backend.worded(error))
        with suppress(ConnectionError):
            await tell(page, answer)

    conducting = asyncio.create_task(conduct(await hear(page)))
    try:
        await hear(page)  # it has nothing more to say, so this ends when it goes
    finally:
        conducting.cancel()
    return page


ROUTES = [web.get("/check", _check)]
