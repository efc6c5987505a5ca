"""Puts units where the user's systemd finds them, and takes them away."""

import logging
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs

from gazeward_cli.services import NAMES, has_services
from gazeward_cli.services.units import MARK
from gazeward_cli.watching.lock.files import Heartbeat, current_snooze
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home, write_private

_NO_SYSTEMD = "This computer has no systemd: docs/guide.md has other ways to start."

log = logging.getLogger(__name__)


def unit_file(name: str) -> Path:
    return platformdirs.user_config_path("systemd") / "user" / f"gazeward-{name}.service"


def installed() -> list[str]:
    return [name for name in NAMES if unit_file(name).exists()]


def is_running(name: str) -> bool:
    with suppress(GazewardError):
        systemctl("is-active", unit_file(name).name)
        return True
    return False


def lock_status() -> str:
    """The lock, service or not, is "running", "paused", "failing", "stopped" or "none"."""
    state = Heartbeat(home := Home.locate()).state()
    if state is None and unit_file("lock").exists():
        state = "running" if is_running("lock") else "stopped"
    return "paused" if state == "running" and current_snooze(home) else state or "none"


def install(texts: Mapping[str, str], *, start: bool) -> Iterator[str]:
    """Writes and starts these units, and yields what it has done. Others stay as they are."""
    if not has_services():
        raise GazewardError(_NO_SYSTEMD)
    _require_ours(texts)
    if start:
        systemctl("daemon-reload")  # so that nothing is written where there is no manager
    for name, text in texts.items():
        unit_file(name).parent.mkdir(parents=True, exist_ok=True)
        write_private(unit_file(name), text.encode())
        unit_file(name).chmod(0o644)  # systemd warns of a unit that others cannot read
        yield f"Wrote {unit_file(name)}"
    if start:
        systemctl("daemon-reload")
        # One at a time, so that a new lock is not armed beside an agent that cannot start.
        for name in texts:
            unit = unit_file(name).name
            log.info("Starting %s...", unit)
            systemctl("restart", unit)
            systemctl("enable", unit)
            yield f"{unit} is running, and will start at each login."
    else:
        yield "Nothing is started or enabled: `systemctl --user enable --now UNIT` does both."
    for name in installed():
        if name not in texts:
            yield f"Kept {unit_file(name).name}; `gazeward service remove {name}` removes it."
    if "lock" not in installed():
        yield "Nothing locks the screen yet: add --lock for that."
    elif start and "lock" in texts:
        yield "`gazeward doctor --lock` locks the screen once, to prove that it works."


def remove(names: Iterable[str]) -> Iterator[str]:
    """Stops and removes these units. The lock goes first, or losing the agent would set it off."""
    present = [name for name in reversed(installed()) if name in names]
    _require_ours(present)
    for name in present:
        systemctl("disable", "--now", unit_file(name).name)
        unit_file(name).unlink()
        systemctl("daemon-reload")
        yield f"Stopped and removed {unit_file(name).name}."
    if not present:
        yield "There is no such service to remove."
    elif "lock" in installed() and {"agent", "bridge"} & set(present):
        yield "The lock is still on, and locks whenever nobody is verified."


def traces_of(user: str) -> list[str]:
    """Where the services may have left a person's name, for `users remove`."""
    traces = []
    if "lock" in installed() and f"--user={user}" in unit_file("lock").read_text("utf-8"):
        traces.append(f"{unit_file('lock')} holds the name, and no gaze.")
    if installed():
        traces.append(
            "The system's journal may hold the name, in the services' command lines and errors, "
            "until its entries expire."
        )
    return traces


def _require_ours(names: Iterable[str]) -> None:
    for file in map(unit_file, names):
        if file.exists() and not file.read_bytes().startswith(MARK.encode()):
            raise GazewardError(f"gazeward did not write {file}: move it away first.")


def systemctl(*arguments: str, patience_s: float | None = None) -> str:
    if shutil.which("systemctl") is None:
        raise GazewardError(_NO_SYSTEMD)
    command = ["systemctl", "--user", *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=patience_s
    )
    if done.returncode:
        remedy = "Run this in the user's own login session, without sudo or su."
        if arguments[-1].endswith(".service"):
            remedy = f"See `journalctl --user -u {arguments[-1]}`."
        raise GazewardError(f"`{' '.join(command)}` failed: {done.stderr.strip()}\n{remedy}")
    return done.stdout
