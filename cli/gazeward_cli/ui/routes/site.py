"""What `doctor` knows of the cohort, and changing the colleagues."""

import asyncio
from pathlib import Path

import msgspec
from aiohttp import web

from gazeward_agent.scoring.cohort import MIN_PEOPLE
from gazeward_cli.doctor.finding import Finding
from gazeward_cli.doctor.site import Survey
from gazeward_cli.enrolment.cohort import Change
from gazeward_cli.ui.backend import BACKEND
from gazeward_cli.ui.exchange import Named, answer, asked
from gazeward_protocol import GazewardError


class SiteView(msgspec.Struct, frozen=True):
    findings: list[Finding]
    people: int
    needed: int
    has_gaze: bool  # of colleagues, in use or kept as a way back
    unsettled: list[str]  # the enrolled who may be among the colleagues


class _Folder(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    path: str
    confirmed: bool = False  # that any way back may be erased


async def _site(request: web.Request) -> web.Response:
    backend = request.app[BACKEND]
    survey = await asyncio.to_thread(Survey.of, await backend.recogniser())
    findings = [
        msgspec.structs.replace(each, remedy=backend.worded(each.remedy))
        for each in survey.findings()
    ]
    unsettled = [name for name, each in survey.demands.items() if each.alike_colleagues]
    has_gaze = backend.store.has_colleagues()
    return answer(SiteView(findings, survey.people, MIN_PEOPLE, has_gaze, unsettled))


async def _read_folder(request: web.Request) -> web.Response:
    backend, folder = request.app[BACKEND], await asked(request, _Folder)
    typed = folder.path.strip()
    path = Path.home() / typed[2:] if typed.startswith("~/") else Path(typed)
    if not (path.is_absolute() and path.is_dir()):
        raise GazewardError("There is no such folder on this computer: give its full path.")
    change = await asyncio.to_thread(Change, await backend.recogniser())
    await asyncio.to_thread(change.read, [path], backend.read_config().bridge)
    lines = await asyncio.to_thread(change.save, discard=folder.confirmed)
    return answer(list(map(backend.worded, lines)))


async def _settle(request: web.Request) -> web.Response:
    backend, name = request.app[BACKEND], (await asked(request, Named)).name
    change = await asyncio.to_thread(Change, await backend.recogniser())
    await asyncio.to_thread(change.settle, name)
    lines = await asyncio.to_thread(change.save, discard=True)  # the page has asked
    return answer(list(map(backend.worded, lines)))


async def _clear(request: web.Request) -> web.Response:
    await asyncio.to_thread(request.app[BACKEND].store.clear_calibration)
    return answer(["Erased every colleague's gaze."])


ROUTES = [
    web.get("/site", _site),
    web.post("/site/folder", _read_folder),
    web.post("/site/same", _settle),
    web.post("/site/clear", _clear),
]
