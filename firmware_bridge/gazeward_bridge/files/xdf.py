"""XDF, in which LabRecorder saves Lab Streaming Layer streams. [bridge.lsl] applies to it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gazeward_bridge.files import repairs
from gazeward_bridge.files.source import InputFile, on_disk
from gazeward_bridge.lsl import GazeChannels
from gazeward_bridge.native import CHUNK_ROWS, NativeFile, import_extra, rate_of
from gazeward_protocol.errors import GazewardError


def holds_gaze(file: InputFile) -> bool:
    with _gaze_streams(file) as (numbers, _):
        return bool(numbers)


def open_xdf(file: InputFile) -> NativeFile:
    with _gaze_streams(file) as (numbers, load):
        # A tracker's app that was restarted leaves an empty stream behind.
        streams = [each for each in (load() if numbers else []) if len(each["time_stamps"])]
    if len(streams) != 1:
        names = ", ".join(repr(each["info"]["name"][0]) for each in streams)
        held = f"several gaze streams ({names})" if streams else "no samples of type Gaze"
        raise GazewardError(f"it holds {held}; set name under [bridge.lsl] to the one to read")
    info, rows, stamps_s = (streams[0][part] for part in ("info", "time_series", "time_stamps"))
    described = [
        {tag: str(values[0] or "") for tag, values in channel.items()}
        for channel in _below([info], "desc", "channels", "channel")
    ]
    span = min(50, len(rows) // 20 + 1)  # many apps stamp on arrival, so take steps of many samples
    channel, stated_hz = file.settings.lsl.time_channel, float(info["nominal_srate"][0])
    own_clock = channel is not None and channel < rows.shape[1]
    rate_hz = rate_of((rows[:, channel] if own_clock else 1000 * stamps_s)[::span] / span)
    if abs(stated_hz / rate_hz - 1) < 0.1:
        rate_hz = stated_hz
    elif stated_hz:
        file.remarks.note(f"its stream states {stated_hz:g} Hz, but has {rate_hz:g} Hz")
    channels = GazeChannels(described, rows.shape[1], rate_hz, file.settings.lsl)
    spans = (slice(start, start + CHUNK_ROWS) for start in range(0, len(rows), CHUNK_ROWS))
    chunks = filter(None, (channels.chunk(rows[each], stamps_s[each]) for each in spans))
    gaze = repairs.with_unit(chunks, file, channels.unit, stated=True)
    return NativeFile("XDF", rate_hz, channels.eyes, gaze)


@contextmanager
def _gaze_streams(file: InputFile) -> Iterator[tuple[list[int], Any]]:
    """The numbers of the streams of the configured name, or else of type Gaze; and their loader."""
    pyxdf, name = import_extra("pyxdf", "xdf"), file.settings.lsl.name
    # Its smoothing of the times would hide short pauses.
    options = dict.fromkeys(["synchronize_clocks", "dejitter_timestamps", "verbose"], False)
    with on_disk(file.path) as path, path.open("rb") as headers, path.open("rb") as samples:
        try:
            offered = [s for s in pyxdf.resolve_streams(headers) if s["channel_format"] != "string"]
            found = [s for s in offered if name and s["name"] == name]
            found = found or [s for s in offered if str(s["type"]).lower() == "gaze"]
            numbers = [stream["stream_id"] for stream in found]
            yield numbers, lambda: pyxdf.load_xdf(samples, numbers, **options)[0]
        except Exception as error:  # pyxdf has no error type of its own
            raise GazewardError(f"it is not a readable XDF file ({error}); copy it again") from None


def _below(nodes: list[Any], *tags: str) -> list[Any]:
    """Follow these tags through XML that pyxdf has made into dictionaries of lists."""
    for tag in tags:
        children = (child for node in nodes for child in node.get(tag, []))
        nodes = [child if isinstance(child, dict) else {} for child in children]
    return nodes
