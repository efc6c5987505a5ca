"""Keeps every view told of the present, and passes choices on to the agent."""

import asyncio
import time
from contextlib import suppress

import msgspec
from aiohttp import web

from gazeward_agent.daemon.choices import Choices
from gazeward_cli.config import Config
from gazeward_cli.services.manager import lock_status
from gazeward_cli.ui.backend import BACKEND, Backend
from gazeward_cli.ui.checklist import LockState, Task, checklist, cohort_task
from gazeward_cli.ui.exchange import accept, answer, asked, tell
from gazeward_cli.ui.wording import explanation
from gazeward_cli.watching.lock.snooze import current_snooze
from gazeward_protocol import GazewardError, IdentityEvent, State
from gazeward_protocol.transport import control

_EVERY_S = 0.125  # with the agent's lease, this stays under the promised 2 s
_LOCK_EVERY_S = 1.5


class Status(msgspec.Struct, frozen=True):
    sent: float  # Unix time; the page shares our clock, and drops a status that has waited
    event: IdentityEvent
    explanation: str
    similarities: dict[str, float]
    users: list[str]
    revision: str  # changes with any enrolment or colleague
    compiling: bool
    tasks: dict[str, Task]


class _Expect(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    user: str | None
    anyone: bool = False


async def _status(request: web.Request) -> web.WebSocketResponse:
    page, backend = await accept(request), request.app[BACKEND]
    backend.begin_warming()
    lock = await asyncio.to_thread(_lock_state, backend)

    async def follow_lock() -> None:
        nonlocal lock
        while True:
            await asyncio.sleep(_LOCK_EVERY_S)
            lock = await asyncio.to_thread(_lock_state, backend)

    following = asyncio.create_task(follow_lock())
    try:
        with suppress(ConnectionError):
            while not page.closed:
                await tell(page, _now(backend, lock))
                with suppress(TimeoutError):
                    await page.receive(_EVERY_S)  # the page says nothing but goodbye
    finally:
        following.cancel()
    return page


def _lock_state(backend: Backend) -> LockState:
    state = lock_status()
    return "paused" if state == "running" and current_snooze(backend.home) else state


def _now(backend: Backend, lock: LockState) -> Status:
    sent, event, users = time.time(), backend.agent.current(), backend.store.names()
    config: Config | str
    kept = None
    try:
        config = backend.read_config()
        with suppress(GazewardError, OSError):  # which `service install` explains
            kept = Choices(backend.home, config.agent).standing()
    except (GazewardError, OSError) as error:
        config = str(error)
    # An agent on another computer has samples that do not come here.
    source = backend.source or (None if event.state is State.OFFLINE else event.source)
    tasks = {
        name: msgspec.structs.replace(task, text=backend.worded(task.text))
        for name, task in checklist(config, source, users, event, lock, kept).items()
    }
    tasks["cohort"] = cohort_task(backend.store)
    return Status(
        sent,
        event,
        backend.worded(explanation(event.reason)),
        backend.agent.similarities(),
        users,
        backend.store.stamp(None),
        backend.is_compiling,
        tasks,
    )


async def _expect(request: web.Request) -> web.Response:
    choice = await asked(request, _Expect)
    await asyncio.to_thread(control.expect, choice.user, anyone=choice.anyone)
    return answer()


async def _forgive(request: web.Request) -> web.Response:
    await asyncio.to_thread(control.forgive)
    return answer()


ROUTES = [web.get("/status", _status), web.post("/expect", _expect), web.post("/forgive", _forgive)]
