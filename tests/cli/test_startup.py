import os
import runpy
import subprocess
import sys
import tempfile
from unittest.mock import Mock

import pytest

from gazeward_cli import main
from gazeward_protocol.home import write_private

DOUBLING = (
    "from gazeward_protocol.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
)


@pytest.mark.parametrize("error", [ZeroDivisionError, EOFError])
def test_a_crash_does_not_exit_as_not_verified(monkeypatch, error):
    monkeypatch.setattr("gazeward_protocol.keys.Keyring", Mock(side_effect=error))
    monkeypatch.setattr(sys, "argv", ["gazeward", "keys"])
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
    (tmp_path / "doubling.py").write_text(DOUBLING)
    cache = tmp_path / ("cache" if cache_is_writable else "__pycache__/cache")
    printed = subprocess.check_output(
        [sys.executable, "-c", "import doubling; print(doubling.double(4))"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(cache), "XDG_CACHE_HOME": str(cache)},
    )
    assert printed.strip() == b"8"
    assert any(tmp_path.rglob("*.nbi")) == cache_is_writable


@pytest.mark.parametrize(("pattern", "kept"), [("*.nbi", 0), ("*.nbc", 100)])
def test_a_cache_that_was_cut_short_is_made_again(tmp_path, pattern, kept):
    def run():
        program = "from doubling import double; print(double(4), len(double.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).split()

    (tmp_path / "doubling.py").write_text(DOUBLING)
    run()
    (file,) = tmp_path.rglob(pattern)
    os.truncate(file, kept)
    assert [run(), run()] == [[b"8", b"0"], [b"8", b"1"]]


def test_no_folder_is_probed_by_tempfile(tmp_path, monkeypatch):
    """On Windows it takes a refusal for a name that is in use, and tries two billion others."""
    monkeypatch.setattr(tempfile, "_get_candidate_names", Mock(side_effect=AssertionError))
    monkeypatch.setattr(tempfile, "_O_TMPFILE_WORKS", False)
    (tmp_path / "doubling.py").write_text(DOUBLING)
    double = runpy.run_path(str(tmp_path / "doubling.py"))["double"]
    assert double.stats.cache_path == str(tmp_path / "__pycache__")
    write_private(tmp_path / "file", b"")
