from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from gazeward_agent.matchers.learned.twins import Copy, copied  # noqa: E402
from gazeward_agent.matchers.learned.waveforms import TREMOR, WaveformExtractor  # noqa: E402
from gazeward_agent.signal.trace import trace_of  # noqa: E402
from gazeward_trainer.neural.ensemble import TYPES, Ensemble  # noqa: E402
from gazeward_trainer.neural.network import QUARTERS, FineNetwork, HardyNetwork  # noqa: E402
from gazeward_trainer.neural.projection import discriminant  # noqa: E402
from support.gaze import OWNER, gaze  # noqa: E402

EMBEDDING = FineNetwork.embedding


def outputs_of(rows, kind=FineNetwork):
    torch.manual_seed(0)
    return Ensemble([kind()]).eval()(torch.tensor(rows, dtype=torch.float32)).detach().numpy()


def rows_of(recording):
    return WaveformExtractor(recording.stream.rate_hz).push(trace_of(recording))


@pytest.mark.parametrize(("x", "y"), [(-1, 1), (1, -1), (-1, -1)])
def test_a_mirror_changes_only_the_signs_of_an_embeddings_quarters(x, y):
    recording = gaze(OWNER, 10)
    mirrored = rows_of(replace(recording, gaze_deg=recording.gaze_deg * np.float32([x, y])))
    assert copied(rows_of(recording), Copy(x, y, 1.0)) == pytest.approx(mirrored, abs=1e-9)
    signs = np.r_[1, np.repeat([1, x, y, x * y], EMBEDDING // QUARTERS)]
    expected = outputs_of(rows_of(recording))[:, :-TYPES] * signs
    assert outputs_of(mirrored)[:, :-TYPES] == pytest.approx(expected, abs=1e-4)


def test_only_the_fine_network_reads_the_tremor():
    rows = rows_of(gaze(OWNER, 10))
    noisier = rows.copy()
    noisier[:, TREMOR] *= 4
    assert np.array_equal(outputs_of(noisier, HardyNetwork), outputs_of(rows, HardyNetwork))
    assert not np.allclose(outputs_of(noisier), outputs_of(rows), atol=1e-3)


def test_a_freak_saccade_is_no_longer_than_any_other():
    rows = rows_of(gaze(OWNER, 10))
    rows[0] *= 1000
    lengths = np.linalg.norm(outputs_of(rows)[:, 1:-TYPES], axis=1)
    assert lengths == pytest.approx(EMBEDDING**0.5, rel=1e-3)


def test_the_projection_keeps_the_person_and_drops_what_is_usual_for_a_type():
    random = np.random.default_rng(0)
    persons, usual = random.normal(size=(20, EMBEDDING)), 3 * random.normal(size=(TYPES, EMBEDDING))

    def outputs(person, types):
        own = persons[person] + usual[types] + random.normal(0, 0.1, (len(types), EMBEDDING))
        return np.column_stack([np.ones(len(types)), own, np.eye(TYPES)[types]])

    people = np.arange(40) // 2
    recordings = [outputs(person, np.arange(64) % TYPES) for person in people]
    blocks = [(slice(0, 32), 8), (slice(32, EMBEDDING), 12)]
    centre, matrix = discriminant(recordings, people, np.zeros((4, EMBEDDING + TYPES)), blocks)
    assert matrix.shape[1] == 20
    assert not matrix[32:EMBEDDING, :8].any()
    one, other_type, other_person = (
        (outputs(person, [kind])[0, 1:] - centre) @ matrix
        for person, kind in [(0, 0), (0, 1), (1, 0)]
    )
    assert np.linalg.norm(one - other_type) < 0.2 * np.linalg.norm(one - other_person)
