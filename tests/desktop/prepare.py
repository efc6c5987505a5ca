"""Runs in the guest's folder before it boots: the guide's first steps, as the user ada."""

import shutil
import subprocess
from pathlib import Path

from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate

OWNER = 7
SCREEN = "--width-mm", "474", "--height-mm", "297", "--distance-mm", "550"


def as_ada(*arguments):
    command = ["python3", "-m", "gazeward_cli", *arguments]
    environment = {"HOME": "/home/ada", "PATH": "/usr/bin", "NUMBA_CPU_NAME": "generic"}
    subprocess.run(command, user="ada", group="ada", env=environment, cwd="/home/ada", check=True)


if __name__ == "__main__":
    for folder in (".config", ".local"):
        shutil.rmtree(Path("/home/ada", folder), ignore_errors=True)
    for take, seconds in enumerate((60, 20)):
        (file := Path(f"/home/ada/take{take}.csv")).unlink(missing_ok=True)
        record([simulate(OWNER, seconds, take=take)], file)
        shutil.chown(file, "ada")
    ours = Path("/usr/local/lib/python3.11/dist-packages").glob("gazeward_*")
    subprocess.run(["python3", "-m", "compileall", "-q", *ours], check=True)
    as_ada("init", *SCREEN, "--route", "none", "--user", "ada", "--yes")
    as_ada("enroll", "ada", "take0.csv")
    as_ada("verify", "ada", "take1.csv")  # which compiles the rest
