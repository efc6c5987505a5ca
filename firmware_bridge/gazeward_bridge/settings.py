"""The [bridge] section of the configuration: what neither a file nor a tracker says itself."""

from typing import Annotated, Literal

import msgspec

Millimetres = Annotated[float, msgspec.Meta(ge=50, le=20_000)]
Pixels = Annotated[int, msgspec.Meta(ge=100, le=32_000)]
Channel = Annotated[int, msgspec.Meta(ge=0)]
GazeUnit = Literal["deg", "px", "normalized"]
TimeUnit = Literal["s", "ms", "us", "ns"]
Origin = Literal["top-left", "bottom-left", "center"]
Columns = str | tuple[str, str]  # one eye's, or each eye's

MIN_RATE_HZ = 20.0
MAX_RATE_HZ = 2_500.0


class ScreenSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The picture's size, and the distance from the eye to its centre."""

    width_mm: Millimetres | None = None
    height_mm: Millimetres | None = None
    distance_mm: Millimetres | None = None
    width_px: Pixels | None = None  # only for sources that do not give their pixel range
    height_px: Pixels | None = None


class FileSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    units: Literal[GazeUnit, "height", "norm"] | None = None  # the last two are PsychoPy's
    origin: Origin | None = None  # None: a table's pixels and fractions count from the top left
    time_unit: TimeUnit | None = None
    eyes: Literal["L", "R", "LR"] | None = None  # None: a single unnamed eye counts as the left
    missing: float | None = None  # a number that stands for lost gaze, besides the EyeLink's own
    time_column: str | None = None
    x_column: Columns | None = None
    y_column: Columns | None = None
    valid_column: Columns | None = None
    valid_value: str | None = None
    sample_column: str | None = None  # tells samples from other rows, by holding `sample_value`
    sample_value: str | None = None
    person_column: str | None = None  # None: any with a usual name; "": none
    encoding: str | None = None  # None: UTF-8, or what a byte-order mark says
    prefer_screen: bool = False  # trust [bridge.screen] over a file's own pixels per degree


RouteName = Literal["own", "listen", "shared"]


class EyeLinkSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    address: str = "100.1.1.1"
    route: RouteName | None = None  # no default, since none is safe for every experiment


class LslSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str | None = None  # None: the only stream of type Gaze
    # Channel numbers from 0, as [x, y], for a stream that does not describe its channels.
    left: tuple[Channel, Channel] | None = None
    right: tuple[Channel, Channel] | None = None
    units: GazeUnit | None = None
    time_channel: Channel | None = None  # the tracker's own clock in ms, if the stream has it
    jitter_ms: Annotated[float, msgspec.Meta(ge=0, le=100)] = 10.0
    network: bool = False  # look beyond this computer


class BridgeSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    screen: ScreenSettings = ScreenSettings()
    files: FileSettings = FileSettings()
    eyelink: EyeLinkSettings = EyeLinkSettings()
    lsl: LslSettings = LslSettings()


DEFAULTS = BridgeSettings()
