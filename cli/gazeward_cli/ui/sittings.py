"""A sitting led by the page. It lasts as long as its WebSocket, so a closed tab records nobody."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from typing import Literal

import msgspec
from aiohttp import WSMsgType, web

from gazeward_agent.enrolment.drafts import Draft
from gazeward_agent.enrolment.requests import Request
from gazeward_agent.warming import warm_up
from gazeward_cli.config import Config
from gazeward_cli.enrolment import calibration
from gazeward_cli.enrolment.consent import DISCARDING
from gazeward_cli.enrolment.live import record
from gazeward_cli.enrolment.sitting import GUIDED, Recorded, Sitting, View
from gazeward_cli.rig import Rig
from gazeward_protocol.errors import GazewardError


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
        rig = Rig.open(config.core)

        def sit(*, check: bool) -> Recorded:
            warm_up(rig.scorer)
            sitting = Sitting(
                rig,
                GUIDED,
                check=check,
                allow_replay=config.agent.allow_replay,
                screen=config.bridge.screen if start.full_screen else None,
            )
            return record(sitting, config.endpoints.samples, show, stop)

        if start.mode == "colleague":
            recorded = sit(check=False)
            gaze = calibration.colleague_in(rig, recorded)
            discard = calibration.adding_discards(rig, gaze)
            return (
                [*recorded.doubts, DISCARDING] if discard else recorded.doubts,
                lambda: [calibration.add_colleague(rig, gaze, discard=discard), *recorded.notes],
            )
        request = Request.checked(rig.store, start.name, start.mode)
        if request.replace and not start.confirmed:
            raise GazewardError(f"Confirm that the enrolment of {request.name} is to be replaced.")
        recorded = sit(check=True)
        enrolled = rig.profiles_of_all()
        draft = Draft.of(rig.scorer, request, recorded.parts, enrolled, one_sitting=True)
        doubts = [*recorded.doubts, *(each.text for each in (*request.doubts, *draft.doubts))]
        return doubts, lambda: [draft.save(rig.store), *recorded.notes]


async def _hear(page: web.WebSocketResponse) -> str:
    """The page's next words; none if it has gone."""
    message = await page.receive()
    return str(message.data) if message.type is WSMsgType.TEXT else ""


async def _tell(page: web.WebSocketResponse, message: msgspec.Struct) -> None:
    await page.send_str(msgspec.json.encode(message).decode())
