"""What an ASC file says about its blocks. It takes a pass of its own, since END gives the scale."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gazeward_bridge.geometry import Pair, PixelRange, pixel_range
from gazeward_protocol.errors import GazewardError

MAX_BLOCKS = 100_000

_HEADER = re.compile(
    rb"\n(?=[SEPM])(?:"
    rb"(?P<start>START[ \t]+\d+(?:[.,]\d+)?[ \t]+(?:LEFT|RIGHT|SAMPLES|EVENTS))"
    rb"|(?P<samples>SAMPLES[ \t]+(?:GAZE|HREF|PUPIL)\b)"
    rb"|(?P<end>END[ \t]+\d)"
    rb"|(?P<prescaler>PRESCALER[ \t]+[1-9])"
    rb"|(?P<coords>MSG[ \t]+[\d.,]+[ \t]+(?:-?\d+[ \t]+)?(?:GAZE|DISPLAY)_COORDS\b)"
    rb").*"
)
_NUMBER = re.compile(r"-?\d{1,12}(?:[.,]\d+)?")


@dataclass
class AscBlock:
    """Everything from one START line to the next."""

    offset: int
    start_ms: float = 0.0
    eyes: str = ""
    kind: str | None = None  # GAZE, HREF or PUPIL
    rate_hz: float | None = None
    filter_level: int | None = None
    prescaler: float = 1.0
    pixels: PixelRange | None = None
    px_per_deg: Pair | None = None


def survey(pieces: Iterable[bytes]) -> list[AscBlock]:
    """The file's blocks, after one for whatever comes before the first START."""
    blocks = [AscBlock(0)]
    ranges: dict[bool, PixelRange | None] = {}  # by whether GAZE_COORDS gave it
    offset = 0
    for piece in pieces:
        for line in _HEADER.finditer(b"\n" + piece):
            words = line[0].decode().split()
            if line.lastgroup == "start":
                blocks.append(AscBlock(offset + line.start(), _numbers(words)[0], _eyes(words)))
            elif line.lastgroup == "coords":
                name = next(word for word in words if "_COORDS" in word)
                numbers = _numbers(words[words.index(name) :])
                ranges[name.startswith("GAZE")] = pixel_range(numbers)
            elif line.lastgroup == "samples":
                _describe(blocks[-1], words)
            elif line.lastgroup == "prescaler":
                blocks[-1].prescaler = _numbers(words)[0]
            elif len(scale := _after("RES", words, 2)) == 2 and min(scale) > 0:
                blocks[-1].px_per_deg = scale[0], scale[1]
            blocks[-1].pixels = blocks[-1].pixels or ranges.get(True) or ranges.get(False)
        if len(blocks) > MAX_BLOCKS:
            raise GazewardError(f"it has over {MAX_BLOCKS:,} blocks; split the recording")
        offset += len(piece)
    return blocks


def _describe(block: AscBlock, words: list[str]) -> None:
    block.kind = words[1]
    block.eyes = _eyes(words) or block.eyes
    block.rate_hz = next(iter(_after("RATE", words, 1)), None)
    block.filter_level = next((int(n) for n in _after("FILTER", words, 1) if n in (0, 1, 2)), None)


def _eyes(words: list[str]) -> str:
    return "L" * ("LEFT" in words) + "R" * ("RIGHT" in words)


def _after(name: str, words: list[str], count: int) -> list[float]:
    return _numbers(words[words.index(name) + 1 :][:count]) if name in words else []


def _numbers(words: list[str]) -> list[float]:
    return [float(number.replace(",", ".")) for number in _NUMBER.findall(" ".join(words))]
