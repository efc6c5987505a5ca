"""What must not get into an enrolment: copies, and gaze that tells nothing."""

import logging
from collections.abc import Sequence

import numpy as np

from gazeward_agent.scoring.identification import margins
from gazeward_agent.scoring.scorer import Scorer
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)


def refuse_copies(labelled: dict[str, SampleBlock], held: Sequence[SampleBlock]) -> None:
    """A copy, or an excerpt, would count as more gaze while adding none."""
    earlier = [("what is enrolled already", each) for each in held]
    for label, recording in labelled.items():
        for other_label, other in earlier:
            shorter, longer = sorted(map(_gaze_bytes, (recording, other)), key=len)
            if shorter in longer:
                raise GazewardError(f"{label} repeats {other_label}: give a new recording.")
        earlier.append((label, recording))


def _gaze_bytes(recording: SampleBlock) -> bytes:
    return np.nan_to_num(recording.gaze_deg, nan=np.inf).tobytes()  # NaN has many bit patterns


def worth_keeping(scorer: Scorer, labelled: dict[str, SampleBlock]) -> dict[str, SampleBlock]:
    """Nobody can tell whose a recording without eye movements is, and it skews the template."""
    kept = {}
    for label, recording in labelled.items():
        extracted = scorer.extract(recording)
        if not np.isnan(margins(scorer, extracted, [scorer.profile([extracted])])[0][0]):
            kept[label] = recording
    if not kept:
        return labelled  # for the assessment to say what is wrong
    for label in sorted(labelled.keys() - kept.keys()):
        log.warning("Leaving out %s: it holds too few eye movements.", label)
    return kept
