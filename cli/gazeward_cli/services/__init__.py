"""The bridge, the agent, the lock and the forwarder as systemd user services."""

import sys

NAMES = ("bridge", "agent", "mqtt", "lock")
_LOCKERS = {"win32": "rundll32.exe user32.dll,LockWorkStation", "darwin": "pmset displaysleepnow"}


def has_services() -> bool:
    return sys.platform not in _LOCKERS


def locking_command() -> str:
    """The arguments of `gazeward` that start a lock on this system."""
    if has_services():
        return "service install --lock"
    return f"watch -- {_LOCKERS[sys.platform]}"
