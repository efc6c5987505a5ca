"""The running programs, as /proc lists them. Other systems show none."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_PROC = Path("/proc")
_STAT_BYTES = 1024
_DISPLAYS = {"DISPLAY", "WAYLAND_DISPLAY"}


class Process(NamedTuple):
    pid: int
    name: str  # its first 15 bytes
    parent: int
    leader: int  # of its process session; for all that a lock command starts, that command
    born: int  # in clock ticks since the boot
    is_ours: bool  # a setuid program is not

    def environment(self) -> dict[str, str]:
        """Its variables, or none if the program hides them."""
        entries = (each.partition("=") for each in self._read("environ").split("\0"))
        return {name: value for name, _, value in entries if value}

    def login(self) -> str | None:
        """The id of logind's session to which it belongs, if that can be told."""
        scope = re.search(r"/session-(\w+)\.scope", self._read("cgroup"))
        return self.environment().get("XDG_SESSION_ID") or (scope[1] if scope else None)

    def _read(self, name: str) -> str:
        with suppress(OSError):
            return os.fsdecode((_PROC / str(self.pid) / name).read_bytes())
        return ""


def living_processes() -> list[Process]:
    """Every process but the zombies. It avoids pathlib, which would double its time."""
    found = []
    for pid in filter(str.isdigit, os.listdir(_PROC) if sys.platform == "linux" else ()):  # noqa: PTH208
        with suppress(OSError), open(f"{_PROC}/{pid}/stat", "rb", buffering=0) as file:  # noqa: PTH123
            name, _, rest = file.read(_STAT_BYTES).partition(b"(")[2].rpartition(b")")
            if (fields := rest.split()) and fields[0] != b"Z":
                numbers = int(fields[1]), int(fields[3]), int(fields[19])
                is_ours = os.stat(f"{_PROC}/{pid}").st_uid == os.getuid()  # noqa: PTH116
                found.append(Process(int(pid), os.fsdecode(name), *numbers, is_ours))
    return found


def environment_of(login: str) -> dict[str, str]:
    """The environment of the session's oldest program that was given a display."""
    for process in sorted(living_processes(), key=lambda each: each.born):
        environment = process.environment() if process.is_ours else {}
        if _DISPLAYS & environment.keys() and process.login() == login:
            return environment
    return {}
