"""Changing the colleagues, and saying what came of it, for `calibrate`, `init` and the page."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click

from gazeward_agent.enrolment.colleagues import (
    MAX_COLLEAGUE_S,
    MAX_COLLEAGUES,
    Colleague,
    SiteDraft,
)
from gazeward_agent.enrolment.drafts import Unsaved
from gazeward_agent.enrolment.guided import Recorded
from gazeward_agent.enrolment.identity import Doubt
from gazeward_agent.recogniser import CoreRecogniser, opening
from gazeward_agent.store import checked_name
from gazeward_agent.verifier import Verifier
from gazeward_bridge.files import recordings_in
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.console import printable
from gazeward_cli.doctor.site import CohortReport, colleagues, listed
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import concatenate

_FAULTS_SHOWN = 5
_DISCARDING = "This erases the earlier calibration, which is kept as a way back."
_WITHOUT = "calibrate on the folder again, with --without and a part of those files' paths."


class CohortEdit:
    """Changes to the colleagues, which `unsaved` then offers for saving."""

    def __init__(self, recogniser: CoreRecogniser) -> None:
        self._recogniser, self._before = recogniser, CohortReport(recogniser)
        self.draft = SiteDraft(recogniser.store, recogniser.scorer, recogniser.profiles())
        self._said: list[str] = []
        self._doubts: list[str] = []

    def read(
        self, paths: Sequence[Path], settings: BridgeSettings, without: Sequence[str] = ()
    ) -> None:
        """Reads files in place of earlier ones. A poor file is left out, unless it was named."""
        files, faults = recordings_in(paths, settings), []
        for text in without:
            kept = [file for file in files if text not in str(file)]
            if len(kept) in (0, len(files)):
                raise GazewardError(f"{text!r} is in {'none' if kept else 'all'} of the paths.")
            self._said.append(f"Left out {len(files) - len(kept)} with {text!r} in the path.")
            files = kept
        self.draft.drop_files()
        with click.progressbar(files, label="Reading", show_pos=True, file=sys.stderr) as reading:
            for file in reading:
                try:
                    gaze = opening(self._recogniser.blocks(file), MAX_COLLEAGUE_S)
                    self.draft.add_file(str(file), gaze)
                except (GazewardError, OSError) as error:
                    faults.append(str(error) if str(file) in str(error) else f"{file}: {error}")
                    if file in paths:
                        raise GazewardError(printable(faults[-1])) from error
        if len(faults) == len(files):
            raise GazewardError(printable(f"No recording can be used. For example, {faults[0]}"))
        people = sum(bool(each.files) for each in self.draft.colleagues)
        used = len(files) - len(faults) - self.draft.crowded_out
        count = "1 recording is" if used == 1 else f"{used} recordings are"
        self._said.append(f"By their gaze, {count} of {colleagues(people)}. One of each is kept.")
        if faults:
            self._said.append(f"Left out {len(faults)} that cannot be used, such as:")
            self._said += [f"  {each}" for each in faults[:_FAULTS_SHOWN]]
        if self.draft.crowded_out:
            self._said.append(
                f"Left out {self.draft.crowded_out} more, since {MAX_COLLEAGUES} colleagues are "
                "the most. Those who are most like somebody enrolled are kept."
            )
        for name in sorted(self._before.demands.keys() & self._recogniser.store.among_colleagues()):
            self._tell_dropped(name, self.draft.drop_as_said_before(name))

    def record(self, sit: Callable[[Verifier], Recorded]) -> None:
        """Adds a colleague whom `sit` records from the live stream."""
        self.draft.require_room()
        recorded = sit(self.draft.verifier())
        self.draft.add_live(concatenate(recorded.parts.values()))
        self._said += ["Kept this colleague's gaze.", *recorded.notes]
        self._doubts += recorded.doubts

    def settle(self, name: str, *, must_match: bool = True) -> None:
        """Takes out the colleagues who score like this person, and remembers that."""
        same = self.draft.drop_as_same(name := checked_name(name))
        if must_match and not same:
            raise GazewardError(f"No colleague scores like {name}. For files of theirs, {_WITHOUT}")
        self._tell_dropped(name, same)
        self._said.append(f"In later folders too, files that clearly match {name} are left out.")

    def _tell_dropped(self, name: str, same: Sequence[Colleague]) -> None:
        if same:
            files = listed([file for each in same for file in each.files])
            taken = f"Took {colleagues(len(same))} out of the cohort as being {name}, as you said"
            self._said.append(f"{taken}: {files}." if files else f"{taken}.")

    def unsaved(self) -> Unsaved:
        discard = self.draft.discards()
        doubts = [Doubt("yes", each) for each in self._doubts + [_DISCARDING] * discard]
        return Unsaved(doubts, partial(self._save, discard=discard))

    def _save(self, *, discard: bool) -> list[str]:
        self.draft.save(discard=discard)
        report = CohortReport(self._recogniser)
        said = [*self._said, *report.findings(self._before)]
        # No path is stored, so the files of a look-alike can be named only now.
        for name in (name for name, each in report.demands.items() if each.alike_colleagues):
            if files := [file for each in self.draft.look_alikes(name) for file in each.files]:
                some = f" If only some are from {name}, {_WITHOUT}" * (len(files) > 1)
                said.append(f"The files like {name}: {listed(files)}.{some}")
        return list(map(printable, said))
