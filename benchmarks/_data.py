"""Where the benchmarks find real recordings."""

import os
import sys
from pathlib import Path

_BESIDE = Path(__file__).resolve().parents[2] / "shared" / "data"
DATA = Path(os.environ.get("GAZEWARD_DATA", _BESIDE))
if not DATA.is_dir():
    sys.exit("This needs real recordings: set GAZEWARD_DATA to their folder.")
