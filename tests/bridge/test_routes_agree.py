"""One real recording gets the same verdicts whichever way it comes in."""

from dataclasses import replace

import numpy as np
import pytest

from bridge.fake_pylink import Host
from bridge.rig import SCREEN, as_asc
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.verifier import Expected, Verifier
from gazeward_bridge.files import read_recording


@pytest.mark.parametrize(("sitter", "ends_verified"), [("2006", True), ("2008", False)])
def test_as_csv_as_asc_in_pixels_and_through_the_tracker(data, read, listen, sitter, ends_verified):
    enrolment = read_recording(data / "gazebase" / "S_2006_S1_TEX.csv.xz")
    table = read_recording(data / "gazebase" / f"S_{sitter}_S2_TEX.csv.xz")[:40_000]
    scorer = Scorer(load_model(), CoreSettings())
    profile = scorer.profile([enrolment])

    def verdicts(blocks):
        verifier = Verifier(scorer, Expected.of({"ada": profile}, [enrolment]))
        found = (verdict for block in blocks for verdict in verifier.push(block))
        return [
            replace(e, sitting=None, stretch=None, follows=None) for e in found
        ]  # they name the stream

    def session():
        yield from host.trial(table)
        yield 1

    host = Host()
    by_table = verdicts([table])
    by_asc = verdicts([read(as_asc(table), "a.asc", SCREEN)])
    by_link = verdicts(listen(host, session()))
    assert by_link == by_asc
    assert (by_table[-1].state == "verified") is ends_verified
    assert by_asc[-1].state == by_table[-1].state
    # Pixels come in tenths, so a score on the edge of a threshold may cross it a step apart.
    assert sum(a.state != b.state for a, b in zip(by_asc, by_table, strict=True)) <= 2
    differences = [
        a.score - b.score for a, b in zip(by_asc, by_table, strict=True) if a.score and b.score
    ]
    assert len(differences) > 60
    assert np.abs(differences).max() < 0.3  # of scores that run from about -10 to 10
