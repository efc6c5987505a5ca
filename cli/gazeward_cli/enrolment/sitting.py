"""Enrolling a person, for the terminal and the page alike."""

import textwrap
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from gazeward_agent.daemon.announcer import SILENCE_S
from gazeward_agent.enrolment.dots import ToDegrees
from gazeward_agent.enrolment.drafts import Request, Unsaved
from gazeward_agent.enrolment.guided import GUIDED, PASSIVE, GuidedRecording, Recorded, View
from gazeward_agent.enrolment.identity import Doubt
from gazeward_agent.enrolment.quality import fitness_in
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.verifier import Verifier
from gazeward_cli.config import Config
from gazeward_cli.doctor.site import CohortReport
from gazeward_cli.rig import bridge_advice
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.transport import clock

MAX_TEXT_CHARACTERS = 100_000
_PAGE_CHARACTERS = 560
_MIN_WORDS = 50
_POLL_S = 0.2
STOPPED = "Stopped, and nothing was saved."


def pages_from(path: Path | None) -> list[str]:
    """What to read: our own passages, or a text file cut into pages."""
    if path is None:
        own = Path(__file__).with_name("passages.txt").read_text("utf-8")
        return [" ".join(page.split()) for page in own.split("\n\n")]
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_CHARACTERS)
    except UnicodeError as error:
        raise GazewardError(f"{path} is not UTF-8 text: save it as plain text.") from error
    # Control characters would be commands to a terminal.
    words = ["".join(filter(str.isprintable, word)) for word in text.split()]
    if len(words) < _MIN_WORDS:
        raise GazewardError(f"{path} has under {_MIN_WORDS} words: give a longer text to read.")
    return textwrap.wrap(" ".join(words), _PAGE_CHARACTERS)


def record(
    scorer: Scorer,
    config: Config,
    colleagues: Verifier | None,
    show: Callable[[View], None],
    stop: threading.Event,
    *,
    passive: bool = False,
    to_deg: ToDegrees | None = None,
) -> Recorded:
    """Records from the live stream to the end, and calls `show` whenever the view changes.

    Somebody who enrols is then checked on fresh gaze. A colleague is checked against `colleagues`.
    """
    tasks, replays = PASSIVE if passive else GUIDED, config.agent.allow_replay
    sitting = GuidedRecording(
        scorer,
        tasks,
        check=not colleagues,
        colleagues=colleagues,
        allow_replay=replays,
        to_deg=to_deg,
    )
    shown, heard_s, waiting = None, -SILENCE_S, f"Waiting for samples. {bridge_advice(config)}"
    with SampleReceiver(config.endpoints.samples) as receiver:
        while sitting.recorded is None:
            if stop.is_set():
                raise GazewardError(STOPPED)
            view = sitting.view()
            # Once an experiment's samples have come, a silence is only a pause between trials.
            if clock.steady_s() - heard_s >= SILENCE_S and not (passive and view.usable_s):
                view = msgspec.structs.replace(view, advice=waiting)
            if view != shown:
                show(shown := view)
            if block := receiver.receive(_POLL_S):
                sitting.push(block)
                heard_s = clock.steady_s()
    return sitting.recorded


def enrolment_of(
    recogniser: CoreRecogniser, request: Request, recorded: Recorded, *, one_sitting: bool = True
) -> Unsaved:
    draft = recogniser.draft(request, recorded.parts, one_sitting=one_sitting)

    def save() -> list[str]:
        return [*draft.save(), *recorded.notes, *outlook(recogniser, request.name)]

    return Unsaved([*(Doubt("yes", each) for each in recorded.doubts), *draft.doubts], save)


def outlook(recogniser: CoreRecogniser, name: str) -> list[str]:
    """What may hold back somebody who has just enrolled: too little gaze, or the cohort."""
    try:
        fitness = fitness_in(recogniser.store, recogniser.scorer, name)
        troubles = list(CohortReport(recogniser, [name]).troubles())
    except (GazewardError, OSError) as error:  # the enrolment is saved all the same
        return [f"It could not be compared with the others who are known here. {error}"]
    thin = fitness.shortage or fitness.narrowness
    return [str(each) for each in (thin, *troubles) if each]
