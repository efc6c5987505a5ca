"""Where the benchmarks find real recordings."""

import os
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("GAZEWARD_DATA", _ROOT.parent / "shared" / "data"))
SITTINGS = _ROOT / "build" / "sittings"  # where `make build/sittings` unpacks them
if not DATA.is_dir():
    sys.exit("This needs real recordings: set GAZEWARD_DATA to their folder.")
