import io
import sys

import pytest

from gazeward_cli.doctor.system import lock_findings, service_findings
from gazeward_cli.watching.lock import files
from gazeward_cli.watching.lock.files import begin_snooze
from gazeward_protocol.home import Home

INSTALL = "service", "install", "--bridge", "none", "--lock-after", 30


def told(prove=False):
    return "\n".join(f"{f.result} {f.detail}" for f in lock_findings(Home.locate(), prove=prove))


def test_a_sound_lock_passes_but_is_not_called_proven(ada, gazeward, desktop):
    desktop.show_notifications()
    gazeward(*INSTALL)
    assert [line.split()[0] for line in told().splitlines()] == ["ok", "skip"]


def test_a_locker_that_would_get_no_display_fails(ada, gazeward, desktop, tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")  # this terminal's, which no service has
    gazeward(*INSTALL, "--", "true")
    assert "fail Your locker would get no display" in told()
    (tmp_path / "environment").write_text("WAYLAND_DISPLAY=wayland-1\n")
    assert "fail" not in told()


def test_no_logind_no_notifications_and_a_snooze_are_warnings(ada, gazeward):
    gazeward(*INSTALL)
    begin_snooze(Home.locate(), "ada", 600)
    for words in ("logind does not answer", "Nothing shows the warning", "ada has paused it"):
        assert f"warn {words}" in told()


def test_with_no_lock_nothing_is_proven_and_no_request_is_left(monkeypatch):
    monkeypatch.setattr(files, "_PATIENCE_S", 0.0)
    assert told(prove=True) == "fail No running lock answered."
    assert not files.ProofFiles(Home.locate()).take_request()


def test_the_advice_to_install_a_lock_leaves_the_configured_route_alone():
    [finding] = service_findings()
    assert "`gazeward service install --lock`" in finding.remedy


@pytest.mark.parametrize(
    ("is_certain", "answer", "result"),
    [(False, "y\n", "warn"), (False, "n\n", "fail"), (False, "", "fail"), (True, "y\n", "fail")],
)
def test_the_person_may_vouch_for_a_lock_that_nothing_confirms(
    monkeypatch, is_certain, answer, result
):
    monkeypatch.setattr(
        files.ProofFiles, "ask", lambda _: ("FAILED" if is_certain else "UNCONFIRMED", "")
    )
    monkeypatch.setattr(sys, "stdin", terminal := io.StringIO(answer))
    terminal.isatty = lambda: True
    assert told(prove=True).split()[0] == result
