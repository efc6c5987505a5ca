"""The speed and memory of the present code, beside an earlier commit's in the same run.

    python benchmarks/speed.py [--against COMMIT] [PART...]

The two take turns, or run at once where the gaze comes in real time, so that a busy machine slows
both alike. Times are CPU times unless a row says otherwise. It needs Linux or macOS.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import psutil
from _agent import GAZEWARD, as_live, cpu_s, latencies_ms, recordings, resident_mb
from _data import SITTINGS

from gazeward_bridge.files import read_recording
from gazeward_bridge.playback import SEND_EVERY_S, joined
from gazeward_bridge.recorder import record
from gazeward_protocol import Publisher, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.transport import control

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("agent", "cli", "firmware_bridge", "protocol", "trainer")
PROBE = [sys.executable, Path(__file__).with_name("_probe.py")]
# A process inherits its parent's peak memory, so this small one stands between.
MEASURE = """
import os, sys
output = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=output)
_, status, used = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Used(NamedTuple):
    cpu_s: float
    peak_mb: float
    wall_s: float
    said: str


class Version:
    """One commit's code, with a home of its own."""

    def __init__(self, root, folder):
        self.home = Home.at(Path(folder))
        self.environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(str(root / each) for each in PACKAGES),
            "GAZEWARD_HOME": folder,
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.environment.pop("GAZEWARD_CONFIG", None)

    def start(self, *command, **options):
        return psutil.Popen(list(map(str, command)), env=self.environment, text=True, **options)

    def run(self, *command):
        began = time.perf_counter()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        used, said = self.start(sys.executable, "-Sc", MEASURE, *command, **pipes).communicate()
        code, used_s, peak = map(float, used.split())
        if code not in (0, 1) or "Traceback" in said:
            sys.exit(f"{command} failed:\n{said}")
        peak_mb = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Used(used_s, peak_mb, time.perf_counter() - began, said)

    @contextmanager
    def agent(self, *options):
        """Yields its process, with the enrolments read, and the seconds to its first event."""
        with Subscriber(home=self.home) as app:
            began, process = time.perf_counter(), self.start(*GAZEWARD, "agent", *options, **QUIET)
            try:
                for event in app:
                    if event.run_id or process.poll() is not None:
                        break
                first_event_s = time.perf_counter() - began
                control.forgive(home=self.home)  # which is answered only when it is ready
                app.close()
                yield process, first_event_s
            finally:
                process.terminate()
                process.wait()


def report(name, figures, form):
    """The present code's figure, the earlier commit's, and the first over the second."""
    ratio = f"{figures[0] / figures[1]:8.2f}" if len(figures) > 1 and figures[1] else ""
    print(f"{name:<62}", *(f"{form.format(each):>11}" for each in figures), ratio, flush=True)


def in_turns(versions, measure, rounds, pick=np.median):
    """For each version, the median or other pick of what `measure` gives."""
    rows = [[measure(each) for each in versions] for _ in range(rounds)]
    return pick(rows, axis=0)


def written(folder, name, parts):
    """A CSV file of these recordings, one after another."""
    record(joined([each] for each in parts), path := folder / f"{name}.csv")
    return path


def one_each(paths):
    return list({path.name[3:6]: path for path in paths}.values())


def sitting():
    """A real visit to another lab: the recording to enrol, and the rest."""
    return sorted((SITTINGS / "marseille-dots").glob("p01_*.csv"))


def core(versions, folder):
    enrolment, own, others = recordings()
    first, *rest = sitting()
    cases = {"reading": [enrolment, own[0], others[0]], "a whole sitting": [first, *rest]}
    for case, paths in cases.items():
        with ExitStack() as stack:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            probes = [
                stack.enter_context(e.start(*PROBE, "core", *paths, **pipes)) for e in versions
            ]
            for blocks, samples in (("", 10**9), (", in blocks of 50 ms", 50)):

                def speed(probe, samples=samples):
                    print(samples, file=probe.stdin, flush=True)
                    return float(probe.stdout.readline())

                speeds = in_turns(probes, speed, 15 if case == "reading" else 5)
                report(f"The core on {case}{blocks}", speeds, "{:,.0f} x")


def files(versions, folder):
    """Speeds are against real time, with the start-up taken off."""
    enrolment, *rest = sitting()
    short = written(folder, "short", [read_recording(rest[0])[:2000]])
    visits = sorted((SITTINGS / "marseille-dots").glob("p0[1-4]_*.csv"))[1:]
    parts = list(map(read_recording, visits))
    long, gaze_s = written(folder, "long", parts), sum(map(len, parts)) / parts[0].stream.rate_hz
    print(f"Files: {gaze_s / 60:.0f} minutes of four people's sittings, as one CSV file")
    for each in versions:
        each.run(*PROBE, "home", enrolment, "--")
        each.run(*GAZEWARD, "verify", "p0", short)  # which caches the profile
    commands = {
        "verify": ["verify", "p0"],
        "identify": ["identify"],
        "score": ["score", "--seconds=5", "--gallery", enrolment, "--probes"],
        "verify --summary": ["verify", "p0", "--summary"],
    }
    for name, words in commands.items():

        def cost(version, words=words):
            little, much = (version.run(*GAZEWARD, *words, path) for path in (short, long))
            return little.cpu_s, much.cpu_s, much.peak_mb

        helps = (e.start(*GAZEWARD, words[0], "-h", stdout=subprocess.PIPE) for e in versions)
        knows = ["--summary" not in words or "--summary" in each.communicate()[0] for each in helps]
        able = [each for each, known in zip(versions, knows, strict=True) if known]
        # The best of a few, since one slow start-up would otherwise pass for speed.
        starts_s, totals_s, peaks_mb = in_turns(able, cost, 4 if name == "verify" else 2, np.min).T
        report(f"`{name}`", gaze_s / (totals_s - starts_s), "{:,.0f} x")
        report("  its start-up", starts_s, "{:.2f} s")
        report("  its peak memory", peaks_mb, "{:.0f} MB")


def thousand(versions, folder):
    _, own, others = recordings()
    for each in versions:
        each.run(*PROBE, "thousand", *one_each(others)[:20])
    costs = in_turns(versions, lambda each: each.run(*GAZEWARD, "identify", own[0]).cpu_s, 3)
    report("`identify` among 1,000 cached profiles", costs, "{:.2f} s")


def replayed(versions, name, path, *options):
    """The agents' share of a core while `bridge replay` plays this, after its first seconds."""
    with ExitStack() as stack:
        agents = [stack.enter_context(e.agent("--allow-replay", *options))[0] for e in versions]
        bridges = [each.start(*GAZEWARD, "bridge", "replay", path, **QUIET) for each in versions]
        apps = [stack.enter_context(Subscriber(home=each.home)) for each in versions]
        time.sleep(5)
        before_s, began = list(map(cpu_s, agents)), time.perf_counter()
        verified = []
        while all(each.poll() is None for each in bridges):
            verified.append([each.is_verified("p0") for each in apps])
            time.sleep(0.5)
        shares = np.subtract(list(map(cpu_s, agents)), before_s) / (time.perf_counter() - began)
        report(name, shares, "{:.2%}")
        report("  its memory", list(map(resident_mb, agents)), "{:.0f} MB")
        report("  the time for which it verified the owner", np.mean(verified, axis=0), "{:.0%}")
        for each in bridges:
            each.wait()


def enrolled(versions, *words):
    for each in versions:
        each.run(*PROBE, "home", *words)
        with each.agent("--anyone"):  # which caches the profiles
            pass


def agent(versions, folder):
    enrolment, own, _ = recordings()
    enrolled(versions, enrolment, "--")
    path = written(folder, "owner", map(read_recording, own[:2]))
    replayed(versions, "The agent's share of a core, fed by `bridge replay`", path, "--user=p0")


def shared_rig(versions, folder):
    def both_eyes(name, paths):
        """The right eye is a second recording of the person, mirrored, which serves to time it."""
        left, right = (read_recording(each)[:59_000] for each in paths)
        gaze_deg = np.hstack([left.gaze_deg, right.gaze_deg * [-1, 1]], dtype=np.float32)
        stream = msgspec.structs.replace(left.stream, eyes="LR")
        return written(folder, name, [replace(left, stream=stream, gaze_deg=gaze_deg)])

    enrolment, own, others = recordings()
    people = one_each(others)
    pairs = [[each for each in others if each.name[3:6] == one.name[3:6]] for one in people[:19]]
    users = [both_eyes(n, pair[:2]) for n, pair in enumerate([[enrolment, own[1]], *pairs])]
    enrolled(versions, *users, "--", *people[19:49])
    name = "The same with both eyes, 20 enrolled and 30 colleagues"
    replayed(versions, name, both_eyes("owner", own[::2]), "--anyone")


def largest(versions, folder):
    """An enrolment at the limit, and many colleagues. Whose gaze it is does not matter."""
    others = recordings()[2]
    enrolled(versions, ",".join(map(str, others[:58])), "--", *others[60:220:4])

    def memory_mb(version):
        with version.agent("--user=p0") as (process, _):
            return resident_mb(process)

    name = "The agent's memory with an hour enrolled and 40 colleagues"
    report(name, in_turns(versions, memory_mb, 1), "{:.0f} MB")


def delays(versions, folder):
    enrolment, own, _ = recordings()
    enrolled(versions, enrolment, "--")
    blocks = list(as_live(own[0]).split(round(SEND_EVERY_S * 1000)))

    def played(version):
        with Publisher(home=version.home) as bridge:
            bridge.wait_for_subscriber(10)
            return latencies_ms(bridge, blocks, SEND_EVERY_S, version.home)

    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        agents, starts_s = zip(
            *(stack.enter_context(e.agent("--user=p0")) for e in versions), strict=True
        )
        report("From start to first event, by the clock", starts_s, "{:.2f} s")
        before_s = list(map(cpu_s, agents))
        time.sleep(60)
        idle_s = list(map(cpu_s, agents))
        report(
            "The agent's share of a core with no samples",
            np.subtract(idle_s, before_s) / 60,
            "{:.2%}",
        )
        delays_ms = list(threads.map(played, versions))
        shares = np.subtract(list(map(cpu_s, agents)), idle_s) / (len(blocks) * SEND_EVERY_S)
        report("The same with live gaze, whose fingerprints it saves", shares, "{:.2%}")
        report(
            "From sample to event, by the clock: median",
            list(map(statistics.median, delays_ms)),
            "{:.1f} ms",
        )
        report("  99th percentile", [np.percentile(each, 99) for each in delays_ms], "{:.1f} ms")


def compiling(versions, folder):
    """A newcomer's first commands, with nothing cached."""
    enrolment, own, _ = recordings()
    commands = [
        ["inspect", own[0]],
        ["enroll", "p0", enrolment],
        ["verify", "p0", own[0]],
        ["identify", own[0]],
        ["score", "--matcher=cemp", "--gallery", enrolment, "--probes", own[0]],
    ]

    def cost(version):
        version.environment["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
        used = [version.run(*GAZEWARD, *words) for words in commands]
        return sum("Compiling" in e.said for e in used), *np.sum([e[:3] for e in used], axis=0)

    notices, total_s, _, wall_s = in_turns(versions, cost, 1).T
    report(f'Of the first {len(commands)} commands, those that say "Compiling"', notices, "{:.0f}")
    report("  their time", total_s, "{:.0f} s")
    report("  the same by the clock", wall_s, "{:.0f} s")


PARTS = {
    each.__name__: each
    for each in (core, files, thousand, agent, shared_rig, largest, delays, compiling)
}


def checked_out(commit):
    """The folder of a commit's code. It is kept, so that it compiles only once."""
    name = subprocess.check_output(["git", "rev-parse", "--short", commit], cwd=ROOT, text=True)
    if not (folder := ROOT / "build" / "commits" / name.strip()).exists():
        content = subprocess.check_output(["git", "archive", commit, *PACKAGES], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            archive.extractall(folder, filter="data")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    roots = [ROOT, checked_out(given.against)] if given.against else [ROOT]
    print(f"{'':<62} {'present':>11}", f"{given.against:>11}    ratio" if given.against else "")
    for name in given.parts or PARTS:
        with ExitStack() as stack:
            # Short names, since a socket's path is limited
            folder, *homes = (
                stack.enter_context(tempfile.TemporaryDirectory(prefix="gw"))
                for _ in range(1 + len(roots))
            )
            PARTS[name](list(map(Version, roots, homes)), Path(folder))


if __name__ == "__main__":
    main()
