"""How often `enroll`, `verify` and `identify` notice a second person, and wrongly doubt one.

Everyone is new to the model's networks, so BioEye takes a --model that has held some people out.
Each gives two parts of one day: the first is enrolled, and the second judged. The visitor is the
next person of the same data set.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import msgspec
from _data import DATA

from gazeward_agent.enrolment import identity
from gazeward_agent.model import load_model
from gazeward_agent.recordings.eyes import one_eye
from gazeward_agent.recordings.verifying import RecordingVerifier, rank
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.verifier import Expected
from gazeward_bridge.files import read_recording
from gazeward_bridge.playback import joined
from gazeward_protocol.samples import concatenate

VISITS_S = (10, 20)


def bioeye(model, count):
    """Reading and 30 s of dots, like a guided sitting, and then the other 70 s of dots."""
    known = {person.split(":")[1] for person in model.manifest.fitted_on}
    folder = DATA / "bioeye-more"
    paths = [p for p in sorted(folder.glob("TEX_30min_ev/*")) if p.name[3:6] not in known]
    for path in paths[:count]:
        dots = read_recording(folder / "RAN_30min_ev" / path.name)
        yield join(read_recording(path), dots[: 30 * 250]), dots[30 * 250 :]


def lab(folder, count):
    for path in sorted(folder.glob("p*_1.csv*"))[:count]:
        yield read_recording(path), read_recording(path.with_name(path.name.replace("_1", "_2")))


def join(*parts):
    return concatenate(joined([part] for part in parts))


def visited(own, other, seconds):
    half = len(own) // 2
    return join(own[:half], other[: round(seconds * other.stream.rate_hz)], own[half:])


def as_eye(recording, eye):
    single = one_eye(recording, recording.stream.eyes[0])
    return replace(single, stream=msgspec.structs.replace(single.stream, eyes=eye))


def trials(scorer, people):
    """Pairs of a row's title and whether it happened."""
    profiles = {str(i): scorer.profile([p[0]]) for i, p in enumerate(people)}

    def questioned(*recordings):
        labelled = {str(i): scorer.prepare(each) for i, each in enumerate(recordings)}
        return bool(identity.unrelated_eyes(labelled, []) or identity.two_people(scorer, labelled))

    def conclusion(index, recording):
        expected = Expected.of({"": profiles[str(index)]}, [people[index][0]])
        verifier = RecordingVerifier(scorer, expected)
        verifier.push(recording)
        return verifier.conclude()

    for index, (first, second) in enumerate(people):
        other = people[(index + 1) % len(people)][1]
        twins = identity.duplicates(scorer, "new", [scorer.encoded(second)], profiles)
        found = {name for name in profiles if any(f"matches {name}," in t.text for t in twins)}
        yield "wrong: one person's file is questioned", questioned(first)
        yield "wrong: one person's two files are questioned", questioned(first, second)
        yield "wrong: taken for another user", bool(found - {str(index)})
        yield "right: a second name is questioned", str(index) in found
        eyes = as_eye(first, "L"), as_eye(other, "R")
        yield "right: another's other eye is questioned", questioned(*eyes)
        own, ranking = conclusion(index, second), rank(scorer, scorer.encoded(second), profiles)
        yield "right: verify passes the owner", own.verified
        if own.verified_share > 0.5:
            yield "wrong: verify fails an owner verified most of the time", not own.verified
        yield "right: identify names the owner", (named := ranking.candidates[0].accepted)
        yield "wrong: identify sees two people in one", ranking.second_person is not None
        if (other.stream.rate_hz, other.stream.eyes) != (first.stream.rate_hz, first.stream.eyes):
            continue
        yield "right: another's file is questioned", questioned(first, other)
        for seconds in VISITS_S:
            visit, both = f"a visit of {seconds} s", visited(second, other, seconds)
            yield f"right: {visit} is questioned", questioned(visited(first, other, seconds))
            if own.verified:
                yield f"right: verify fails {visit}", not conclusion(index, both).verified
            if named:
                unnamed = not rank(scorer, scorer.encoded(both), profiles).candidates[0].accepted
                yield f"right: identify gives no name after {visit}", unnamed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bioeye", type=int, default=92, help="how many people")
    parser.add_argument("--each-lab", type=int, default=30, help="how many people at most")
    parser.add_argument("--model", type=Path, help="the shipped one by default")
    options = parser.parse_args()
    model = load_model(options.model)
    scorer = Scorer(model, CoreSettings())
    sets = [("BioEye", bioeye(model, options.bioeye))]
    sets += [("labs", lab(each, options.each_lab)) for each in sorted((DATA / "labs").iterdir())]
    rows = defaultdict(lambda: {"BioEye": [], "labs": []})
    for column, people in sets:
        for title, happened in trials(scorer, list(people)):
            rows[title][column].append(happened)
    print(f"{'':56}{'BioEye':>12}{'labs':>12}")
    for title, columns in sorted(rows.items()):
        print(f"{title:56}" + "".join(f"{f'{sum(c)} of {len(c)}':>12}" for c in columns.values()))


if __name__ == "__main__":
    main()
