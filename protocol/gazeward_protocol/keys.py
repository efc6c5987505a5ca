"""This home's CURVE key pair, and the machines that it trusts."""

import re
import secrets
from pathlib import Path
from typing import Annotated

import msgspec
import zmq
from zmq.utils import z85

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home, locked, write_private

_KEY = r"\A[0-9a-f]{64}\Z"
HOST = r"[A-Za-z0-9][A-Za-z0-9._-]{0,252}"
_LOCK_WAIT_S = 10.0


class Peer(msgspec.Struct, frozen=True):
    key: Annotated[str, msgspec.Meta(pattern=_KEY)]
    gaze: bool = False  # whether it may read samples, as well as events


class Keyring:
    """The home's key files. Keys are in hex, because ZeroMQ's Z85 is mangled by shells."""

    def __init__(self, home: Home | None = None) -> None:
        self._folder = (home or Home.locate()).keys
        self._peers_file = self._folder / "peers.json"

    @property
    def secret_key(self) -> str:
        """This home's secret key, which is made on first use."""
        file = self._folder / "secret.key"
        if not file.exists():
            with locked(self._folder / "lock", _busy(self._folder), _LOCK_WAIT_S):
                if not file.exists():
                    write_private(file, secrets.token_hex(32).encode())
        key = file.read_text("latin-1").strip()
        if not re.match(_KEY, key):
            raise GazewardError(f"{file} is damaged: delete it, and pair the machines again.")
        return key

    @property
    def public_key(self) -> str:
        return from_z85(zmq.curve_public(to_z85(self.secret_key)))

    def peers(self) -> dict[str, Peer]:
        """The trusted machines, by host."""
        try:
            return msgspec.json.decode(self._peers_file.read_bytes(), type=dict[str, Peer])
        except FileNotFoundError:
            return {}
        except (msgspec.DecodeError, UnicodeError) as error:
            raise GazewardError(
                f"{self._peers_file} is damaged ({error}): delete it, and pair the machines again."
            ) from error

    def trust(self, host: str, key: str, *, gaze: bool = False) -> None:
        """Expect `key` of whatever answers at `host`, and let its holder subscribe here."""
        if not re.fullmatch(HOST, host):
            raise GazewardError(f"{host!r} is no host: give a name or IPv4 address, with no port.")
        if not re.match(_KEY, key.lower()):
            raise GazewardError("A key is 64 hex digits: copy it from `gazeward keys` over there.")
        self._change(host, Peer(key.lower(), gaze))

    def forget(self, host: str) -> list[str]:
        """Stop trusting a host. Returns the other hosts under which its key is still trusted."""
        if (gone := self.peers().get(host.lower())) is None:
            raise GazewardError(f"{host!r} is not trusted: `gazeward keys` lists those that are.")
        self._change(host, None)
        return [name for name, peer in self.peers().items() if peer.key == gone.key]

    def _change(self, host: str, peer: Peer | None) -> None:
        with locked(self._folder / "lock", _busy(self._folder), _LOCK_WAIT_S):
            peers = {**self.peers(), host.lower(): peer}
            kept = {name: each for name, each in peers.items() if each}
            write_private(self._peers_file, msgspec.json.format(msgspec.json.encode(kept)))


def to_z85(key: str) -> bytes:
    return z85.encode(bytes.fromhex(key))


def from_z85(key: bytes) -> str:
    return z85.decode(key).hex()


def _busy(folder: Path) -> str:
    return f"Another program is changing the keys in {folder}: try again when it has finished."
