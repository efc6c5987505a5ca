"""The [mqtt] section of the configuration."""

from pathlib import Path
from typing import Annotated

import msgspec

Host = Annotated[str, msgspec.Meta(pattern=r"\A[\w:-]{1,63}(\.[\w-]{1,63})*\.?\Z", max_length=253)]
# Wildcards cannot be published to, and a leading $ is the broker's own.
Topic = Annotated[str, msgspec.Meta(pattern=r"\A(?!\$)[^#+\x00-\x1f\x7f-\x9f]{1,256}\Z")]


class MqttSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    host: Host | None = None  # None: no broker
    port: Annotated[int, msgspec.Meta(ge=1, le=65_535)] | None = None  # None: MQTT's usual one
    topic: Topic | None = None  # None: gazeward/HOSTNAME
    tls: bool = True
    ca_file: Path | None = None  # None: the system's authorities
    cert_file: Path | None = None
    key_file: Path | None = None
    username: str | None = None
    password_file: Path | None = None

    def __post_init__(self) -> None:
        if not self.tls and (self.password_file or self.ca_file or self.cert_file):
            raise ValueError("a password or a certificate needs tls = true")
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
