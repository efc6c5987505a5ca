from types import SimpleNamespace

import pytest

from gazeward_bridge.eyelink import checked_route
from gazeward_bridge.settings import ScreenSettings
from gazeward_cli.config import load_config

SCREEN = "--width-mm", 474, "--height-mm", 297.5, "--distance-mm", 550
ALL = *SCREEN, "--route", "own", "--user", "ada"


def test_answers_and_options_write_the_same_private_file(gazeward, home):
    assert gazeward("init", input="474\n297.5\n550\nown\nada\n").exit_code == 0
    config = load_config()
    assert config.bridge.screen == ScreenSettings(474, 297.5, 550)
    assert (checked_route(config.bridge), config.agent.user) == ("own", "ada")
    assert (home / "config.toml").stat().st_mode & 0o777 == 0o600
    (home / "config.toml").unlink()
    assert gazeward("init", *ALL).exit_code == 0
    assert load_config() == config


def test_there_is_no_default_and_a_bad_answer_is_asked_for_again(gazeward):
    answers = "", "wide", "nan", 474, 29.7, 297, 550, "", "shared", 1680, 1050, "../x", "O'Neil Zoë"
    result = gazeward("init", input="".join(f"{each}\n" for each in answers))
    config = load_config()
    assert config.bridge.screen == ScreenSettings(474, 297, 550, 1680, 1050)
    assert (checked_route(config.bridge), config.agent.user) == ("shared", "O'Neil Zoë")
    assert """enroll "O'Neil Zoë" """ in result.stdout


@pytest.mark.parametrize("route", ["lsl", "none"])
def test_a_shared_rig_with_no_eyelink(gazeward, route):
    assert f"--bridge {route}" in gazeward("init", *SCREEN, "--route", route, input="*\n").stdout
    assert (load_config().agent.anyone, load_config().bridge.eyelink.route) == (True, None)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (ALL[2:], "--width-mm"),
        ((*SCREEN, "--anyone"), "--route"),
        ((*ALL, "--route", "shared"), "--width-px"),
        ((*ALL, "--distance-mm", 55), "in millimetres?"),
        ((*ALL, "--height-mm", 30), "50<=x"),
        ((*ALL, "--user", 'a"\n[core]'), "user's name"),
        ((*ALL, "--anyone"), "not both"),
    ],
)
def test_what_is_missing_or_wrong_writes_nothing(gazeward, home, arguments, said):
    result = gazeward("init", *arguments)
    assert (result.exit_code, list(home.iterdir())) == (2, [])
    assert said in result.stderr


def test_a_configuration_is_replaced_only_on_a_yes_and_is_kept(gazeward, home):
    (real := home / "mine.toml").write_text("[broken")
    (home / "config.toml").symlink_to(real)
    for answer in ("", "\n", "n\n"):
        assert gazeward("init", *ALL, input=answer).exit_code == 2
        assert real.read_text() == "[broken"
    assert gazeward("init", *ALL, input="y\n").exit_code == 0
    assert gazeward("init", *ALL, "--user", "bob", "--yes").exit_code == 0
    assert load_config(real).agent.user == "bob"
    assert (home / "mine.toml.old1").read_text() == "[broken"


def test_on_windows_it_recommends_no_service(gazeward, monkeypatch):
    monkeypatch.setattr("gazeward_cli.services.sys", SimpleNamespace(platform="win32"))
    said = gazeward("init", *ALL).stdout
    assert "service" not in said
    assert "watch -- rundll32.exe user32.dll,LockWorkStation" in said
