"""Calibrating the site on colleagues, given as files or gathered one by one."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazeward_agent.enrolment.quality import assess, matches
from gazeward_agent.enrolment.site import check_site
from gazeward_agent.scoring.identification import margins
from gazeward_bridge.files import recordings_in
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.enrolment.consent import require_discarding
from gazeward_cli.enrolment.drafts import read_openings
from gazeward_cli.enrolment.sitting import Recorded
from gazeward_cli.rig import Rig
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock, concatenate

log = logging.getLogger(__name__)

MAX_COLLEAGUE_S = 120.0
_HINT = "Enrolled people count already; to keep this gaze all the same, pass --allow-enrolled."


def from_files(
    rig: Rig, paths: list[Path], settings: BridgeSettings, *, allow_enrolled: bool, yes: bool
) -> str:
    colleagues = read_openings(recordings_in(paths, settings), settings, MAX_COLLEAGUE_S)
    for label, name in [] if allow_enrolled else list(_enrolled_among(rig, colleagues)):
        log.warning("Leaving out %s: it matches %s, who is enrolled. %s", label, name, _HINT)
        del colleagues[label]
    for label, recording in colleagues.items():
        if (found := assess(rig.scorer, [recording])).problem:
            raise GazewardError(f"{label}: {found.problem} {found.advice}")
    recordings = check_site(rig.scorer, list(colleagues.values()))
    for label in (label for label, each in colleagues.items() if each not in recordings):
        log.warning("Leaving out %s: it looks like the same person as an earlier file.", label)
    if discard := rig.store.would_discard(recordings):
        require_discarding(yes=yes)
    rig.store.calibrate(recordings, discard=discard)
    return _calibrated(len(recordings))


def colleague_in(rig: Rig, recorded: Recorded, *, allow_enrolled: bool = False) -> SampleBlock:
    """A sitting as one recording, if it is of somebody new."""
    recording = concatenate(recorded.parts.values())
    for _, name in [] if allow_enrolled else _enrolled_among(rig, {"": recording}):
        raise GazewardError(f"This gaze matches {name}, who is enrolled. {_HINT}")
    for other in (*rig.store.site(), *rig.store.gathered()):
        if matches(rig.scorer, rig.profile_of([other]), recording):
            raise GazewardError("This colleague seems to have sat already: ask another.")
    return recording


def adding_discards(rig: Rig, recording: SampleBlock) -> bool:
    """Whether `add_colleague` would erase gaze that is kept nowhere else."""
    recordings = [*rig.store.site(), *rig.store.gathered(), recording]
    if not rig.store.would_discard(recordings):
        return False
    try:
        check_site(rig.scorer, recordings)
    except GazewardError:
        return False  # too few to calibrate on
    return True


def add_colleague(rig: Rig, recording: SampleBlock, *, discard: bool = False) -> str:
    """Keep the recording, and calibrate as soon as there are enough."""
    rig.store.gather(recording)
    recordings = [*rig.store.site(), *rig.store.gathered()]
    try:
        recordings = check_site(rig.scorer, recordings)
    except GazewardError as error:
        return f"Kept colleague {len(recordings)}, who counts from now on. {error}"
    rig.store.calibrate(recordings, gathered=True, discard=discard)
    return _calibrated(len(recordings))


def _enrolled_among(rig: Rig, labelled: dict[str, SampleBlock]) -> Iterator[tuple[str, str]]:
    """They are known at the site already, and a second recording of them adds nobody."""
    profiles = rig.profiles_of_all()
    for label, recording in labelled.items():
        above = margins(rig.scorer, rig.scorer.extract(recording), list(profiles.values()))[1]
        # As in identifying, the threshold rises with the number of chances of a false match.
        if profiles and (above >= math.log(len(profiles))).any():
            yield label, list(profiles)[int(np.nanargmax(above))]


def _calibrated(count: int) -> str:
    return f"Calibrated on {count} colleagues. `gazeward calibrate --undo` takes it back."
