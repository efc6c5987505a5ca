"""Decides who may be at the far end of a TCP connection, by the keyring as it is now."""

from __future__ import annotations

from typing import NamedTuple

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.keys import Keyring
from gazeward_protocol.transport.endpoints import THIS_MACHINE, Channel


def pinned_key(host: str, keyring: Keyring) -> str:
    if peer := keyring.peers().get(host):
        return peer.key
    if host in THIS_MACHINE:
        return keyring.public_key
    raise GazewardError(
        f"No key is pinned for {host}: run `gazeward keys` there, "
        f"then `gazeward keys --trust {host} KEY` here."
    )


class Pairing(NamedTuple):
    """The two keys that it takes to dial a host."""

    its_key: str
    our_secret: str

    @classmethod
    def of(cls, host: str, keyring: Keyring) -> Pairing:
        return cls(pinned_key(host, keyring), keyring.secret_key)


class AccessList:
    """Admits subscribers to one channel. `admits` is called from another thread."""

    def __init__(self, channel: Channel, keyring: Keyring) -> None:
        self._channel = channel
        self._keyring = keyring
        self.secret_key, self._own_key = keyring.secret_key, keyring.public_key
        self._admitted: set[str] = set()
        keyring.peers()  # a damaged list is an error now, not a puzzle later

    def admits(self, key: str) -> bool:
        if allowed := self._allows(key):
            self._admitted.add(key)
        return allowed

    def is_outdated(self) -> bool:
        """Whether our key has changed since the last call, or an admitted peer has been removed."""
        if self._keyring.secret_key != self.secret_key:
            self.secret_key, self._own_key = self._keyring.secret_key, self._keyring.public_key
            self._admitted.clear()
            return True
        lapsed = {key for key in self._admitted.copy() if not self._allows(key)}
        self._admitted -= lapsed
        return bool(lapsed)

    def _allows(self, key: str) -> bool:
        if key == self._own_key:
            return True
        try:
            peers = [peer for peer in self._keyring.peers().values() if peer.key == key]
        except (GazewardError, OSError):
            return False
        if self._channel == "samples":
            return any(peer.gaze for peer in peers)
        return self._channel == "events" and bool(peers)
