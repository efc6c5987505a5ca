"""A sitting led by the page. It lasts as long as its WebSocket, so a closed tab records nobody."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from typing import Literal

import msgspec
from aiohttp import WSMsgType, web

from gazeward_agent.enrolment.colleagues import SiteDraft
from gazeward_agent.enrolment.guided import GUIDED, GuidedRecording, Recorded, View
from gazeward_agent.enrolment.requests import Request
from gazeward_agent.warming import warm_up
from gazeward_cli.config import Config
from gazeward_cli.enrolment.consent import DISCARDING
from gazeward_cli.enrolment.live import record
from gazeward_cli.rig import recogniser_of, screen_of
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import concatenate


class _Start(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mode: Literal["new", "add", "replace", "colleague"]
    name: str = ""
    confirmed: bool = False  # that the old enrolment is to go
    full_screen: bool = False


class _Pages(msgspec.Struct, frozen=True, tag="pages"):
    pages: Sequence[str]


class _Outcome(msgspec.Struct, frozen=True, tag="outcome"):
    outcome: Literal["saved", "doubtful", "failed"]
    lines: list[str]


_Save = Callable[[], list[str]]


class GuidedSittings:
    def __init__(self, config: Config, pages: Sequence[str]) -> None:
        self._config, self._pages = config, pages
        self._seat = asyncio.Lock()
        self._seated: web.WebSocketResponse | None = None

    async def hold(self, page: web.WebSocketResponse) -> None:
        try:
            start = msgspec.json.decode(await _hear(page), type=_Start)
            if self._seated is not None and not self._seated.closed:
                raise GazewardError("Another tab is recording someone: finish or close that first.")
            self._seated = page
            async with self._seat:  # a sitting that was just stopped takes a moment to end
                await _tell(page, _Outcome("saved", await self._conduct(page, start)))
        except (GazewardError, OSError, msgspec.DecodeError) as error:
            await _tell(page, _Outcome("failed", [str(error)]))
        finally:
            await page.close()

    async def _conduct(self, page: web.WebSocketResponse, start: _Start) -> list[str]:
        loop, stop = asyncio.get_running_loop(), threading.Event()

        def show(view: View) -> None:
            asyncio.run_coroutine_threadsafe(_tell(page, view), loop)

        await _tell(page, _Pages(self._pages))
        hearing = asyncio.create_task(_hear(page))
        hearing.add_done_callback(lambda _: stop.set())  # the page speaks next only when asked
        try:
            doubts, save = await asyncio.to_thread(self._record, start, show, stop)
            if stop.is_set():
                raise GazewardError("Stopped, and nothing was saved.")
            if doubts:
                await _tell(page, _Outcome("doubtful", doubts))
                if await hearing != "save":
                    raise GazewardError("Nothing was saved.")
            return await asyncio.to_thread(save)
        finally:
            hearing.cancel()

    def _record(
        self, start: _Start, show: Callable[[View], None], stop: threading.Event
    ) -> tuple[list[str], _Save]:
        """Everything up to saving: the doubts, and how to save."""
        config = self._config
        recogniser = recogniser_of(config)
        store = recogniser.store

        def sit(*, check: bool) -> Recorded:
            warm_up(recogniser.scorer)
            sitting = GuidedRecording(
                recogniser.scorer,
                GUIDED,
                check=check,
                allow_replay=config.agent.allow_replay,
                to_deg=screen_of(config) if start.full_screen else None,
            )
            return record(sitting, config.endpoints.samples, show, stop)

        if start.mode == "colleague":
            recorded = sit(check=False)
            site = SiteDraft.of_one(recogniser, concatenate(recorded.parts.values()))
            discard = site.discards(store)
            return (
                [*recorded.doubts, DISCARDING] if discard else recorded.doubts,
                lambda: [site.save(store, discard=discard), *recorded.notes],
            )
        request = Request.checked(store, start.name, start.mode)
        if request.replace and not start.confirmed:
            raise GazewardError(f"Confirm that the enrolment of {request.name} is to be replaced.")
        recorded = sit(check=True)
        draft = recogniser.draft(request, recorded.parts, one_sitting=True)
        doubts = [*recorded.doubts, *(each.text for each in (*request.doubts, *draft.doubts))]
        return doubts, lambda: [draft.save(store), *recorded.notes]


async def _hear(page: web.WebSocketResponse) -> str:
    """The page's next words; none if it has gone."""
    message = await page.receive()
    return str(message.data) if message.type is WSMsgType.TEXT else ""


async def _tell(page: web.WebSocketResponse, message: msgspec.Struct) -> None:
    await page.send_str(msgspec.json.encode(message).decode())
