import gzip

import numpy as np
import pytest

from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_trainer.datasets import discover
from gazeward_trainer.datasets.workers import Workers


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_copy_is_known_though_it_was_zipped_or_saved_anew(tmp_path, is_cached):
    (study := tmp_path / "study").mkdir()
    for take in (1, 2):
        record([simulate(1, 1, take=take)], study / f"p1_{take}.csv")
    content = (study / "p1_1.csv").read_bytes()
    (study / "p1_3.csv").write_bytes(content.replace(b"\n", b"\r\n"))
    (study / "p2_1.csv.gz").write_bytes(gzip.compress(content))
    original, other, *copies = entries = discover(study)
    workers = Workers(jobs=1, cache=tmp_path / "cache" if is_cached else None)
    for _ in range(2):
        batch = workers.extract_cached(entries, lambda gaze: {"n": np.array(len(gaze))}, "n")
        assert batch.copies == dict.fromkeys(copies, original)
        assert list(batch.results[other]) == ["n"]
