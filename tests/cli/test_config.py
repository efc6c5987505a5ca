from pathlib import Path

import pytest

from gazeward_cli.config import Config, load_config
from gazeward_protocol import GazewardError

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.toml")), ids=lambda path: path.name)
def test_each_example_loads_and_sets_something(path):
    assert load_config(path) != Config()
    assert load_config(path).bridge.screen == Config().bridge.screen  # nobody's measurements


def test_with_no_file_replay_is_not_allowed():
    assert load_config() == Config()
    assert not load_config().agent.allow_replay


def test_the_homes_file_is_read_and_its_paths_start_beside_it(home):
    (home / "config.toml").write_text('\ufeff[core]\nmodel = "models/mine"\nwindow_s = 20')
    core = load_config().core
    assert (core.model, core.window_s) == (home / "models" / "mine", 20)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"[agent]\nalow_replay = true", "alow_replay"),
        (b"[agnet]", "agnet"),
        (b'[agent]\nuser = "ada"\nanyone = true', "either user or anyone"),
        (b'[agent]\nallow_replay = "no"', "allow_replay"),
        (b"[core]\nwindow_s = nan", "window_s"),
        (b"[core]\nfalse_accept = 0.9", "false_accept"),
        (b"[core]\nmodel = 3", "model"),
        (b'[core]\nmodel = "~no-such-user/model"', "core.model"),
        (b'[mqtt]\nca_file = "a\\u0000"', "mqtt.ca_file"),
        (b"[core", "config.toml"),
        (b"\xff\xfe", "config.toml"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(home, gazeward, content, named):
    (home / "config.toml").write_bytes(content)
    result = gazeward("status")
    assert result.exit_code == 2
    assert named in result.stderr


def test_a_broken_link_is_not_taken_for_the_defaults(home, gazeward):
    (home / "config.toml").symlink_to(home / "unmounted" / "strict.toml")
    result = gazeward("status")
    assert result.exit_code == 2
    assert "config.toml" in result.stderr


def test_a_file_that_anyone_can_change_is_refused(home):
    (home / "config.toml").touch()
    (home / "config.toml").chmod(0o666)
    with pytest.raises(GazewardError, match="chmod"):
        load_config()
