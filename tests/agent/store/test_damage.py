"""Writers that die, files that are damaged, and files of other releases."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from gazeward_agent.store import DamagedEnrolmentError
from gazeward_protocol.events import Source
from support.stored import STORED
from support.storing import cached, files_in, noise

# Forks one writer for each call that touches a file, which dies by SIGKILL as it makes that call.
KILLER = """
import itertools, os, signal, sys
import filelock
from gazeward_agent.store import Store
from gazeward_protocol.home import Home

store = Store(Home.locate())
old, new = store.load("ada").recordings, store.load("new").recordings
TOUCHING = {"open", "write", "flush", "fsync", "__exit__", "replace", "unlink", "flock", "close"}
for fatal in itertools.count():
    if (child := os.fork()) == 0:
        calls = itertools.count()
        def watch(frame, event, function):
            if event == "c_call" and function.__name__ in TOUCHING and next(calls) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.setprofile(watch)
        store.create("ada", new, replace=True)
        os._exit(0)
    killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
    print(store.load("ada").recordings[0].stream.stream_id)
    store.create("ada", old, replace=True)
    if not killed:
        break
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_kill_9_at_any_point_leaves_the_old_or_the_new(store, home):
    store.create("ada", [noise(1)])
    store.create("new", [noise(2)])
    run = subprocess.run([sys.executable, "-c", KILLER], capture_output=True, text=True, check=True)
    found = run.stdout.split()
    assert found == sorted(found)
    assert found.count("1") > 5
    assert found.count("2") > 1
    assert len(files_in(home)) == 2


def test_no_damaged_byte_gives_other_gaze_or_a_traceback(store, home):
    given = noise(1, samples=8)
    store.create("ada", [given])
    [path] = files_in(home)
    whole = path.read_bytes()
    refused = 0
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x0C]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                [loaded] = store.load("ada").recordings
            except DamagedEnrolmentError:
                refused += 1
            else:
                assert loaded.stream == given.stream
                assert loaded.gaze_deg.tobytes() == given.gaze_deg.tobytes()
                assert loaded.time_ms.tobytes() == given.time_ms.tobytes()
    assert refused > 1.5 * len(whole)


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**members, "manifest.json": json.dumps(manifest)}.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format_version=3, recordings=0), "upgrade gazeward"),
        (lambda manifest: manifest.update(name="bob"), "someone else's gaze"),
        (lambda manifest: manifest.update(recordings=[]), "users remove"),
        (lambda manifest: manifest["recordings"][0].update(samples=10**12), "more than is allowed"),
        (lambda manifest: manifest["recordings"][0].update(samples=49), "users remove"),
        (lambda manifest: manifest["recordings"][0]["stream"].update(rate_hz=0), "users remove"),
    ],
)
def test_a_damaged_or_newer_file_is_left_alone(store, home, change, message):
    store.create("ada", [noise(1)])
    onto = store.load("ada")
    [path] = files_in(home)
    cached(store)
    rewrite(path, change)
    before = path.read_bytes()
    for attempt in (
        lambda: cached(store),
        lambda: store.create("ada", [noise(2)], replace=True),
        lambda: store.add("ada", [noise(2)], onto=onto),
    ):
        with pytest.raises(DamagedEnrolmentError, match=message):
            attempt()
    assert path.read_bytes() == before
    store.remove("ada")
    assert files_in(home) == []


def test_a_version_1_enrolment_always_opens(store, home):
    """The fixture is simulated gaze, written by the first release. It is never to be rewritten."""
    fixture = STORED / "enrolment-v1.gaze"
    (home / "enrolments" / "user-simulated.gaze").write_bytes(fixture.read_bytes())
    [recording] = store.load("simulated").recordings
    assert (recording.stream.rate_hz, recording.stream.source) == (250.0, Source.SIMULATED)
    assert (len(recording), recording.time_ms[-1] - recording.time_ms[0]) == (15_000, 59_996.0)
    assert float(np.nansum(np.abs(recording.gaze_deg), dtype=float)) == pytest.approx(156019.953)


def test_a_version_2_enrolment_always_opens(store, home):
    """Simulated gaze again, of someone who is kept fresh. It is never to be rewritten."""
    fixture = STORED / "enrolment-v2.gaze"
    (home / "enrolments" / "user-simulated.gaze").write_bytes(fixture.read_bytes())
    found = store.load("simulated")
    assert [len(each) for each in found.original] == [500, 250]
    [later] = found.later
    times = (found.created, found.extended, found.consented, later.seen)
    assert [each.day for each in times] == [5, 6, 7, 8]
    assert np.nansum(np.abs(later.recording.gaze_deg), dtype=float) == pytest.approx(10436.601)
