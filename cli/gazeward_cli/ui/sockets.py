"""The page's WebSockets: the status, a check and a sitting. Closing the socket ends each."""

import asyncio
import math
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Literal

import msgspec
from aiohttp import WSMsgType
from aiohttp.web import WebSocketResponse as Page
from msgspec.structs import replace

from gazeward_agent.daemon.choices import Choices
from gazeward_agent.enrolment.drafts import Request, Unsaved
from gazeward_agent.enrolment.guided import View
from gazeward_agent.store.store import Store, stamp_of
from gazeward_bridge.geometry import UnknownGeometryError, from_fractions
from gazeward_cli.config import Config
from gazeward_cli.enrolment.cohort import CohortEdit
from gazeward_cli.enrolment.sitting import STOPPED, enrolment_of, record
from gazeward_cli.services.manager import lock_status
from gazeward_cli.ui.backend import REFUSED, Backend
from gazeward_cli.ui.checklist import checklist, cohort_task
from gazeward_cli.ui.wording import explanation
from gazeward_protocol import GazewardError, State, Subscriber
from gazeward_protocol.compiled import compiling
from gazeward_protocol.events import Choice
from gazeward_protocol.transport import clock

_SEND_EVERY_S = 0.6  # at the least; the page believes a status for a second
_LOCK_EVERY_S = 1.5  # asking may start systemctl


class _SittingRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mode: Literal["new", "add", "replace", "colleague"] = "new"
    name: str = ""
    confirmed: bool = False  # that the old enrolment is to go, or that a namesake is someone else
    full_screen: bool = False


async def status(backend: Backend, page: Page) -> None:
    """Tells the page of each event, and also now and then while none comes."""
    backend.begin_warming()
    # Each is read again only when the stamp of its files changes.
    config = lru_cache(1)(lambda stamp: _config_or_fault(backend))
    stored = lru_cache(1)(lambda stamp: (backend.store.names(), cohort_task(backend.store)))
    choice_file, lock_s = backend.home.seat / "choice.json", -math.inf
    news, goodbye = asyncio.Event(), asyncio.create_task(_hear(page))
    relaying = asyncio.create_task(_relay(backend.agent, news))
    try:
        while not goodbye.done():
            if clock.steady_s() - lock_s >= _LOCK_EVERY_S:
                lock, lock_s = await asyncio.to_thread(lock_status), clock.steady_s()
            news.clear()
            sent, event = time.time(), backend.agent.current()
            users, cohort = stored(revision := backend.store.stamp(None))
            settings, kept = config((stamp_of(backend.config_file), stamp_of(choice_file)))
            # An agent on another computer has samples that do not come here.
            source = backend.source or (None if event.state is State.OFFLINE else event.source)
            tasks = checklist(settings, source, users, event, lock, kept) | {"cohort": cohort}
            await _tell(
                page,
                sent=sent,  # the page shares our clock, and drops a status that has waited
                event=event,
                explanation=backend.worded(explanation(event.reason)),
                similarities=backend.agent.similarities(),
                users=users,
                revision=revision,  # changes with any enrolment or colleague
                compiling=compiling.is_set(),
                tasks={n: replace(e, text=backend.worded(e.text)) for n, e in tasks.items()},
            )
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), _SEND_EVERY_S)
    finally:
        relaying.cancel()
        goodbye.cancel()


async def _relay(agent: Subscriber, news: asyncio.Event) -> None:
    async for _ in agent:
        news.set()


def _config_or_fault(backend: Backend) -> tuple[Config | str, Choice | None]:
    """The configuration, or else why it cannot be read, and any choice made with `expect`."""
    try:
        config = backend.read_config()
    except (GazewardError, OSError) as error:
        return str(error), None
    with suppress(GazewardError, OSError):  # which `service install` explains
        return config, Choices(backend.home, config.agent).standing()
    return config, None


async def check(backend: Backend, page: Page) -> None:
    """Makes a check whose dots the page draws."""

    async def conduct(message: str) -> None:
        with suppress(ConnectionError):
            try:
                name = msgspec.json.decode(message, type=_SittingRequest).name
                result = await backend.agent.check_async(name, draw=lambda *at: _tell(page, dot=at))
                await _tell(page, passed=result.passed, text=backend.worded(result))
            except REFUSED as error:
                await _tell(page, passed=False, text=backend.worded(error))

    conducting = asyncio.create_task(conduct(await _hear(page)))
    try:
        await _hear(page)  # it has nothing more to say, so this ends when it goes
    finally:
        conducting.cancel()


async def sitting(backend: Backend, page: Page) -> None:
    """Leads a sitting. The outcome `ready` lists any doubts, and only "save" then saves it."""

    async def report(outcome: str, lines: Iterable[object]) -> None:
        await _tell(page, type="outcome", outcome=outcome, lines=list(map(backend.worded, lines)))

    try:
        asked = msgspec.json.decode(await _hear(page), type=_SittingRequest)
        if backend.seated is not None and not backend.seated.closed:
            raise GazewardError("Another tab has a sitting open: finish or close that first.")
        backend.seated, stop = page, threading.Event()
        async with backend.seat:  # a sitting that was just stopped takes a moment to end
            request = _request_of(backend.store, asked)
            await _tell(page, type="pages", pages=backend.pages)
            hearing = asyncio.create_task(_hear(page))
            hearing.add_done_callback(lambda _: stop.set())  # the page speaks only when asked
            try:
                doubts, save = await _record(backend, page, request, asked.full_screen, stop)
                if stop.is_set():
                    raise GazewardError(STOPPED)
                await report("ready", [each.text for each in doubts])
                if await hearing != "save":
                    raise GazewardError(STOPPED)
            finally:
                hearing.cancel()
            await report("saved", await asyncio.to_thread(save))
    except REFUSED as error:
        await report("failed", [error])


def _request_of(store: Store, asked: _SittingRequest) -> Request | None:
    """None for a colleague. Raises if the page has not confirmed what needs confirming."""
    if asked.mode == "colleague":
        return None
    request = Request.checked(store, asked.name, asked.mode)
    if request.replace and not asked.confirmed:
        raise GazewardError(f"Confirm that the enrolment of {request.name} is to be replaced.")
    if request.doubts and not asked.confirmed:
        raise GazewardError(" ".join(each.text for each in request.doubts))
    return request


async def _record(
    backend: Backend, page: Page, request: Request | None, full_screen: bool, stop: threading.Event
) -> Unsaved:
    loop, config = asyncio.get_running_loop(), backend.read_config()
    recogniser, to_deg = await backend.recogniser(), None
    with suppress(UnknownGeometryError):
        to_deg = from_fractions(config.bridge.screen) if full_screen else None

    def show(view: View) -> None:
        worded = replace(view, advice=view.advice and backend.worded(view.advice))
        asyncio.run_coroutine_threadsafe(_tell(page, **msgspec.to_builtins(worded)), loop)

    def work() -> Unsaved:
        sit = partial(record, recogniser.scorer, config, show=show, stop=stop, to_deg=to_deg)
        if request:
            return enrolment_of(recogniser, request, sit(None))
        (edit := CohortEdit(recogniser)).record(sit)
        return edit.unsaved()

    return await asyncio.to_thread(work)


async def _hear(page: Page) -> str:
    """The page's next message, or nothing if it has gone."""
    message = await page.receive()
    return str(message.data) if message.type is WSMsgType.TEXT else ""


async def _tell(page: Page, **message: object) -> None:
    await page.send_str(msgspec.json.encode(message).decode())
