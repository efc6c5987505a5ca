"""The text of the unit files.

The sandboxes use no mount or user namespace. A user's manager may be denied those, and inside one
root's folders change owner, so that the sockets would move to where no app looks.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gazeward_agent.lock.policy import LockPolicy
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
_SUPERVISED = ("Type=notify", "WatchdogSec=30")
_RESTART = "RestartSec=2"
LOCK_SESSION = ("loginctl", "lock-session")
# A constant script, whose arguments are gazeward's own way to lock, and then the lock command. If
# not even gazeward starts, the shell locks, and pauses. It does so in the background, or systemd
# would end a locker that stays in the foreground, and under flock, so that there is only one.
_IF_FAILED = (
    '[ "$SERVICE_RESULT" = success ] || "$@" && exit; '
    'while [ "$1" != -- ]; do shift; done; shift; '
    '[ "$#$2" != 2lock-session ] || '
    'set -- "$@" $(loginctl show-user $(id -u) -p Sessions --value); '
    'flock -n "$0" "$@" & sleep 30'
)


@dataclass(frozen=True)
class Launch:
    """How a service starts the same gazeward, with the same home, as this process."""

    program: Sequence[str]
    environment: Mapping[str, str]

    @classmethod
    def like_this_one(cls, config_file: Path | None) -> "Launch":
        # -P keeps the working folder, which is the user's home, off the import path.
        program = [sys.executable, "-P", "-m", "gazeward_cli"]
        if config_file:
            program += ["--config", str(config_file.absolute())]
        places = {name: Path(value) for name in _PLACES if (value := os.environ.get(name))}
        return cls(program, {name: str(at.expanduser().absolute()) for name, at in places.items()})


def bridge(launch: Launch, source: Sequence[str], *, gate: Sequence[str]) -> str:
    """`gate` is the command, if any, that decides when the bridge may run."""
    # pylink exits if it may not call sched_setscheduler, so the filter must allow @resources.
    own = ["Type=exec", _RESTART, *_sandbox(network=True)]
    return _unit("gaze from the tracker", launch, [*gate, "bridge", *source], own)


def agent(launch: Launch, *, network: bool) -> str:
    # Its first start compiles. That is also why it cannot have MemoryDenyWriteExecute.
    own = [*_SUPERVISED, "TimeoutStartSec=300", _RESTART, *_sandbox(network=network)]
    return _unit("identity from gaze", launch, ["agent"], own)


def forwarder(launch: Launch) -> str:
    own = [*_SUPERVISED, _RESTART, *_sandbox(network=True)]
    return _unit("state to MQTT", launch, ["watch", "--mqtt"], own)


def lock(
    launch: Launch,
    policy: LockPolicy,
    command: Sequence[str],
    *,
    after_s: float | None,
    network: bool,
    sandboxed: bool,
) -> str:
    """It neither needs nor waits for the agent, whose absence is a reason to lock.

    `after_s` is the one time that was given for all causes, if any. Defaults are left to `watch`.
    """
    defaults_s = LockPolicy.of(after_s=after_s).after_s
    options = [
        *([f"--user={policy.user}"] if policy.user else []),
        *([] if after_s is None else [f"--after={after_s:g}"]),
        *(
            f"--{cause}-after={s:g}"
            for cause, s in policy.after_s.items()
            if s != defaults_s[cause]
        ),
        *(["--trust-unlock"] if policy.trust_unlock else []),
    ]
    own_way = command_line([*launch.program, "service", "failed", "--", *command])
    own = [
        *_SUPERVISED,
        "# If the watcher itself fails, lock.",
        f"ExecStopPost={command_line(['/bin/sh', '-c', _IF_FAILED])} %t/gazeward-locker {own_way}",
        _RESTART,
        "# Ending a screen locker would unlock the screen.",
        "KillMode=process",
        *(_sandbox(network=network) if sandboxed else ()),
    ]
    return _unit("screen lock", launch, ["watch", *options, "--", *command], own)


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


def _sandbox(*, network: bool) -> list[str]:
    families = "AF_UNIX AF_INET AF_INET6 AF_NETLINK" if network else "AF_UNIX"
    return [*_SANDBOX, f"RestrictAddressFamilies={families}"]


def _unit(purpose: str, launch: Launch, arguments: Sequence[str], own: Sequence[str]) -> str:
    lines = [
        MARK,
        "[Unit]",
        f"Description=gazeward: {purpose}",
        "StartLimitIntervalSec=0",  # never give up
        "",
        "[Service]",
        f"ExecStart={command_line([*launch.program, *arguments])}",
        *(f"Environment={_quoted(f'{name}={at}')}" for name, at in launch.environment.items()),
        "Restart=always",
        "UMask=0077",
        "LimitCORE=0",  # a core dump would hold gaze
        *own,
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"
