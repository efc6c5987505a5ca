"""Nothing stored is destroyed without a yes."""

import pytest

from gazeward_agent.enrolment.guided import Recorded
from gazeward_bridge.simulator import simulate
from gazeward_cli.enrolment import terminal

ERASING = [("users", "remove", "ada"), ("calibrate", "--clear")]


def stored(home):
    return {path: path.read_bytes() for path in home.rglob("*.gaze")}


@pytest.fixture
def two_calibrations(store):
    store.calibrate([simulate(9, 1)])
    store.calibrate([simulate(person, 60) for person in range(2, 7)])


@pytest.mark.parametrize("command", ERASING)
@pytest.mark.parametrize(("options", "answer"), [((), "y\n"), (("--yes",), "")])
def test_erasing_takes_a_yes(gazeward, store, home, command, options, answer):
    store.create("ada", [simulate(1, 1)])
    store.calibrate([simulate(2, 1)])
    before = stored(home)
    for refusal in ("n\n", "\n", ""):
        assert (gazeward(*command, input=refusal).exit_code, stored(home)) == (2, before)
    assert gazeward(*command, *options, input=answer).exit_code == 0
    assert len(stored(home)) == 1


def test_a_third_calibration_asks_before_the_first_goes(
    gazeward, gaze_file, home, two_calibrations
):
    before, files = stored(home), [gaze_file(person) for person in range(3, 8)]
    result = gazeward("calibrate", *files, input="n\n")
    assert (result.exit_code, stored(home)) == (2, before)
    assert "erases the earlier calibration" in result.stderr
    assert gazeward("calibrate", *files, "--yes").exit_code == 0
    assert stored(home) != before


@pytest.mark.full
def test_so_does_a_live_colleague(gazeward, store, home, two_calibrations, monkeypatch):
    recorded = Recorded({"reading": simulate(7, 60)}, notes=[], doubts=[])
    monkeypatch.setattr(terminal, "sit", lambda *arguments, **options: recorded)
    before = stored(home)
    assert (gazeward("calibrate", "--live", input="n\n").exit_code, stored(home)) == (2, before)
    assert gazeward("calibrate", "--live", input="y\n").exit_code == 0
    assert len(store.site()) == 6
