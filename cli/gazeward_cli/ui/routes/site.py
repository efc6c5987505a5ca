"""How far site adaptation has come, and erasing its colleagues."""

import asyncio

import msgspec
from aiohttp import web

from gazeward_agent.recogniser import Recogniser
from gazeward_agent.scoring.site import MIN_PEOPLE
from gazeward_cli.doctor.site import site_state
from gazeward_cli.ui.backend import BACKEND
from gazeward_cli.ui.exchange import answer


class SiteProgress(msgspec.Struct, frozen=True):
    text: str
    people: int
    needed: int
    enrolled: int
    colleagues: int


async def _site(request: web.Request) -> web.Response:
    return answer(await asyncio.to_thread(_progress, await request.app[BACKEND].recogniser()))


def _progress(recogniser: Recogniser) -> SiteProgress:
    site, store = recogniser.scorer.site, recogniser.store
    colleagues = len(store.site()) + len(store.gathered())
    return SiteProgress(site_state(site), site.people, MIN_PEOPLE, len(store.names()), colleagues)


async def _clear(request: web.Request) -> web.Response:
    await asyncio.to_thread(request.app[BACKEND].store.clear_calibration)
    return answer(["Erased every colleague's gaze."])


ROUTES = [web.get("/site", _site), web.post("/site/clear", _clear)]
