"""ASC, the text that SR Research's edf2asc writes."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge import geometry
from gazeward_bridge.files.scanning import NEWLINE, NINE, POINT, TAB, ZERO, scan
from gazeward_bridge.files.source import InputFile, Remarks
from gazeward_bridge.native import Chunk, NativeFile, first_rows, rate_of
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eyes
from gazeward_protocol.transport.wire import MAX_TRACKER_MS

MAX_BLOCKS = 100_000
_SAMPLES_LINE = re.compile(rb"\nSAMPLES\s+(GAZE|HREF)\s")
_BARE_ROW = re.compile(rb"\W{0,3}[\d.]+(\t *[-\d.]+){3,9}\t[.CIR]{3,5}\s")  # of edf2asc -s
_HEADER = re.compile(
    rb"(?:(?P<start>START[ \t]+\d+(?:[.,]\d+)?[ \t]+(?:LEFT|RIGHT|SAMPLES|EVENTS))"
    rb"|(?P<samples>SAMPLES[ \t]+(?:GAZE|HREF|PUPIL)\b)"
    rb"|(?P<end>END[ \t]+\d)"
    rb"|(?P<prescaler>PRESCALER[ \t]+[1-9])"
    rb"|(?P<coords>MSG[ \t]+[\d.,]+[ \t]+(?:-?\d+[ \t]+)?(?:GAZE|DISPLAY)_COORDS\b)"
    rb").*"
)
_NUMBER = re.compile(r"-?\d{1,12}(?:[.,]\d+)?")
_ROW = re.compile(rb"^\d[\d.,]*(?:[ \t]+\S+){3}.*", re.MULTILINE)
_EYE_FLAGS = {1: re.compile(rb"[.I][.C][.R]"), 2: re.compile(rb"[.I][.C][.R][.C][.R]")}
_START_SLACK_MS = 100.0
_TOLERATED_DAMAGE = 100  # rows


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
    pixels: geometry.PixelRange | None = None
    px_per_deg: geometry.Pair | None = None


# Some of a block's samples: their times, and their gaze as (eyes, 2, samples)
Samples = Iterator[tuple[AscBlock, NDArray[np.float64], geometry.Gaze]]


def is_asc(start: bytes) -> bool:
    text = start.replace(b"\0", b"")  # so that UTF-16 is known too
    return b"** CONVERTED FROM" in text or bool(_SAMPLES_LINE.search(text) or _BARE_ROW.match(text))


def open_asc(file: InputFile) -> NativeFile:
    blocks = blocks_in(file.lines())
    if not any(block.eyes for block in blocks):
        blocks[0].eyes = _eyes_of_rows(file.lines(), file.settings.files.eyes)
    remedy = (
        "Export them from the EDF with edf2asc, without -e or -ns (in the graphical converter, "
        "choose Samples and Events), or give gazeward the EDF itself"
    )
    return open_blocks("ASC", file, blocks, _samples(file, blocks), remedy)


def open_blocks(
    name: str, file: InputFile, blocks: list[AscBlock], samples: Samples, if_empty: str
) -> NativeFile:
    """Make a recording of these blocks. `samples` is first read once their gaps are filled."""
    described = [block for block in blocks if block.kind]
    # A block that lost its start or its END takes what it lacks from its neighbour.
    for before, block in [*itertools.pairwise(blocks), *itertools.pairwise(reversed(blocks))]:
        block.eyes, block.kind = block.eyes or before.eyes, block.kind or before.kind
        block.pixels = block.pixels or before.pixels
        if (block.kind, block.pixels) == (before.kind, before.pixels):
            block.px_per_deg = block.px_per_deg or before.px_per_deg
    eyes = cast(Eyes, "".join(sorted({eye for block in described or blocks for eye in block.eyes})))
    opening, chunks = first_rows(_chunks(samples, eyes, file), if_empty=if_empty)
    rates_hz = sorted({block.rate_hz for block in described if block.rate_hz})
    if len(rates_hz) > 1:
        raise GazewardError(
            f"its blocks have different rates ({rates_hz[0]:g} and {rates_hz[-1]:g} Hz); "
            "split it at the START line where the rate changes"
        )
    levels = {block.filter_level for block in described}
    rate_hz = rates_hz[0] if rates_hz else rate_of(opening.time_ms)
    level = levels.pop() if len(levels) == 1 else None
    return NativeFile(name, rate_hz, eyes, chunks, level, blocks=len(blocks) - 1)


def blocks_in(pieces: Iterable[bytes]) -> list[AscBlock]:
    """The file's blocks, after one for whatever comes before the first START.

    This takes a pass of its own, since a block's scale comes only in its END line.
    """
    blocks, offset = [AscBlock(0)], 0
    ranges: dict[bool, geometry.PixelRange | None] = {}  # by whether GAZE_COORDS gave it
    for piece in pieces:
        text = np.frombuffer(b"\n" + piece, np.uint8)
        worded = np.flatnonzero((text[:-1] == NEWLINE) & (text[1:] > NINE)).tolist()
        for line in filter(None, (_HEADER.match(piece, at) for at in worded)):
            words, block = line[0].decode().split(), blocks[-1]
            eyes = "L" * ("LEFT" in words) + "R" * ("RIGHT" in words)
            if line.lastgroup == "start":
                blocks.append(AscBlock(offset + line.start(), _after("START", words)[0], eyes))
            elif line.lastgroup == "coords":
                name = next(word for word in words if "_COORDS" in word)
                numbers = _after("", ["", *words[words.index(name) :]], len(words))
                ranges[name.startswith("GAZE")] = geometry.pixel_range(numbers)
            elif line.lastgroup == "samples":
                block.kind, block.eyes = words[1], eyes or block.eyes
                block.rate_hz = next(iter(_after("RATE", words)), None)
                levels = [int(level) for level in _after("FILTER", words) if level in (0, 1, 2)]
                block.filter_level = next(iter(levels), None)
            elif line.lastgroup == "prescaler":
                block.prescaler = _after("PRESCALER", words)[0]
            elif len(scale := _after("RES", words, 2)) == 2 and min(scale) > 0:
                block.px_per_deg = scale[0], scale[1]
            blocks[-1].pixels = blocks[-1].pixels or ranges.get(True) or ranges.get(False)
        if len(blocks) > MAX_BLOCKS:
            raise GazewardError(f"it has over {MAX_BLOCKS:,} blocks; split the recording")
        offset += len(piece)
    return blocks


def _after(name: str, words: list[str], count: int = 1) -> list[float]:
    """The numbers in so many words after this one."""
    text = " ".join(words[words.index(name) + 1 :][:count]) if name in words else ""
    return [float(number.replace(",", ".")) for number in _NUMBER.findall(text)]


def _eyes_of_rows(pieces: Iterable[bytes], configured: Eyes | None) -> str:
    """Without a header, the width of a row's flags tells one eye from two."""
    rows = (row[0].split() for piece in pieces for row in _ROW.finditer(piece))
    first = list(itertools.islice(rows, 100))
    for fields, (count, flags) in itertools.product(first, _EYE_FLAGS.items()):
        if any(map(flags.fullmatch, fields[1 + 3 * count :])):
            return "LR" if count == 2 else "R" if configured == "R" else "L"
    if max(map(len, first), default=0) >= 7 and configured is None:
        raise GazewardError(
            "without a header or flags, its columns could be two eyes or one eye with extras; "
            'set eyes = "L", "R" or "LR" under [bridge.files]'
        )
    return configured or "L"


def _chunks(samples: Samples, eyes: str, file: InputFile) -> Iterator[Chunk]:
    last = None
    for block, time_ms, own in samples:
        if not set(block.eyes) <= set(eyes):
            file.remarks.count(len(time_ms), "in a block of another eye that has no SAMPLES line")
        elif count := len(time_ms):
            gaze, breaks = np.full((count, len(eyes), 2), np.nan), np.zeros(count, np.bool_)
            for eye, axis in np.ndindex(own.shape[:2]):
                gaze[:, eyes.index(block.eyes) + eye, axis] = own[eye, axis] / block.prescaler
            breaks[0], last = last is not None and last is not block, block
            yield Chunk(time_ms, gaze, _projection(block, file.settings), breaks)


def _samples(file: InputFile, blocks: list[AscBlock]) -> Samples:
    index = offset = sound = damaged = 0
    for piece in file.lines():
        while piece:
            while index + 1 < len(blocks) and blocks[index + 1].offset <= offset:
                index += 1
            size = blocks[index + 1].offset - offset if index + 1 < len(blocks) else len(piece)
            text, piece, tabbed = piece[:size], piece[size:], index == 0 and len(blocks) > 1
            time_ms, gaze, broken = _rows(text, blocks[index], tabbed, file.remarks)
            offset, sound, damaged = offset + len(text), sound + len(time_ms), damaged + broken
            if damaged > _TOLERATED_DAMAGE and damaged > sound / 10:
                raise GazewardError(
                    "many of its rows are not a time followed by x, y and pupil for each eye; "
                    "convert the EDF again with edf2asc's defaults"
                )
            yield blocks[index], time_ms, gaze


def _rows(
    text: bytes, block: AscBlock, tabbed: bool, remarks: Remarks
) -> tuple[NDArray[np.float64], geometry.Gaze, int]:
    """The samples' times, their gaze, and how many rows are damaged.

    A row is a time, and then x, y and pupil for each eye. A message's second line may start with
    a digit too. Such a line is doubted if its time is before the block or, if `tabbed`, no tab
    follows it. But a clock can step back, so a line in the converter's layout is always a sample.
    """
    found = scan(text, " ", range(1 + 3 * len(block.eyes)))
    characters, numbers = np.frombuffer(found.text, np.uint8), found.numbers
    is_word = np.isnan(numbers)
    is_dot = is_word & (found.stops - found.starts == 1)
    is_dot[is_dot] = characters[found.starts[is_dot]] == POINT
    sound = ~is_word | is_dot
    # The converter's -miss option puts any number or word in both x and y, and does not say so.
    alike = (numbers[1::3] == numbers[2::3]) | (is_word[1::3] & is_word[2::3])
    lost = alike & (numbers[3::3] == 0)
    whole = (lost | (sound[1::3] & sound[2::3] & sound[3::3])).all(axis=0)
    whole &= numbers[0] < MAX_TRACKER_MS
    first, has_tab = characters.take(found.offsets), characters.take(found.stops[0]) == TAB
    timely = (numbers[0] >= block.start_ms - _START_SLACK_MS) & (has_tab | (not tabbed))
    has_digit = (first >= ZERO) & (first <= NINE)
    is_row = has_digit & (timely | (has_tab & (is_dot[1] | (found.marks[1] > 0))))
    damaged, doubted = np.flatnonzero(is_row & ~whole), np.flatnonzero(has_digit & whole & ~is_row)
    for rows, why in (
        (damaged, "that are incomplete"),
        (doubted, "that seem to continue a message"),
    ):
        remarks.count(len(rows), why, found.line(rows[0]) if len(rows) else "")
    numbers[1::3][lost] = numbers[2::3][lost] = np.nan
    numbers = numbers.compress(is_row & whole, axis=1)
    return numbers[0].copy(), numbers[1:].reshape(len(block.eyes), 3, -1)[:, :2], len(damaged)


def _projection(block: AscBlock, settings: BridgeSettings) -> geometry.Projection:
    if block.kind == "HREF":
        return geometry.HREF
    if block.kind == "PUPIL":
        return geometry.Unknown(
            "it holds raw camera positions, not gaze; convert the EDF again with edf2asc -sg"
        )
    if block.kind is None and settings.files.units != "px":
        return geometry.Unknown(
            "it has no SAMPLES header, so its units are unknown; convert the EDF again without "
            '-s, or set units = "px" under [bridge.files] and describe [bridge.screen]'
        )
    scale = None if settings.files.prefer_screen else block.px_per_deg
    scale = scale and (scale[0] / block.prescaler, scale[1] / block.prescaler)
    return geometry.from_pixels(settings.screen, block.pixels, scale)
