"""A live bridge shares its computer with an experiment."""

import subprocess
import sys

import pytest

from bridge.rig import SCREEN_TOML


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("eyelink --listen", "Receiving samples"),
        ("lsl", "'lsl' extra"),
        ("simulate --seconds 0.1 --patience 0", "playing all the same"),
    ],
)
def test_a_live_bridge_loads_no_table_library_and_no_compiler(request, home, arguments, said):
    (home / "config.toml").write_text(SCREEN_TOML)
    command = [sys.executable, "-m", "bridge.footprint_probe", "bridge", *arguments.split()]
    done = subprocess.run(command, cwd=request.path.parents[1], capture_output=True, text=True)
    loaded = set(done.stdout.split())
    assert said in done.stderr
    assert "gazeward_bridge.relay" in loaded
    assert loaded.isdisjoint({"pyarrow", "numba", "onnxruntime", "scipy"})
