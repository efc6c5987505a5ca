"""Every command that the page quotes runs as typed, up to where it would reach a device."""

import ast
import re
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from gazeward_agent.daemon.choices import Choices
from gazeward_cli.config import load_config
from gazeward_cli.services import manager, plan
from gazeward_protocol import IdentityEvent, Reason, Source
from gazeward_protocol.events import Choice
from gazeward_protocol.home import Home
from gazeward_protocol.reasons import explain
from support.desktop import systemctl  # noqa: F401 (a fixture)
from support.peers import block, event_fields

pytest.importorskip("aiohttp")
from gazeward_cli.ui.checklist import checklist
from gazeward_cli.ui.sockets import _config_or_fault
from gazeward_cli.ui.wording import explanation, for_page

ROOT = Path(__file__).parents[3]
UI = ROOT / "cli/gazeward_cli/ui"
# Where the errors, doubts and notes that the page passes on are written.
MESSAGES = [
    *(ROOT / "agent/gazeward_agent/store").glob("*.py"),
    *(ROOT / "agent/gazeward_agent/enrolment").glob("*.py"),
    UI / "requests.py",
    UI / "sockets.py",
    ROOT / "protocol/gazeward_protocol/transport/control.py",
    ROOT / "cli/gazeward_cli/enrolment/users.py",
]
# Of those, what only a terminal is ever told.
TERMINAL_ONLY = re.compile(r"takes it back|no calibration to undo|made by `gazeward users export`")
SCREEN = "[bridge.screen]\nwidth_mm = 531\nheight_mm = 299\ndistance_mm = 700\n"
CONFIGS = {
    "none": "",
    "own": f'{SCREEN}[bridge.eyelink]\nroute = "own"\n[agent]\nuser = "ada"',
    "shared, without pixels": f'{SCREEN}[bridge.eyelink]\nroute = "shared"\n[agent]\nanyone = true',
    "no route": f"{SCREEN}[agent]\nanyone = true",
    "not enrolled": f'{SCREEN}[agent]\nuser = "grace"',
    "replays": f"{SCREEN}[agent]\nanyone = true\nallow_replay = true",
}


class ReachedError(Exception):
    """The command got as far as a tracker, or as serving."""


@pytest.fixture
def runs(gazeward, monkeypatch, home, store):
    def reached(*arguments, **options):
        raise ReachedError

    store.create("ada", [block(2000)])
    for end in (
        "gazeward_bridge.eyelink.import_pylink",
        "gazeward_bridge.lsl.lsl_blocks",
        "gazeward_agent.daemon.service.run",
        "gazeward_cli.ui.server.serve",
        "gazeward_cli.doctor.checkup.examine",
    ):
        monkeypatch.setattr(end, reached)
    for kind in ("eyelink", "lsl"):
        monkeypatch.setitem(plan._LIBRARIES, kind, "json")  # as if it were installed

    def run(command):
        program, *arguments = shlex.split(command)
        if program == "systemctl":
            assert f"{arguments[-1]}.service" == manager.unit_file("lock").name
            subprocess.run(command, shell=True, check=True)
            return
        assert program == "gazeward", command
        replacing = "y\n" * (home / "config.toml").exists()
        try:
            result = gazeward(*arguments, input=f"{replacing}531\n299\n700\nown\nada\n")
        except ReachedError:
            return
        # 1 is an answer: nobody is verified.
        assert result.exit_code in (0, 1), (command, result.output)

    return run


def quoted(text):
    return set(re.findall(r"`([^`]+)`", text))


def sentences(path):
    """The strings of a module, less its docstrings."""
    tree = ast.parse(path.read_text("utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [node.value for node in constants if type(node.value) is str and node not in docstrings]


def test_the_commands_in_its_text_remedies_and_errors_run(runs):
    texts = [explanation(reason) for reason in Reason]
    texts += [text for path in MESSAGES for text in sentences(path)]
    commands = {
        command
        for text in texts
        if not TERMINAL_ONLY.search(text)
        for command in quoted(for_page(text, None))
    }
    for path in (UI / "static").rglob("*.js"):
        commands |= set(re.findall(r'"[^"\n]*`(gazeward[^`]*)`', path.read_text("utf-8")))
    commands |= set(re.findall("<code>(.+?)</code>", (UI / "static/index.html").read_text("utf-8")))
    assert {"gazeward ui", "gazeward snooze", "gazeward ui --allow-replay"} <= commands
    for command in commands:
        runs(command)


@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
def test_the_checklists_commands_run_in_the_home_that_they_are_shown_for(runs, home, store, config):
    file = home / "config.toml"
    event = IdentityEvent(**event_fields(run_id="", seq=0, reason=Reason.NO_AGENT))
    file.write_text(config)
    commands = {
        command
        for lock in ("none", "stopped", "failing", "paused", "running")
        for source in (None, Source.REPLAY)
        for task in checklist(load_config(), source, store.names(), event, lock).values()
        for command in quoted(for_page(task.text, None))
    }
    assert "gazeward agent" in commands
    for command in commands:
        file.write_text(config)
        runs(command)


@pytest.mark.parametrize(("chosen", "is_offered"), [("ada", True), ("grace", False)])
def test_no_lock_is_offered_that_a_switch_of_person_would_refuse(
    runs, home, store, chosen, is_offered
):
    (home / "config.toml").write_text(CONFIGS["own"])
    Choices(Home.locate(), load_config().agent).keep(Choice(chosen))
    event = IdentityEvent(**event_fields(run_id="", seq=0))
    config, kept = _config_or_fault(SimpleNamespace(home=Home.locate(), read_config=load_config))
    advice = for_page(checklist(config, None, ["ada"], event, "none", kept)["lock"].text, None)
    assert ("service install" in advice) == is_offered
    for command in quoted(advice):
        runs(command)


def test_a_command_keeps_the_pages_configuration(runs, tmp_path):
    (file := tmp_path / "a lab's.toml").write_text(CONFIGS["own"])
    runs(*quoted(for_page("Run `gazeward bridge eyelink`.", file)))


def test_every_link_leads_to_a_view():
    views = set(re.findall(r'id="(\w+)-view"', (UI / "static/index.html").read_text("utf-8")))
    sources = "".join(path.read_text("utf-8") for path in [*UI.rglob("*.py"), *UI.rglob("*.js")])
    linked = set(re.findall(r"\]\(#(\w+)\)", sources)) - {"view"}
    assert linked == views - {"check", "history"}  # which no remedy needs


def test_no_remedy_for_a_terminal_stops_at_a_group_of_commands():
    remedies = quoted(" ".join(explain(reason).remedy for reason in Reason))
    assert remedies
    assert remedies.isdisjoint({"gazeward bridge", "gazeward users", "gazeward service"})
