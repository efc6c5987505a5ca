"""The parts of speed.py that call the library. They run on the code of either commit.

_probe.py core ENROLMENT STREAM...    for each line of input, the core's CPU seconds
_probe.py home USER... -- COLLEAGUE...    enrols each USER, which is files joined by commas
_probe.py thousand FILE...    enrols 1,000 people, who have these files' profiles in turn
"""

import sys
import time
import timeit
from types import SimpleNamespace

from gazeward_agent.enrolment.people import profile_in
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store import Store
from gazeward_agent.verifier import Expected, Verifier
from gazeward_bridge.files import read_recording
from gazeward_protocol.home import Home


def core(*paths):
    enrolment, *streams = map(read_recording, paths)
    scorer = Scorer(load_model(), CoreSettings())
    profiles = {"p0": scorer.profile([scorer.extract(enrolment)])}
    gaze_s = sum(len(each) / each.stream.rate_hz for each in streams)

    def run(blocks):
        verifier = Verifier(scorer, Expected.of(profiles, [enrolment]))
        for block in blocks:
            verifier.push(block)

    run(streams)
    for line in sys.stdin:  # the samples in a block
        blocks = [part for each in streams for part in each.split(int(line))]
        cpu_s = timeit.timeit(lambda own=blocks: run(own), number=1, timer=time.process_time)
        print(gaze_s / cpu_s, flush=True)


def home(*words):
    store, split = Store(Home.locate()), words.index("--")
    for number, paths in enumerate(words[:split]):
        store.create(f"p{number}", list(map(read_recording, paths.split(","))))
    if colleagues := words[split + 1 :]:
        store.calibrate(list(map(read_recording, colleagues)))


def thousand(*paths):
    """The profiles go straight into the cache, over token enrolments, which are never opened."""
    store, scorer = Store(Home.locate()), Scorer(load_model(), CoreSettings())
    recordings = list(map(read_recording, paths))
    profiles = [scorer.profile([scorer.extract(each)]) for each in recordings]
    for number in range(1000):
        made = profiles[number % len(profiles)]
        ready = SimpleNamespace(fingerprint=scorer.fingerprint, profile=lambda _, own=made: own)
        store.create(f"p{number}", [recordings[0][:10]])
        profile_in(store, ready, f"p{number}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
