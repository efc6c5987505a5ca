"""The configuration that `gazeward init` writes."""

import json
import shlex
import subprocess
import sys
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from gazeward_cli.config import parse_config
from gazeward_cli.doctor.stream import geometry
from gazeward_cli.services import has_services, locking_command
from gazeward_protocol.home import write_private


def text_of(screen: Mapping[str, float], eyelink_route: str | None, user: str | None) -> str:
    """With no user, anyone enrolled is verified."""
    lines = [
        "# Written by `gazeward init`. Edit it freely; `gazeward doctor` checks it.",
        "",
        "[agent]",
        f"user = {json.dumps(user, ensure_ascii=False)}" if user else "anyone = true",
        "",
        "# These turn pixels into degrees. Measure again if the screen or the chair moves.",
        "[bridge.screen]",
        *(f"{name} = {value:g}" for name, value in screen.items()),
    ]
    if eyelink_route:
        lines += ["", "[bridge.eyelink]", f'route = "{eyelink_route}"']
    return "\n".join(lines) + "\n"


def doubts(text: str, file: Path) -> list[str]:
    """Reads the text as every command will, and judges its screen as `doctor` does."""
    finding = geometry(parse_config(text.encode(), file).bridge.screen, None)
    return [] if finding.result == "ok" else [f"{finding.detail} Are all three in millimetres?"]


def save(text: str, file: Path) -> Path | None:
    """Returns where an earlier file's content is kept. A link stays a link."""
    file, copy = file.resolve(), None
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    if file.exists():
        names = (file.with_name(f"{file.name}.old{number}") for number in count(1))
        copy = next(name for name in names if not name.exists())
        write_private(copy, file.read_bytes())
    write_private(file, text.encode())
    return copy


def next_steps(route: str, user: str | None) -> str:
    bridge = route if route in ("lsl", "none") else "eyelink"
    starting = [f"service install --bridge {bridge} --lock"]
    until = ", until you have enrolled"
    if not has_services():
        starting = [f"{each}  # in another terminal" for each in ("agent", locking_command())]
        until = ""
    steps = [
        f"enroll {_quoted(user or 'NAME')}  # from live gaze; or add a recording's file",
        *starting,
        "doctor --lock  # locks the screen once",
    ]
    if bridge != "none":
        steps.insert(0, f"bridge {bridge}  # in another terminal{until}")
    return "\n  gazeward ".join(["Next:", *steps])


def _quoted(name: str) -> str:
    return subprocess.list2cmdline([name]) if sys.platform == "win32" else shlex.quote(name)
