"""Who was at this seat and what was done there, to read or to save."""

import asyncio
import io
import time

import msgspec
from aiohttp import web

from gazeward_agent.logbook.timeline import Timeline, read_timeline
from gazeward_cli.history.rows import Line, write_csv
from gazeward_cli.history.since import moment
from gazeward_cli.ui.backend import BACKEND
from gazeward_cli.ui.downloads import free_download
from gazeward_cli.ui.exchange import answer, asked
from gazeward_protocol.home import write_private

MAX_LINES = 2000  # a year's would stall the browser


class Period(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    since: str  # as for `history --since`; empty for all


class History(msgspec.Struct, frozen=True):
    lines: list[Line]  # the newest first
    left_out: int
    warnings: list[str]


async def _timeline(request: web.Request) -> Timeline:
    since, now = (await asked(request, Period)).since, time.time()
    start = moment(since, now) if since else 0.0
    return await asyncio.to_thread(read_timeline, request.app[BACKEND].home.logs, now, start)


async def _show(request: web.Request) -> web.Response:
    rows, warnings = await _timeline(request)
    lines = [Line.of(row) for row in reversed(rows[-MAX_LINES:])]
    return answer(History(lines, len(rows) - len(lines), warnings))


async def _save(request: web.Request) -> web.Response:
    rows, _ = await _timeline(request)
    await asyncio.to_thread(write_csv, rows, table := io.StringIO())
    path = free_download("gazeward-history", ".csv")
    await asyncio.to_thread(write_private, path, table.getvalue().encode("utf-8-sig"))  # for Excel
    return answer([f"Wrote {path}", "It shows who was here and when. Only you can read it."])


ROUTES = [web.post("/history", _show), web.post("/history/save", _save)]
