import os
import subprocess
import sys

import pytest

from gazeward_cli import main


def test_a_crash_does_not_exit_as_not_verified(monkeypatch):
    monkeypatch.setattr(main, "cli", lambda prog_name: 1 / 0)
    with pytest.raises(SystemExit) as stop:
        main.main()
    assert stop.value.code == 2


def test_a_bare_environment_as_under_cron_gets_no_warning(tmp_path):
    program = "from gazeward_protocol.home import Home; Home.locate()"
    done = subprocess.run(
        [sys.executable, "-c", program], env={"HOME": str(tmp_path)}, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("cache_is_writable", [True, False])
def test_a_kernel_in_a_read_only_folder_runs(tmp_path, cache_is_writable):
    """A file where a folder should be stops root too."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "doubling.py").write_text(
        "from gazeward_agent.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )
    cache = tmp_path / ("cache" if cache_is_writable else "__pycache__/cache")
    printed = subprocess.check_output(
        [sys.executable, "-c", "import doubling; print(doubling.double(4))"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(cache), "XDG_CACHE_HOME": str(cache)},
    )
    assert printed.strip() == b"8"
    assert any(tmp_path.rglob("*.nbi")) == cache_is_writable
