"""Whether the computer's other users can read gaze, or change who is verified."""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from gazeward_cli.config import Config
from gazeward_cli.doctor.finding import Finding
from gazeward_protocol.home import Home

_ANY_ACCESS, _ANYONE_WRITES = 0o077, 0o002


def permissions(home: Home, config: Config) -> list[Finding]:
    if sys.platform == "win32":
        return [Finding("permissions", "skip", "Windows access lists are not checked.")]
    findings = list(_faults(home, config))
    return findings or [Finding("permissions", "ok", "Gaze, keys and sockets are private.")]


def _faults(home: Home, config: Config) -> Iterator[Finding]:
    # Not through the home's properties, which would close a folder before we saw it open.
    folders = "enrolments", "site", "prints", "keys", "logs", "tries", "seat"
    private = [home.data_root / name for name in folders]
    private += [home.cache_root / "cache", home.runtime_root / "sockets"]
    private += filter(None, (config.mqtt.password_file, config.mqtt.key_file))
    for path in filter(os.path.exists, private):
        status = path.stat()
        if status.st_uid != os.getuid():
            yield _fault(path, "belongs to another user", f"sudo chown -R {os.getuid()}")
        elif status.st_mode & _ANY_ACCESS:
            yield _fault(path, "was found open to other users", "chmod -R go=")
    decisive = {home.config_root, home.data_root}
    if model := config.core.model:
        decisive |= {model, *model.glob("*")}
    for path in sorted(filter(os.path.exists, decisive)):
        if path.stat().st_mode & _ANYONE_WRITES:
            yield _fault(path, "can be changed by every user", "chmod o-w")


def _fault(path: Path, what: str, command: str) -> Finding:
    return Finding("permissions", "fail", f"{path} {what}.", f"{command} {shlex.quote(str(path))}")
