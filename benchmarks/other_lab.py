"""The shipped model in a lab that it has never seen: first half enrolled, second half streamed."""

import numpy as np
from _data import DATA

from gazeward_agent.core.observing import STEPS
from gazeward_agent.core.scorer import Scorer, best_tables
from gazeward_agent.core.survey import NOISE_DEG
from gazeward_agent.core.verifier import Verifier
from gazeward_agent.model import load_model
from gazeward_agent.settings import CoreSettings
from gazeward_bridge.files import read_recording
from gazeward_protocol.events import State
from gazeward_trainer.alterations import noisier


def levelled(scorer, recordings):
    """Everyone as noisy as the noisiest, so that noise cannot tell them apart."""
    steps = [best_tables(scorer.observe(each))[STEPS] for each in recordings]
    # White noise of SD s on two axes is 2 s from sample to sample.
    sds_deg = np.array([np.nanmedian(each[:, NOISE_DEG]) for each in steps]) / 2
    return list(map(noisier, recordings, np.sqrt(sds_deg.max() ** 2 - sds_deg**2)))


def run(title, scorer, recordings):
    halves = [(each[: len(each) // 2], each[len(each) // 2 :]) for each in recordings]
    first_s, peaks = np.full((2, len(halves), len(halves)), np.nan)
    reasons = set()
    for row, (enrolled, _) in enumerate(halves):
        profile = scorer.profile([scorer.observe(enrolled)])
        for column, (_, streamed) in enumerate(halves):
            verdicts = Verifier(scorer, profile, [enrolled]).push(streamed)
            verified = [each for each in verdicts if each.state is State.VERIFIED]
            first_s[row, column] = verified[0].stream_s if verified else np.nan
            peaks[row, column] = max(each.score or 0.0 for each in verdicts)
            reasons |= {str(each.reason) for each in verified}
    own = np.eye(len(halves), dtype=bool)
    print(
        f"{title}: {np.isfinite(first_s[~own]).sum()} of {(~own).sum()} impostors verified (target "
        f"0), highest score {peaks[~own].max():.1f} against a bar of {scorer.bar(False):.1f}; "
        f"{np.isfinite(first_s[own]).sum()} of {own.sum()} owners (target 4), after "
        f"{first_s[own].tolist()} s, as {sorted(reasons)}"
    )


if __name__ == "__main__":
    shipped = Scorer(load_model(), CoreSettings())
    lab = [read_recording(path) for path in sorted((DATA / "lookatpoint").glob("S*.csv*"))]
    run("As recorded", shipped, lab)
    run("At one noise level", shipped, levelled(shipped, lab))
