"""The enrolled: how each one's enrolment stands, and removing or exporting it."""

import asyncio
from datetime import UTC, datetime

import msgspec
from aiohttp import web

from gazeward_agent.enrolment.ageing import aged
from gazeward_agent.enrolment.fitness import Fitness, fitness_in
from gazeward_agent.recogniser import Recogniser
from gazeward_agent.store import checked_name
from gazeward_cli.doctor.site import Survey
from gazeward_cli.enrolment import users
from gazeward_cli.ui.backend import BACKEND, Backend
from gazeward_cli.ui.downloads import free_download
from gazeward_cli.ui.exchange import Named, answer, asked


class Row(msgspec.Struct, frozen=True):
    name: str
    quality: str  # in a word
    advice: list[str]
    age_days: int | None = None  # of the newest gaze
    fitness: Fitness | None = None
    streams: list[str] = []
    keep_fresh: bool = False


async def _list(request: web.Request) -> web.Response:
    backend = request.app[BACKEND]
    recogniser = await backend.recogniser()
    survey = await asyncio.to_thread(Survey.of, recogniser)
    rows = (_row(backend, recogniser, survey, each) for each in users.summaries(backend.store))
    return answer(await asyncio.to_thread(list, rows))


def _row(backend: Backend, recogniser: Recogniser, survey: Survey, summary: users.Summary) -> Row:
    store, name, now = backend.store, summary.user, datetime.now(UTC)
    if summary.error:
        return Row(name, "Damaged", [backend.worded(summary.error)])
    described, fitness = store.describe(name), fitness_in(store, recogniser.scorer, name)
    advice = {}
    if aged(described, now):
        advice["Aged"] = "Eyes change, so verifying may be slow or fail. Add a sitting."
    if fitness.shortage:
        advice["Short"] = "With so little gaze, verifying is slower. Add a sitting."
    if (demand := survey.demands.get(name)) and demand.look_alikes:
        advice["Look-alike"] = (
            "Somebody else who is known here scores much the same, so verifying takes more "
            "evidence. See [Site](#site)."
        )
    return Row(
        name,
        ", ".join(advice) or "Good",
        list(advice.values()),
        max(0, (now - described.newest).days),
        fitness,
        summary.streams,
        summary.keep_fresh,
    )


async def _remove(request: web.Request) -> web.Response:
    backend, name = request.app[BACKEND], (await asked(request, Named)).name
    traces = await asyncio.to_thread(users.remove, backend.home, name)
    return answer([f"Erased the gaze of {name}. What is left:", *map(backend.worded, traces)])


async def _export(request: web.Request) -> web.Response:
    name = checked_name((await asked(request, Named)).name)
    path = free_download(name, ".gaze")
    await asyncio.to_thread(users.export, request.app[BACKEND].store, name, path, overwrite=False)
    return answer(
        [f"Wrote {path}", "It is biometric data, and not encrypted. Only you can read it."]
    )


ROUTES = [
    web.get("/people", _list),
    web.post("/people/remove", _remove),
    web.post("/people/export", _export),
]
