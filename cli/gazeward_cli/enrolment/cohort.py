"""Changing the colleagues, and saying what came of it, for `calibrate`, `init` and the page."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TypeAlias

import click

from gazeward_agent.enrolment.colleagues import MAX_COLLEAGUE_S, MAX_COLLEAGUES, SiteDraft
from gazeward_agent.recogniser import Recogniser, opening
from gazeward_agent.store import checked_name
from gazeward_bridge.files import recordings_in
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.doctor.site import Survey, colleagues, listed
from gazeward_cli.printable import printable
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock

Progress: TypeAlias = Callable[[list[Path]], AbstractContextManager[Iterable[Path]]]

_FAULTS_SHOWN = 5
_WITHOUT = "calibrate on the folder again, with --without and a part of those files' paths."


class Change:
    """Some steps on a draft of the colleagues, and then `save`."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser, self._before = recogniser, Survey.of(recogniser)
        self.draft = SiteDraft(recogniser)
        self._said: list[str] = []

    def read(
        self,
        paths: Sequence[Path],
        settings: BridgeSettings,
        without: Sequence[str] = (),
        progress: Progress = nullcontext,
    ) -> None:
        """In place of any earlier files. One that is poor is left out, unless it was named."""
        files, faults = recordings_in(paths, settings), []
        for text in without:
            kept = [file for file in files if text not in str(file)]
            if len(kept) in (0, len(files)):
                raise GazewardError(f"{text!r} is in {'none' if kept else 'all'} of the paths.")
            self._said.append(f"Left out {len(files) - len(kept)} with {text!r} in the path.")
            files = kept
        self.draft.drop_files()
        with progress(files) as reading:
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
        self._said.append(
            f"Going by their gaze, {_files(used)} of {colleagues(people)}. One of each is kept."
        )
        if faults:
            self._said.append(f"Left out {len(faults)} that cannot be used, such as:")
            self._said += [f"  {each}" for each in faults[:_FAULTS_SHOWN]]
        if self.draft.crowded_out:
            self._said.append(
                f"Left out {self.draft.crowded_out} more, since {MAX_COLLEAGUES} colleagues are "
                "the most. Those who are most like somebody enrolled are kept."
            )

    def record(self, gaze: SampleBlock) -> None:
        self.draft.add_live(gaze)
        self._said.append("Kept this colleague's gaze.")

    def settle(self, name: str, *, must_match: bool = True) -> None:
        """The colleagues who score like this person are this person."""
        same = self.draft.drop_as_same(name := checked_name(name))
        nobody = f"No colleague scores like {name}. If some files are theirs anyway, {_WITHOUT}"
        if must_match and not same:
            raise GazewardError(nobody)
        files = [file for each in same for file in each.files]
        taken = f"Took {colleagues(len(same))} out of the cohort as being {name}"
        self._said.append(f"{taken}{f': {listed(files)}' * bool(files)}." if same else nobody)

    def save(self, *, discard: bool) -> list[str]:
        """Returns what to tell the user."""
        self.draft.save(discard=discard)
        survey = Survey.of(self._recogniser)
        found = [each.text for each in survey.findings(self._before)]
        return list(map(printable, [*self._said, *found, *self._on_files(survey)]))

    def _on_files(self, survey: Survey) -> Iterator[str]:
        """Only now can the files be named, since no path is stored."""
        for name in (name for name, each in survey.demands.items() if each.alike_colleagues):
            files = [file for each in self.draft.look_alikes(name) for file in each.files]
            if files:
                some = f" If only some are from {name}, {_WITHOUT}" * (len(files) > 1)
                yield f"The files like {name}: {listed(files)}.{some}"


def on_terminal(files: list[Path]) -> AbstractContextManager[Iterable[Path]]:
    return click.progressbar(files, label="Reading the recordings", show_pos=True, file=sys.stderr)


def _files(count: int) -> str:
    return "1 recording is" if count == 1 else f"{count} recordings are"
