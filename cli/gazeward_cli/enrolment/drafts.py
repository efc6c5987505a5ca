"""From recordings to a saved enrolment: every check comes before anything is written."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gazeward_agent.core.enrolling import Assessment, assess, matches
from gazeward_agent.store import Enrolment, Store, checked_name
from gazeward_agent.store.archive import MAX_RECORDINGS
from gazeward_bridge.files import read_blocks
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.enrolment import screening
from gazeward_cli.rig import Rig
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Reason
from gazeward_protocol.reasons import explain
from gazeward_protocol.samples import SampleBlock, concatenate

log = logging.getLogger(__name__)

Mode = Literal["new", "add", "replace"]

# More adds little to a template, and all of it would be kept as biometric data.
MAX_FILE_S = 600.0


@dataclass(frozen=True)
class Request:
    name: str
    replace: bool
    onto: Enrolment | None  # what is being added to

    @classmethod
    def checked(cls, store: Store, name: str, mode: Mode) -> "Request":
        """Refuse now whatever would be refused after the person has sat through it all."""
        name = checked_name(name)
        existing = store.load(name) if mode == "add" or name in store else None
        if existing and mode == "new":
            raise GazewardError(f"{name} is already enrolled: use --add or --replace.")
        replace = mode == "replace" and existing is not None
        return cls(name, replace, existing if mode == "add" else None)


@dataclass(frozen=True)
class Draft:
    """Gaze that is good enough. Each doubt needs a person's yes before it is saved."""

    request: Request
    recordings: Sequence[SampleBlock]
    assessment: Assessment
    doubts: list[str]

    @classmethod
    def of(
        cls, rig: Rig, request: Request, labelled: dict[str, SampleBlock], *, one_sitting: bool
    ) -> "Draft":
        labelled = screening.worth_keeping(rig, labelled)
        screening.refuse_copies(labelled, request.onto.recordings if request.onto else [])
        recordings = list(labelled.values())
        assessment = accepted(rig, recordings)
        doubts = screening.strangers(rig, labelled) if one_sitting or not request.onto else []
        doubts += screening.takeovers(rig, labelled)
        if request.onto:
            profile = rig.profile_of(request.onto.recordings)
            # By themselves, a sitting's dots would often be too little to match.
            added = {"This gaze": concatenate(recordings)} if one_sitting else labelled
            doubts += [
                f"{label} does not match {request.name}. If it is someone else's, they will be "
                f"verified as {request.name}."
                for label, recording in added.items()
                if not matches(rig.scorer, profile, recording)
            ]
        return cls(request, recordings, assessment, doubts)

    def save(self, store: Store) -> list[str]:
        """Returns what to tell the user."""
        name, usable = self.request.name, f"{self.assessment.usable_s:.0f} s of usable gaze"
        if self.request.onto:
            store.add(name, self.recordings, onto=self.request.onto)
        else:
            store.create(name, self.recordings, replace=self.request.replace)
        said = [
            f"Added {usable} to {name}." if self.request.onto else f"Enrolled {name} on {usable}."
        ]
        if not self.assessment.familiar_setup:
            said.append(
                "This set-up is unfamiliar to the model, so verifying is slower and may fail. "
                + explain(Reason.UNFAMILIAR_SETUP).remedy
            )
        return said


def accepted(rig: Rig, recordings: Sequence[SampleBlock]) -> Assessment:
    assessment = assess(rig.scorer, recordings)
    if assessment.problem:
        raise GazewardError(f"{assessment.problem} {assessment.advice or ''}".strip())
    return assessment


def read_openings(
    paths: Sequence[Path], settings: BridgeSettings, limit_s: float = MAX_FILE_S
) -> dict[str, SampleBlock]:
    """The first `limit_s` of each file's samples, under the file's name."""
    if len(paths) > MAX_RECORDINGS:
        raise GazewardError(f"That is {len(paths)} recordings: give at most {MAX_RECORDINGS}.")
    return {str(path): _opening(path, settings, limit_s) for path in paths}


def _opening(path: Path, settings: BridgeSettings, limit_s: float) -> SampleBlock:
    blocks, samples = [], 0
    for block in read_blocks(path, settings):
        blocks.append(block)
        samples += len(block)
        if samples > (limit := round(limit_s * block.stream.rate_hz)):
            log.info("Using the first %.0f minutes of %s.", limit_s / 60, path)
            return concatenate(blocks)[:limit]
    return concatenate(blocks)
