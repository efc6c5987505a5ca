import subprocess
import sys
from contextlib import closing, suppress

import pytest

from bridge.rig import MEASURED
from gazeward_bridge import eyelink
from gazeward_bridge.files import read_recording
from gazeward_bridge.settings import BridgeSettings, FileSettings, ScreenSettings


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read it as a recording."""

    def save_and_read(content, name="gaze.csv", screen=None, **files):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        settings = BridgeSettings(screen or ScreenSettings(), FileSettings(**files))
        return read_recording(tmp_path / name, settings)

    return save_and_read


@pytest.fixture
def plug_in(monkeypatch):
    """Put a fake tracker, and its clock, behind `import pylink`."""

    def install(host, script=()):
        host.script = iter(script)
        monkeypatch.setitem(sys.modules, "pylink", host.module())
        monkeypatch.setattr(eyelink.routes, "port", host.port())
        for module in (eyelink, eyelink.link, eyelink.routes):
            monkeypatch.setattr(module, "time", host)

    return install


@pytest.fixture
def listen(plug_in):
    """The blocks that the bridge yields until the fake tracker's script ends."""

    def run(host, script=(), settings=MEASURED, route="listen", each=lambda block: None, **options):
        plug_in(host, script)
        blocks = []
        with (
            suppress(KeyboardInterrupt),
            closing(eyelink.eyelink_blocks(settings, route, **options)) as source,
        ):
            for block in source:
                blocks.append(block)
                each(block)
        return blocks

    return run


@pytest.fixture
def isolated(request):
    """Run a Python script in a network namespace that has nothing but its own loopback."""
    unshare = ["unshare", "--user", "--map-root-user", "--net"]
    try:
        subprocess.run([*unshare, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs a network namespace of its own (Linux, unshare -rn)")

    def run(script, *args):
        command = [*unshare, sys.executable, "-m", f"bridge.{script}", *map(str, args)]
        done = subprocess.run(
            command, cwd=request.path.parents[1], capture_output=True, text=True, timeout=180
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
