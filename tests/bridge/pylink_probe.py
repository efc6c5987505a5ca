"""Compares the fake with the real pylink. Needs a network namespace, since pylink binds a port.

Nothing here can connect: each method that could is given arguments that it must refuse.
"""

import inspect
import re
import socket
import sys

import pylink

from bridge import fake_pylink as fake
from gazeward_bridge.eyelink.link import Link
from gazeward_protocol.errors import GazewardError


def methods(cls):
    return {
        name: method
        for name, method in vars(cls).items()
        if not name.startswith("_") and callable(method)
    }


def arity(method):
    """pylink's C methods have no signature, but state it when given too many arguments."""
    try:
        method(*[None] * 20)
    except TypeError as error:
        said = re.search(r"(exactly|at most) (\d+)|takes (\d+) positional", str(error))
        count = int(said[2]) if said[2] else int(said[3]) - 1
        return range(0 if said[1] == "at most" else count, count + 1)
    raise AssertionError(f"{method} took 20 arguments")


def contract():
    assert {name: getattr(pylink, name) for name in fake.CONSTANTS} == fake.CONSTANTS
    for ours in (fake.Sample, fake.SampleData, fake.ILinkData):
        for name in methods(ours):
            real = getattr(getattr(pylink.tracker, ours.__name__), name)
            assert list(inspect.signature(real).parameters) == ["self"], name
    tracker = pylink.EyeLinkListener()
    tracker.dummy_open()
    for name, method in methods(fake.EyeLinkListener).items():
        if name == "broadcastOpen":  # takes no argument, so a call might go through
            assert tracker.broadcastOpen.__doc__.strip().startswith("broadcastOpen()")
        else:
            count = len(inspect.signature(method).parameters) - 1
            assert count in arity(getattr(tracker, name)), name
    assert (tracker.isConnected(), tracker.getNextData(), len(tracker.getModeData())) == (-1, 0, 5)
    assert tracker.setAddress("no address") == -1
    assert isinstance(tracker.getTrackerInfo().getLinkFlags(), int)
    assert isinstance(tracker.getTrackerInfo().getTrackerDataOutputState(), int)
    assert arity(pylink.setClockBase) == range(1, 2)
    print("the contract holds")


def ports():
    held = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(11)]
    for port, udp in enumerate(held, 4000):
        udp.bind(("", port))
    try:
        Link(pylink, "127.0.0.1")
    except GazewardError as error:
        print(error)


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    {"contract": contract, "ports": ports}[sys.argv[1]]()
