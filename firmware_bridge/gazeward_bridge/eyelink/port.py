"""The UDP port that the first EyeLink program on a computer takes, and keeps until it exits."""

import socket
import time
from contextlib import suppress

_PORT = 4000
_HEAR_S = 0.3  # pylink has the tracker report to its owner every 50 ms


def is_taken() -> bool:
    """Whether an EyeLink program is running on this computer."""
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        try:
            udp.bind(("", _PORT))
        except OSError:
            return True
    return False


def is_abandoned(tracker_address: str) -> bool:
    """Whether the tracker still sends to this port, although no program holds it."""
    deadline_s = time.monotonic() + _HEAR_S
    with socket.socket(type=socket.SOCK_DGRAM) as udp, suppress(OSError):  # taken, or silent
        udp.bind(("", _PORT))
        while (left_s := deadline_s - time.monotonic()) > 0:
            udp.settimeout(left_s)
            _, (sender, _) = udp.recvfrom(65_535)
            if sender == tracker_address:
                return True
    return False
