"""Whether every base dependency has a wheel for each platform. It downloads, and runs nothing."""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PLATFORMS = {
    "Linux, 64-bit Arm": [
        "manylinux_2_28_aarch64",
        "manylinux_2_27_aarch64",
        "manylinux2014_aarch64",
    ],
    "Windows, x86-64": ["win_amd64"],
    "macOS, Apple silicon": ["macosx_14_0_arm64"],
    "macOS, Intel": ["macosx_14_0_x86_64"],
}

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    for name, tags in PLATFORMS.items():
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "pip", "download", "-q", "--only-binary=:all:"]
            command += ["--python-version=3.11", f"--dest={folder}"]
            command += [f"--platform={tag}" for tag in tags] + project["dependencies"]
            result = subprocess.run(command, capture_output=True, text=True)
            found = f"{len(list(Path(folder).iterdir()))} wheels, all that it needs"
            print(f"{name}: {result.stderr.splitlines()[-1] if result.returncode else found}")
