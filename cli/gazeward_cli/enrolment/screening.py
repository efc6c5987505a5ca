"""What must not get into an enrolment: copies, gaze that tells nothing, and a second person."""

import logging
from collections.abc import Sequence

import numpy as np

from gazeward_agent.scoring.identification import margins
from gazeward_agent.scoring.profiles import Profile
from gazeward_cli.rig import Rig
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

_STRANGER = -2.0  # a log-likelihood ratio of 7 to 1 against; a file too short to tell stays above
_END_S = 20.0  # how much of a recording's start is compared with as much of its end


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


def worth_keeping(rig: Rig, labelled: dict[str, SampleBlock]) -> dict[str, SampleBlock]:
    """Nobody can tell whose a recording without eye movements is, and it skews the template."""
    scorer, kept = rig.scorer, {}
    for label, recording in labelled.items():
        observed = scorer.observe(recording)
        if not np.isnan(margins(scorer, observed, [scorer.profile([observed])])[0][0]):
            kept[label] = recording
    if not kept:
        return labelled  # for the assessment to say what is wrong
    for label in sorted(labelled.keys() - kept.keys()):
        log.warning("Leaving out %s: it holds too few eye movements.", label)
    return kept


def strangers(rig: Rig, labelled: dict[str, SampleBlock]) -> list[str]:
    """A wildcard that catches a colleague's file must not let that colleague in."""
    longest, *others = sorted(labelled, key=lambda label: -len(labelled[label]))
    if not others:
        return []
    profile = rig.profile_of([labelled[longest]])
    return [
        f"It looks as if {label} is of someone other than {longest}. If so, both will be verified."
        for label in others
        if _is_stranger(rig, labelled[label], profile)
    ]


def takeovers(rig: Rig, labelled: dict[str, SampleBlock]) -> list[str]:
    """A tracker may go on recording while the next person sits down."""
    return [
        f"It looks as if {label} ends with someone other than it starts with. If so, both "
        "may be verified."
        for label, recording in labelled.items()
        if _changes_hands(rig, recording)
    ]


def _changes_hands(rig: Rig, recording: SampleBlock) -> bool:
    seen = np.flatnonzero(np.isfinite(recording.gaze_deg).any(axis=(1, 2)))
    count = min(len(seen) // 2, round(_END_S * recording.stream.rate_hz))
    if not count:
        return False
    start, end = recording[: seen[count]], recording[seen[-count] :]
    return _is_stranger(rig, end, rig.profile_of([start]))


def _is_stranger(rig: Rig, recording: SampleBlock, profile: Profile) -> bool:
    return bool(margins(rig.scorer, rig.scorer.observe(recording), [profile])[0][0] <= _STRANGER)
