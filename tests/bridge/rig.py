"""A made-up screen, and recordings as that rig would write them."""

import numpy as np

from gazeward_bridge.settings import BridgeSettings, ScreenSettings

SCREEN = ScreenSettings(width_mm=474, height_mm=297, distance_mm=550)
MEASURED = BridgeSettings(screen=SCREEN)
SIZED = ScreenSettings(474, 297, 550, width_px=1680, height_px=1050)
SCREEN_TOML = "[bridge.screen]\nwidth_mm = 474\nheight_mm = 297\ndistance_mm = 550\n"


def pixels(gaze_deg):
    """Where these directions meet the screen, in an EyeLink's tenths of a pixel."""
    offset_mm = 550 * np.tan(np.radians(gaze_deg.astype(float)))
    return np.round(offset_mm * (1680 / 474, -1050 / 297) + (839.5, 524.5), 1)


def asc_block(rows, *, start=1000, eyes="LEFT", rate=1000, kind="GAZE", res="30.00\t40.00"):
    lines = [
        f"MSG\t{start} GAZE_COORDS 0.00 0.00 1679.00 1049.00",
        f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS",
        f"SAMPLES\t{kind}\t{eyes}\tRATE\t{rate}.00\tTRACKING\tCR\tFILTER\t2",
        *rows,
        *([f"END\t{start + len(rows)} \tSAMPLES\tEVENTS\tRES\t  {res}"] if res else []),
    ]
    return "\n".join(lines) + "\n"


def as_asc(recording):
    """With no END line, so that reading it takes the configured screen."""
    rows = [
        f"{time_ms:.0f}\t"
        + "".join("   .\t   .\t0.0\t" if np.isnan(x) else f"{x}\t{y}\t900.0\t" for x, y in eyes)
        + "..."
        for time_ms, eyes in zip(recording.time_ms, pixels(recording.gaze_deg), strict=True)
    ]
    eyes = {"L": "LEFT", "R": "RIGHT", "LR": "LEFT\tRIGHT"}[recording.stream.eyes]
    start, rate = int(recording.time_ms[0]), int(recording.stream.rate_hz)
    return asc_block(rows, start=start, eyes=eyes, rate=rate, res=None)


def assert_same(read, expected, tolerance_deg=0.0):
    assert (read.stream.rate_hz, read.stream.eyes) == (
        expected.stream.rate_hz,
        expected.stream.eyes,
    )
    np.testing.assert_allclose(read.time_ms, expected.time_ms, rtol=0, atol=1e-6)
    np.testing.assert_allclose(read.gaze_deg, expected.gaze_deg, rtol=0, atol=tolerance_deg)
