"""Tells the form what a name would mean, while it is being typed."""

import msgspec
from aiohttp import web

from gazeward_agent.enrolment.requests import namesakes
from gazeward_agent.store import checked_name
from gazeward_cli.ui.backend import BACKEND
from gazeward_cli.ui.exchange import Named, answer, asked


class NameCheck(msgspec.Struct, frozen=True):
    name: str
    enrolled: bool
    namesakes: list[str]  # a sentence on each


async def _check_name(request: web.Request) -> web.Response:
    store, name = request.app[BACKEND].store, checked_name((await asked(request, Named)).name)
    doubts = [] if (enrolled := name in store) else namesakes(store, name)
    return answer(NameCheck(name, enrolled, [each.text for each in doubts]))


ROUTES = [web.post("/name", _check_name)]
