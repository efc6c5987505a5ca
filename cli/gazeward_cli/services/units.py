"""The text of the unit files.

The sandboxes use no mount or user namespace. A user's manager may be denied those, and inside one
root's folders change owner, so that the sockets would move to where no app looks.
"""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from gazeward_cli.config import given_config_file
from gazeward_cli.watching.action import Command
from gazeward_protocol.errors import GazewardError

MARK = "# Written by `gazeward service install`. Change it with `systemctl --user edit`."
# What decides where the home is. The user's manager does not read the shell's profile.
_PLACES = ("GAZEWARD_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_SANDBOX = (
    "NoNewPrivileges=yes",
    "LockPersonality=yes",
    "RestrictNamespaces=yes",
    "RestrictRealtime=yes",
    "RestrictSUIDSGID=yes",
    "SystemCallArchitectures=native",
    "SystemCallFilter=@system-service",
    "SystemCallErrorNumber=EPERM",
)
# The services never give up restarting, and dump no core, which would hold gaze.
_TEXT = f"""{MARK}
[Unit]
Description=gazeward: {{purpose}}
StartLimitIntervalSec=0

[Service]
Restart=always
RestartSec=2
UMask=0077
LimitCORE=0
{{service}}

[Install]
WantedBy=default.target
"""
_SUPERVISED = ("Type=notify", "WatchdogSec=30")
_OWN = {
    # pylink exits if it may not call sched_setscheduler, so the filter must allow @resources.
    "bridge": ("gaze from the tracker", "Type=exec"),
    # Its first start compiles. That is also why it cannot have MemoryDenyWriteExecute.
    "agent": ("identity from gaze", *_SUPERVISED, "TimeoutStartSec=300"),
    "mqtt": ("state to MQTT", *_SUPERVISED),
    # It does not wait for the agent, whose absence is a reason to lock. Stopping it spares the
    # locker that it started, since ending that would unlock the screen.
    "lock": ("screen lock", *_SUPERVISED, "KillMode=process"),
}
LOCK_SESSION = ("loginctl", "lock-session")
# Locks the screen if the watcher fails. Its arguments are `gazeward service failed -- LOCKER`. If
# not even that starts, the shell runs the locker and pauses. It does so in the background, or
# systemd would end a locker that stays in the foreground, and under flock, so that only one runs.
_IF_FAILED = (
    '[ "$SERVICE_RESULT" = success ] || "$@" && exit; '
    'while [ "$1" != -- ]; do shift; done; shift; '
    '[ "$#$2" != 2lock-session ] || '
    'set -- "$@" $(loginctl show-user $(id -u) -p Sessions --value); '
    'flock -n "$0" "$@" & sleep 30'
)


def unit(name: str, arguments: Sequence[str], *, network: bool, locker: Sequence[str] = ()) -> str:
    """The unit that runs gazeward with these arguments, and this process's home and --config."""
    # -P keeps the working folder, which is the user's home, off the import path.
    program = [sys.executable, "-P", "-m", "gazeward_cli"]
    if config_file := given_config_file():
        program += ["--config", str(config_file.absolute())]
    places = {key: Path(at).expanduser().absolute() for key in _PLACES if (at := os.getenv(key))}
    purpose, *own = _OWN[name]
    # Another locker may need a setuid helper to check the password.
    if tuple(locker) in ((), LOCK_SESSION):
        families = "AF_UNIX AF_INET AF_INET6 AF_NETLINK" if network else "AF_UNIX"
        own += [*_SANDBOX, f"RestrictAddressFamilies={families}"]
    if locker:
        arguments = [*arguments, "--", *(words := Command(locker).words)]
        script = command_line(["/bin/sh", "-c", _IF_FAILED])
        failed = command_line([*program, "service", "failed", "--", *words])
        own.append(f"ExecStopPost={script} %t/gazeward-locker {failed}")
    environment = [f"Environment={_quoted(f'{key}={at}')}" for key, at in places.items()]
    service = "\n".join([f"ExecStart={command_line([*program, *arguments])}", *environment, *own])
    return _TEXT.format(purpose=purpose, service=service)


def has_own_locker(unit: str) -> bool:
    return not re.search(r'^ExecStart=.*/loginctl"? lock-session$', unit, re.MULTILINE)


def command_line(words: Sequence[str]) -> str:
    if re.search(r"""["'\\$]""", words[0]):
        raise GazewardError(
            f"systemd cannot start {words[0]}: install gazeward under a path with no quote, "
            "backslash or dollar sign."
        )
    return " ".join(_quoted(word).replace("$", "$$") for word in words)


def _quoted(text: str) -> str:
    if not text.isprintable():
        raise GazewardError(
            f"{text!r} holds a character that cannot go in a unit file: rename it, "
            "or put the command in a script."
        )
    if re.fullmatch(r"[\w/.=-]+", text):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("%", "%%") + '"'
