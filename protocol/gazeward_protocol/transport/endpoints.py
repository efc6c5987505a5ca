"""Where a channel lives. Only two kinds of place are accepted: a private path, or keyed TCP."""

import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import zmq

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home
from gazeward_protocol.keys import HOST

Channel = Literal["samples", "events", "control"]
THIS_MACHINE = ("127.0.0.1", "localhost", "0.0.0.0")

# Without ipc each home gets its own loopback ports, below the ranges that systems hand out.
_FIRST_PORT = 20_000
_PORT_GROUPS = 4000


@dataclass(frozen=True)
class Ipc:
    path: Path

    def __str__(self) -> str:
        return f"ipc://{self.path}"


@dataclass(frozen=True)
class Tcp:
    host: str
    port: int

    def __str__(self) -> str:
        return f"tcp://{self.host}:{self.port}"


def locate(channel: Channel, endpoint: str | None, home: Home) -> Ipc | Tcp:
    """Check `endpoint`, or choose the home's own for this channel."""
    if endpoint is None:
        return _default(channel, home)
    if endpoint.startswith("ipc:///") and "\0" not in endpoint and zmq.has("ipc"):
        return private_ipc(Path(endpoint.removeprefix("ipc://")))
    address = re.fullmatch(rf"tcp://(\*|{HOST}):([0-9]{{1,5}})", endpoint)
    if address and 0 < int(address[2]) < 2**16:
        return Tcp(address[1].lower().replace("*", "0.0.0.0"), int(address[2]))
    raise GazewardError(
        f"{endpoint!r} is no endpoint: give tcp://HOST:PORT or, except on Windows, "
        "ipc:///ABSOLUTE/PATH."
    )


def _default(channel: Channel, home: Home) -> Ipc | Tcp:
    if zmq.has("ipc"):
        return Ipc(home.sockets / channel)
    channels = get_args(Channel)
    group = zlib.crc32(bytes(home.data_root)) % _PORT_GROUPS
    return Tcp("127.0.0.1", _FIRST_PORT + group * len(channels) + channels.index(channel))


def private_ipc(path: Path) -> Ipc:
    """The folder's mode is all that guards a socket; one that the user chose is never changed."""
    folder = path.parent.resolve()
    path = folder / path.name
    if len(bytes(path)) > zmq.IPC_PATH_MAX_LEN:
        raise GazewardError(f"{path} is too long for a socket: keep to 100 bytes.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise GazewardError(
            f"Other users can reach {path}: put the socket in a folder of your own with mode 700, "
            "or use tcp:// with `gazeward keys`."
        )
    return Ipc(path)
