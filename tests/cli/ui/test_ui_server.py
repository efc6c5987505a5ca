"""The server behind the page, as a real process on loopback."""

import asyncio
import http.client
import re
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import gazeward_cli.ui
from support.page import PageServer

aiohttp = pytest.importorskip("aiohttp")


@pytest.fixture
def url(spawn):
    return spawn("ui", stdout=subprocess.PIPE).stdout.readline().strip()


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        connection.close()
        return response


def test_only_this_runs_address_gets_anything(url):
    home, port = urlsplit(url).path, urlsplit(url).port
    page = get(url, home)
    assert (urlsplit(url).hostname, page.status) == ("127.0.0.1", 200)
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert get(url, home, Host=f"localhost:{port}").status == 200
    for path in ("/", "/main.js", "/status", home[:-2] + "/", "/%C3%A9/", "/x" + home):
        assert get(url, path).status == 403, path
    for path in (
        "",
        "status",
        "sitting",
        "people",
        "people/export",
        "site/clear",
        "site/folder",
        "site/same",
        "history",
    ):
        assert get(url, home + path, Host=f"other.example:{port}").status == 403
        assert get(url, home + path, Origin=f"http://127.0.0.1:{port + 1}").status == 403
    assert {get(url, home + up + "../server.py").status for up in ("", "views/../")} == {404}


def test_a_sitting_is_refused_before_it_starts(url, store, ada):
    async def answer(session, start):
        async with session.ws_connect(url + "sitting") as sitting:
            await sitting.send_json(start)
            return [message.json() async for message in sitting][-1]

    async def ask():
        async with aiohttp.ClientSession() as session:
            for start, refusal in (
                ({"mode": "replace", "name": "ada"}, "Confirm"),
                ({"mode": "new", "name": "ada"}, "already enrolled"),
                ({"mode": "new", "name": "Ada"}, "would be a second user"),
                ({"mode": "new", "name": "../ada"}, "cannot be a user's name"),
                ({"mode": "erase"}, "erase"),
            ):
                outcome = await answer(session, start)
                assert (outcome["outcome"], refusal in outcome["lines"][0]) == ("failed", True)
            async with session.ws_connect(url + "sitting") as first:
                await first.send_json({"mode": "colleague"})
                await first.receive_json()
                assert "Another tab" in (await answer(session, {"mode": "colleague"}))["lines"][0]
            async with session.post(
                url + "expect", json={"user": "ada", "anyone": False}
            ) as response:
                assert (response.status, "No agent" in await response.text()) == (400, True)
            for path in ("name", "people/export", "people/remove"):
                for body in (b'{"name": "../ada"}', b'{"name": 1}', b'{"name": "\xff"}'):
                    async with session.post(url + path, data=body) as response:
                        assert response.status == 400, (path, body)

    asyncio.run(asyncio.wait_for(ask(), 200))


def test_a_port_in_use_is_explained(gazeward):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = gazeward("ui", "--port", taken.getsockname()[1])
    assert (result.exit_code, "omit --port" in result.stderr) == (2, True)


def test_the_page_names_nothing_outside_and_parses_no_markup():
    for path in (Path(gazeward_cli.ui.__file__).parent / "static").rglob("*.*"):
        text = path.read_text("utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search("https?://|innerHTML|insertAdjacentHTML", text), path


def test_an_open_page_reads_the_configuration_only_when_it_changes(home):
    server = PageServer(home)
    count = f"open({str(home / 'reads')!r}, 'a').write('.')"
    server.start(
        "from gazeward_cli.ui.backend import Backend; read = Backend.read_config\n"
        f"Backend.read_config = lambda self: {count} and read(self)\n"
        "Backend.begin_warming = lambda self: None"
    )

    async def follow():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(server.url + "status") as page,
        ):
            for _ in range(4):
                await page.receive_json()
            assert (home / "reads").read_text() == ".."  # at the start, and for this page
            (home / "config.toml").write_text("[agnet]")
            while "agnet" not in (await page.receive_json())["tasks"]["tracker"]["text"]:
                pass

    try:
        asyncio.run(asyncio.wait_for(follow(), 200))
    finally:
        server.kill()
