"""A sitting led by the page. It lasts as long as its WebSocket, so a closed tab records nobody."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

import msgspec
from aiohttp import web

from gazeward_agent.enrolment.guided import GUIDED, GuidedRecording, Recorded, View
from gazeward_agent.enrolment.newcomer import NewcomerCheck
from gazeward_agent.enrolment.requests import Request
from gazeward_agent.recogniser import Recogniser
from gazeward_cli.enrolment.cohort import Change
from gazeward_cli.enrolment.consent import DISCARDING
from gazeward_cli.enrolment.live import record
from gazeward_cli.enrolment.outlook import outlook
from gazeward_cli.rig import screen_of
from gazeward_cli.ui.backend import BACKEND, Backend
from gazeward_cli.ui.exchange import REFUSED, accept, hear, tell
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import concatenate

_STOPPED = "Stopped, and nothing was saved."


class _Start(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mode: Literal["new", "add", "replace", "colleague"]
    name: str = ""
    confirmed: bool = False  # that the old enrolment is to go, or that a namesake is someone else
    full_screen: bool = False


class _Pages(msgspec.Struct, frozen=True, tag="pages"):
    pages: Sequence[str]


class _Outcome(msgspec.Struct, frozen=True, tag="outcome"):
    """After `ready`, whose lines are the doubts, nothing is saved until the page says "save"."""

    outcome: Literal["ready", "saved", "failed"]
    lines: list[str]


_Save = Callable[[], list[str]]
_Sit = Callable[[NewcomerCheck | None], Recorded]


async def _hold(request: web.Request) -> web.WebSocketResponse:
    page, backend = await accept(request), request.app[BACKEND]
    with suppress(ConnectionError):
        try:
            start = msgspec.json.decode(await hear(page), type=_Start)
            if backend.seated is not None and not backend.seated.closed:
                raise GazewardError("Another tab has a sitting open: finish or close that first.")
            backend.seated = page
            async with backend.seat:  # a sitting that was just stopped takes a moment to end
                lines = await _conduct(backend, page, start)
            await tell(page, _Outcome("saved", list(map(backend.worded, lines))))
        except REFUSED as error:
            await tell(page, _Outcome("failed", [backend.worded(error)]))
    await page.close()
    return page


async def _conduct(backend: Backend, page: web.WebSocketResponse, start: _Start) -> list[str]:
    request = None if start.mode == "colleague" else _confirmed(backend, start, start.mode)
    loop, stop, config = asyncio.get_running_loop(), threading.Event(), backend.read_config()

    def show(view: View) -> None:
        advice = view.advice and backend.worded(view.advice)
        worded = msgspec.structs.replace(view, advice=advice)
        asyncio.run_coroutine_threadsafe(tell(page, worded), loop)

    def sit(newcomer: NewcomerCheck | None) -> Recorded:
        sitting = GuidedRecording(
            recogniser.scorer,
            GUIDED,
            check=request is not None,
            allow_replay=config.agent.allow_replay,
            to_deg=screen_of(config) if start.full_screen else None,
            newcomer=newcomer,
        )
        return record(sitting, config.endpoints.samples, show, stop)

    await tell(page, _Pages(backend.pages))
    hearing = asyncio.create_task(hear(page))
    hearing.add_done_callback(lambda _: stop.set())  # the page speaks next only when asked
    try:
        recogniser = await backend.recogniser()
        doubts, save = await asyncio.to_thread(
            lambda: _person(recogniser, sit, request) if request else _colleague(recogniser, sit)
        )
        if stop.is_set():
            raise GazewardError(_STOPPED)
        await tell(page, _Outcome("ready", list(map(backend.worded, doubts))))
        if await hearing != "save":
            raise GazewardError(_STOPPED)
        return await asyncio.to_thread(save)
    finally:
        hearing.cancel()


def _confirmed(backend: Backend, start: _Start, mode: Literal["new", "add", "replace"]) -> Request:
    request = Request.checked(backend.store, start.name, mode)
    if request.replace and not start.confirmed:
        raise GazewardError(f"Confirm that the enrolment of {request.name} is to be replaced.")
    if request.doubts and not start.confirmed:
        raise GazewardError(" ".join(each.text for each in request.doubts))
    return request


def _person(recogniser: Recogniser, sit: _Sit, request: Request) -> tuple[list[str], _Save]:
    """Everything up to saving: the doubts, and how to save."""
    recorded = sit(None)
    draft = recogniser.draft(request, recorded.parts, one_sitting=True)
    doubts = [*recorded.doubts, *(each.text for each in draft.doubts)]

    def save() -> list[str]:
        saved = draft.save(recogniser.store)
        return [saved, *recorded.notes, *outlook(recogniser, request.name)]

    return doubts, save


def _colleague(recogniser: Recogniser, sit: _Sit) -> tuple[list[str], _Save]:
    change = Change(recogniser)
    change.draft.require_room()
    recorded = sit(NewcomerCheck(recogniser))
    change.record(concatenate(recorded.parts.values()))
    discard = change.draft.discards()
    doubts = [*recorded.doubts, DISCARDING] if discard else recorded.doubts
    return doubts, lambda: [*change.save(discard=discard), *recorded.notes]


ROUTES = [web.get("/sitting", _hold)]
