import json
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gazeward_agent
from gazeward_agent.store import DamagedEnrolmentError, NotEnrolledError, Store, checked_name
from gazeward_agent.store.cache import MODELS_KEPT
from gazeward_agent.store.names import file_name, name_in
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Source
from gazeward_protocol.home import Home
from gazeward_protocol.samples import SampleBlock, StreamInfo
from support.stored import STORED


def noise(seed, samples=50, rate_hz=500.0):
    stream = StreamInfo(
        stream_id=str(seed), rate_hz=rate_hz, eyes="LR", source=Source.SIMULATED, filter_level=1
    )
    random = np.random.default_rng(seed)
    gaze = random.normal(size=(samples, 2, 2)).astype(np.float32)
    gaze[3:5, 0] = np.nan
    return SampleBlock(stream, 1e9 + 2.0 * np.arange(samples), gaze, random.random(samples) < 0.1)


def seeds(recordings):
    return [int(each.stream.stream_id) for each in recordings]


def files_in(home):
    others = ".lock", "changes.jsonl"
    return [path for path in home.rglob("*") if path.is_file() and path.name not in others]


class CountingScorer:
    def __init__(self, fingerprint="a"):
        self.fingerprint = fingerprint
        self.made = 0

    def extract(self, recording):
        return recording

    def profile(self, extracted):
        self.made += 1
        return {"seeds": np.array(seeds(extracted)), "none": np.empty((0, 3)), "one": np.array(0.5)}


@pytest.fixture
def store(home):
    return Store(Home.at(home))


def test_gaze_comes_back_exactly(store):
    given = noise(1)
    store.create("ada", [given, noise(2)])
    first, _ = store.load("ada").recordings
    assert first.stream == given.stream
    for field in ("time_ms", "gaze_deg", "breaks"):
        np.testing.assert_array_equal(getattr(first, field), getattr(given, field), strict=True)
    assert store.describe("ada").gaze_s == pytest.approx(0.2)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
def test_everything_is_private_whatever_the_umask(home):
    before = os.umask(0)
    try:
        store = Store(Home.at(home))
        store.create("ada", [noise(1)])
        store.calibrate([noise(2)])
        store.profile("ada", CountingScorer())
    finally:
        os.umask(before)
    assert len(files_in(home)) == 3
    assert [path for path in home.rglob("*") if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize(
    "name",
    [
        "",
        ".",
        "..",
        "../x",
        "a/b",
        "a\\b",
        "/a",
        "-a",
        "=1",
        "a\n",
        "a\0",
        "a ",
        "é" * 33,
        "\udc80",
    ],
)
def test_a_bad_name_is_refused(store, home, name):
    with pytest.raises(GazewardError, match="cannot be a user's name"):
        store.create(name, [noise(1)])
    assert files_in(home) == []


def test_names_keep_apart_on_a_file_system_that_ignores_case(store, home):
    names = ["ada", "Ada", "ADA", "con", "a.", "a..b", "José O'Neil", "देवी", "É" * 32]
    for seed, name in enumerate(names):
        store.create(name, [noise(seed)])
    assert store.names() == sorted(names)
    assert len({path.name.casefold() for path in files_in(home)}) == len(names)
    assert seeds(store.load("Jose\N{COMBINING ACUTE ACCENT} O'Neil").recordings) == [6]


@given(st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=5))
def test_a_file_name_gives_its_user_back(name):
    assert name_in(file_name(name)) == checked_name(name)


def test_stray_files_are_no_users(store, home):
    for stray in ("notes.txt", "user-.gaze", "user-%ff.gaze", "user-ada.gaze.bak", "ada"):
        (home / "enrolments" / stray).touch()
    assert store.names() == []


def test_an_enrolment_is_replaced_only_on_request(store):
    store.create("ada", [noise(1)])
    with pytest.raises(GazewardError, match="already enrolled"):
        store.create("ada", [noise(2)])
    old = store.load("ada")
    store.create("ada", [noise(3)], replace=True)
    with pytest.raises(GazewardError, match="afresh"):
        store.add("ada", [noise(4)], onto=old)
    assert seeds(store.load("ada").recordings) == [3]


def test_too_much_gaze_is_refused_and_loses_nothing(store):
    store.create("ada", [noise(1)])
    with pytest.raises(GazewardError, match="60 minutes"):
        store.add("ada", [noise(2, samples=72_000, rate_hz=20.0)], onto=store.load("ada"))
    assert seeds(store.load("ada").recordings) == [1]


def test_concurrent_writers_all_count(store, home):
    store.create("ada", [noise(0)])
    onto = store.load("ada")

    def add(seed):
        Store(Home.at(home)).add("ada", [noise(seed, samples=5000)], onto=onto)
        return len(store.load("ada").recordings)

    with ThreadPoolExecutor(6) as pool:
        assert max(pool.map(add, range(1, 13))) == 13
    assert sorted(seeds(store.load("ada").recordings)) == list(range(13))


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
    store.profile("ada", CountingScorer())
    rewrite(path, change)
    before = path.read_bytes()
    for attempt in (
        lambda: store.profile("ada", CountingScorer()),
        lambda: store.create("ada", [noise(2)], replace=True),
        lambda: store.add("ada", [noise(2)], onto=onto),
    ):
        with pytest.raises(DamagedEnrolmentError, match=message):
            attempt()
    assert path.read_bytes() == before
    store.remove("ada")
    assert files_in(home) == []


def test_a_profile_is_made_once_for_each_model_and_enrolment(store):
    scorer, other = CountingScorer(), CountingScorer("b")
    store.create("ada", [noise(1)])
    fresh = store.profile("ada", scorer)
    store.profile("ada", other)
    np.testing.assert_equal(store.profile("ada", scorer), fresh)
    assert (scorer.made, other.made) == (1, 1)
    store.add("ada", [noise(2)], onto=store.load("ada"))
    assert list(store.profile("ada", scorer)["seeds"]) == [1, 2]


PROFILER = """
import sys, types, numpy
from gazeward_agent.store import Store
from gazeward_protocol.home import Home

made = {"by": numpy.array(int(sys.argv[1]))}
scorer = types.SimpleNamespace(fingerprint="a", extract=id, profile=lambda extracted: made)
print(Store(Home.locate()).profile("ada", scorer)["by"])
"""


def test_a_change_of_the_code_replaces_cached_profiles(store, home, tmp_path):
    def profile_in_run(number):
        command = [sys.executable, "-c", PROFILER, str(number)]
        return int(subprocess.check_output(command, cwd=tmp_path))

    store.create("ada", [noise(1)])
    copy = tmp_path / "gazeward_agent"
    shutil.copytree(
        *gazeward_agent.__path__, copy, ignore=shutil.ignore_patterns("*.onnx", "*.nb?")
    )
    assert (profile_in_run(1), profile_in_run(2)) == (1, 1)
    with (copy / "signal" / "ivt.py").open("a") as source:
        source.write("# edited\n")
    assert profile_in_run(3) == 3
    assert len(files_in(home / "cache")) == 1


def test_profiles_of_many_models_do_not_pile_up(store, home):
    store.create("ada", [noise(1)])
    for model in range(3 * MODELS_KEPT):
        store.profile("ada", latest := CountingScorer(str(model)))
    store.profile("ada", latest)
    assert (len(files_in(home / "cache")), latest.made) == (MODELS_KEPT, 1)


def test_a_damaged_cache_is_made_again(store, home):
    store.create("ada", [noise(1)])
    store.profile("ada", CountingScorer())
    [cached] = files_in(home / "cache")
    cached.write_bytes(cached.read_bytes()[:-1] + b"!")
    assert store.profile("ada", CountingScorer())["one"] == 0.5


def test_removal_leaves_nothing_even_while_a_profile_is_being_made(store, home):
    class Interrupted(CountingScorer):
        def extract(self, recording):
            (home / "enrolments" / ".user-ada.gaze.x.partial").write_bytes(b"gaze")
            store.remove("ada")
            return recording

    store.create("ada", [noise(1)])
    store.profile("ada", CountingScorer())
    store.profile("ada", Interrupted("b"))
    assert files_in(home) == []
    with pytest.raises(NotEnrolledError):
        store.profile("ada", CountingScorer())


def test_the_stamp_follows_this_user_and_the_site(store):
    stamps = [store.stamp("ada")]
    for change in (
        lambda: store.create("ada", [noise(1)]),
        lambda: store.create("ada", [noise(1)], replace=True),
        lambda: store.calibrate([noise(2)]),
        lambda: store.remove("ada"),
        lambda: store.create("bob", [noise(3)]),  # who is then known at the site
    ):
        change()
        stamps.append(store.stamp("ada"))
    assert len(set(stamps)) == len(stamps)
    store.profile("bob", CountingScorer())
    assert store.stamp("ada") == stamps[-1]


def test_undoing_swaps_calibrations_and_only_clearing_erases(store, home):
    with pytest.raises(GazewardError, match="no calibration to undo"):
        store.undo_calibration()
    store.calibrate([noise(1)])
    for expected in ([], [1]):
        store.undo_calibration()
        assert seeds(store.site()) == expected
    store.gather(noise(2))
    store.calibrate([*store.gathered(), noise(3)], gathered=True)
    assert (seeds(store.site()), store.gathered()) == ([2, 3], [])
    for expected in ([1], [2, 3], [1]):
        store.undo_calibration()
        assert seeds(store.site()) == expected
    store.gather(noise(4))
    store.clear_calibration()
    assert files_in(home) == []


def test_calibrating_discards_the_only_copy_of_gaze_only_on_request(store):
    for count in (1, 2, 3):  # as colleagues sit one by one
        store.calibrate([noise(seed) for seed in range(count)])
    store.undo_calibration()
    with pytest.raises(GazewardError, match="would erase"):
        store.calibrate([noise(7)])
    store.undo_calibration()
    assert seeds(store.site()) == [0, 1, 2]
    store.calibrate([noise(7)])
    store.calibrate([noise(8)], discard=True)
    store.undo_calibration()
    assert seeds(store.site()) == [7]


@pytest.mark.parametrize("fatal", range(3))
def test_an_undo_that_is_cut_short_loses_neither_calibration(store, monkeypatch, fatal):
    real, calls = Path.replace, iter(range(3))

    def replace(path, target):
        if next(calls) == fatal:
            raise KeyboardInterrupt
        return real(path, target)

    store.calibrate([noise(1)])
    store.calibrate([noise(2)])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        store.undo_calibration()
    found = seeds(store.site())
    store.undo_calibration()
    assert sorted(found + seeds(store.site())) == [1, 2]


def test_undo_sets_a_damaged_calibration_aside_and_never_puts_one_in_use(store, home):
    store.calibrate([noise(1)])
    store.calibrate([noise(2)])
    (home / "site" / "calibration.gaze").write_bytes(b"junk")
    with pytest.raises(DamagedEnrolmentError, match="--undo"):
        store.site()
    store.undo_calibration()
    with pytest.raises(DamagedEnrolmentError, match=r"earlier\.gaze"):
        store.undo_calibration()
    assert seeds(store.site()) == [1]
    assert (home / "site" / "earlier.gaze").read_bytes() == b"junk"
    assert store.would_discard([noise(3)])


def test_damage_among_waiting_colleagues_is_no_reason_to_clear_the_calibration(store, home):
    (home / "site" / "gathered.gaze").write_bytes(b"junk")
    with pytest.raises(DamagedEnrolmentError, match="delete it and record"):
        store.gather(noise(1))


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
