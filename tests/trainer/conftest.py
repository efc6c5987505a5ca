"""Simulated people prove the plumbing here. They say nothing about accuracy."""

import shutil

import msgspec
import numpy as np
import pytest

from gazeward_agent.model import MANIFEST, SHIPPED, load_model
from gazeward_bridge.simulator import simulate
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.workers import Workers
from gazeward_trainer.evaluation.papers.halves import events_of


def _write_gaze(path, person, take, seconds=24):
    recording = simulate(person, seconds, take=take, rate_hz=250)
    x, y = recording.gaze_deg[:, 0].T
    rows = np.column_stack([recording.time_ms, x, y, 4 * np.isnan(x)]).tolist()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "n,x,y,val\n" + "".join(f"{n:.0f},{x:.3f},{y:.3f},{v:.0f}\n" for n, x, y, v in rows)
    )


@pytest.fixture(scope="session")
def write_gaze():
    return _write_gaze


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A manifest of 12 people with two sessions, 4 of whom come back on another day."""
    folder = tmp_path_factory.mktemp("evaluation") / "lab"
    rows = ["file,person,session,task,day,age,gender"]
    for person in range(12):
        for take in range(4 if person < 4 else 2):
            _write_gaze(folder / f"{person}-{take}.csv", person, take)
            day, gender = f"2024-0{1 + take // 2}-{person + 10}", "fm"[person % 2]
            rows.append(
                f"{person}-{take}.csv,p{person},{take % 2},read,{day},{20 + person},{gender}"
            )
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def lab_events(lab):
    return Workers(jobs=1).extract(discover([lab]), events_of, "events").results


@pytest.fixture
def model_fitted_on(tmp_path):
    """The shipped model, claiming to have been fitted on these people."""

    def make(*people):
        folder = shutil.copytree(SHIPPED, tmp_path / "model")
        manifest = msgspec.structs.replace(load_model().manifest, fitted_on=list(people))
        (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest))
        return folder

    return make
