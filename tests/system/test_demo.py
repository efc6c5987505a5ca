import pytest

from gazeward_cli.demo import DemoHome, outcome
from gazeward_protocol import GazewardError, State

U, V, R = State.UNSURE, State.VERIFIED, State.REJECTED


@pytest.mark.parametrize(
    ("states", "as_hoped", "said"),
    [
        ([U, V, V, V, R], True, "after 1.0 s, and dropped for good 1.5 s after"),
        ([U, V, V, U, V, U], True, "dropped for good 2.5 s after"),
        ([U, V, U, U, U], True, "no longer at the takeover"),
        ([U, V, V, U, V], False, "not caught"),
        ([U, U, U, V, U], False, "not verified"),
        ([], False, "not verified"),
    ],
)
def test_the_summary_claims_only_what_happened(states, as_hoped, said):
    result, summary = outcome(list(enumerate(states)), takeover_s=2.5)
    assert result is as_hoped
    assert said in summary


def test_a_folder_with_one_person_is_refused(gazeward, tmp_path):
    (tmp_path / "ada").mkdir()
    for take in (1, 2):
        gazeward("bridge", "simulate", "--seconds", 1, "--out", tmp_path / "ada" / f"{take}.csv")
    result = gazeward("demo", "--data", tmp_path)
    assert result.exit_code == 2
    assert "one of another" in result.stderr


def test_a_failure_is_quoted_from_a_log_that_cannot_keep_the_folder_from_being_erased():
    with DemoHome() as demo:
        demo.start("nonsense").wait()
        with pytest.raises(GazewardError, match=r"(?s)`gazeward nonsense` failed.*No such command"):
            demo.check()
        assert not list(demo.home.data_root.iterdir())


@pytest.mark.full
def test_on_real_recordings_the_owner_is_verified_and_then_dropped(data, gazeward, home):
    result = gazeward("demo", "--data", data / "gazebase", "--speed", 100)
    assert result.exit_code == 0, result.output
    assert "dropped for good" in result.stdout
    assert not list(home.iterdir())
