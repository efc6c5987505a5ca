"""The configuration file: one TOML document, in which an unknown key is an error."""

import os
import stat
from pathlib import Path

import click
import msgspec

from gazeward_agent.daemon.settings import AgentSettings
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.mqtt_settings import MqttSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home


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
    """As if `file` held this content."""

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
        raise GazewardError(
            f"{file}: {error}. Correct it; docs/reference.md lists every key."
        ) from error


def current_config() -> Config:
    """The configuration of the command that is running."""
    return load_config(click.get_current_context().find_root().obj)
