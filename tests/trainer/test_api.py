import re
from pathlib import Path

import pytest

from gazeward_trainer import api


def test_the_api_gives_events_and_features(lab):
    recording = api.read_recording(lab / "0-0.csv")
    events, distributions = api.events(recording), api.cemb_features(recording)
    is_saccade = events["kind"] == "saccade"
    assert 40 < is_saccade.sum() < 150
    assert len(distributions) == 18
    assert (
        distributions["amplitude_x_deg"].tolist() == events["amplitude_x_deg"][is_saccade].tolist()
    )
    slower = api.events(recording, "cemp")
    assert api.cemp_features(recording)["mean_fixation_duration_ms"] == pytest.approx(
        slower["duration_ms"][slower["kind"] == "fixation"].mean()
    )


@pytest.mark.full
def test_the_manuals_notebook_runs(data, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/research/evaluation.md").read_text("utf-8")
    (tmp_path / "gazebase").mkdir()
    for file in sorted((data / "gazebase").glob("S_2*"))[:24]:
        (tmp_path / "gazebase" / file.name).symlink_to(file)
    monkeypatch.setenv("GAZEWARD_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    assert names["scores"].shape[1] == 1
    assert (tmp_path / "report" / "report.html").is_file()
