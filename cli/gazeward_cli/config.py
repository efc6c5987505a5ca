"""The configuration file: one TOML document, in which an unknown key is an error."""

import os
import stat
from pathlib import Path
from typing import Annotated, Any

import click
import msgspec
from msgspec import structs

from gazeward_agent.settings import AgentSettings, CoreSettings
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home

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


class Endpoints(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where the bridge and the agent publish. None: the private local default."""

    samples: str | None = None
    events: str | None = None


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    core: CoreSettings = CoreSettings()
    agent: AgentSettings = AgentSettings()
    endpoints: Endpoints = Endpoints()
    bridge: BridgeSettings = BridgeSettings()
    mqtt: MqttSettings = MqttSettings()


def load_config(path: Path | None = None) -> Config:
    """Read `path`, or else the home's config.toml, which need not exist."""
    file = path or Home.locate().config_file
    if path is None and not (file.exists() or file.is_symlink()):
        return Config()
    if os.name == "posix" and file.is_file() and file.stat().st_mode & stat.S_IWOTH:
        # It names the model and can allow replays, so whoever writes it decides who is verified.
        raise GazewardError(f"Every user of this computer can change {file}: run chmod o-w on it.")
    return parse_config(file.read_bytes(), file)


def parse_config(content: bytes, file: Path) -> Config:
    """The configuration that `file` would give if it held this content."""

    def path_beside_file(shape: type, text: str) -> Path:
        if "\0" in text:
            raise ValueError("a path cannot hold a null character")
        try:
            return file.absolute().parent / Path(text).expanduser()
        except RuntimeError:
            raise ValueError(f"{text!r} starts at the home of an unknown user") from None

    try:
        text = content.decode("utf-8-sig")
        return msgspec.toml.decode(text, type=Config, dec_hook=path_beside_file)
    except (msgspec.DecodeError, UnicodeError) as error:
        remedy = "Correct it; docs/reference.md lists every key."
        raise GazewardError(f"{file}: {error}. {remedy}") from error


def given_config_file() -> Path | None:
    """The file that --config names for the command that is running, if any."""
    file: Path | None = click.get_current_context().find_root().obj
    return file


def current_config(**options: Any) -> Config:
    """The configuration of the command that is running, under its options."""
    return overridden(load_config(given_config_file()), **options)


def overridden(config: Config, allow_replay: bool = False, **core: object) -> Config:
    """With --allow-replay and the options for [core] in place of the file's values."""
    agent = structs.replace(config.agent, allow_replay=allow_replay or config.agent.allow_replay)
    given = {name: value for name, value in core.items() if value is not None}
    return structs.replace(config, core=structs.replace(config.core, **given), agent=agent)
