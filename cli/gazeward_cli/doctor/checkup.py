"""Runs every check. One that breaks is a finding, and does not stop the rest."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime

from gazeward_agent.daemon.choices import Choices
from gazeward_agent.daemon.tries import stored_tries
from gazeward_agent.enrolment.people import names_for_anyone
from gazeward_agent.enrolment.quality import Fitness, fitness_in
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.recordings.tasks import saccade_types
from gazeward_agent.store import Store
from gazeward_cli.config import Config, given_config_file, load_config
from gazeward_cli.console import headline
from gazeward_cli.doctor import Diagnosis, fail, ok, skip, stream, warn
from gazeward_cli.doctor.site import CohortReport
from gazeward_cli.doctor.system import lock_findings, permissions, service_findings
from gazeward_cli.enrolment.users import ageing
from gazeward_cli.rig import bridge_advice, recogniser_of
from gazeward_cli.watching.mqtt import prepared_client
from gazeward_protocol import GazewardError, Reason, Subscriber
from gazeward_protocol.events import ANYONE, MAX_LAG_S, NOBODY, Choice
from gazeward_protocol.home import Home
from gazeward_protocol.reasons import LAG_REMEDY, explain
from gazeward_protocol.samples import SampleBlock, StreamInfo

# These reasons pass by themselves, or are for the tracker's check to report.
_PASSING = {
    Reason.MATCH,
    Reason.GATHERING,
    Reason.AFTER_GAP,
    Reason.GAZE_CHANGED,
    Reason.NO_MOVEMENT,
    Reason.NO_SAMPLES,
    Reason.NO_EYE,
}
_DOUBTFUL = {
    Reason.UNFAMILIAR_SETUP,
    Reason.MANY_TRIES,
    Reason.AMBIGUOUS,
    Reason.MISMATCH,
    Reason.NO_USER,
    Reason.UNKNOWN,
}
_TASK_S, _TASK_SACCADES = 30.0, 15  # how long --task watches, and the least that it must see


def examine(
    user: str | None, listen_s: float, *, prove_lock: bool, watch_task: bool
) -> Iterator[tuple[str, Diagnosis]]:
    """What each check finds, with the name of the check."""
    home, given = Home.locate(), given_config_file()
    try:
        config, file = load_config(given), given or home.config_file
    except (GazewardError, OSError) as error:
        yield "configuration", fail(str(error), "Put that right first: all else depends on it.")
        return
    yield "configuration", ok(str(file) if file.exists() else f"Defaults, as there is no {file}.")
    own = _Checkup(home, config, user and unicodedata.normalize("NFC", user), listen_s)
    checks: dict[str, Callable[[], Iterable[Diagnosis]]] = {
        "permissions": lambda: permissions(home, config),
        "model": own.model,
        "choice": own.kept_choice,
        "agent": own.agent,
        "enrolment": own.enrolment,
        "saccades": own.saccades,
        "calibration": lambda: CohortReport(own.recogniser).findings() if own.recogniser else (),
        "threshold": own.threshold,
        "tries": own.tries,
        "tracker": own.tracker,
        "geometry": lambda: [stream.geometry(config.bridge.screen, own.gaze)],
        "rate": lambda: own.compare(stream.rate),
        "filter": lambda: own.compare(stream.filter_level),
        "eye": lambda: own.compare(stream.eye),
        "task": own.task if watch_task else tuple,
        "mqtt": own.mqtt,
        "services": service_findings,
        "lock": lambda: lock_findings(home, prove=prove_lock),
    }
    for name, check in checks.items():
        try:
            yield from ((name, each) for each in check())
        except (GazewardError, OSError) as error:
            yield name, _failure(error)


class _Checkup:
    """The checks that build on what earlier ones have found."""

    def __init__(self, home: Home, config: Config, user: str | None, listen_s: float) -> None:
        self._home, self._config, self._user, self._listen_s = home, config, user, listen_s
        self._choice = config.agent.choice  # until the stored choice or the agent says otherwise
        self._sound: list[str] = []  # the enrolments that were checked, and opened
        self._streams: list[StreamInfo] = []  # of those that the live gaze is compared with
        self._fitness: list[Fitness] = []
        self.recogniser: CoreRecogniser | None = None  # if the model loads
        self.gaze: SampleBlock | None = None

    def model(self) -> Iterator[Diagnosis]:
        self.recogniser = recogniser_of(self._config)
        yield ok(f"{self._config.core.model or 'The shipped model'} loads.")

    def kept_choice(self) -> Iterator[Diagnosis]:
        if (kept := Choices(self._home, self._config.agent).standing()) is not None:
            configured, self._choice = self._choice, kept
            detail = f"`gazeward expect` chose {kept}, which outlasts a restart."
            if configured not in (NOBODY, kept):
                detail += f" It comes before the configuration's {configured}."
            yield ok(detail)

    def agent(self) -> Iterator[Diagnosis]:
        with Subscriber(self._config.endpoints.events) as identity:
            event = identity.current()
        meaning, remedy = explain(event.reason)
        detail = f"{headline(event)}: {meaning}"
        if event.reason is Reason.NOT_LIVE:  # whose usual remedy, --allow-replay, mends no set-up
            remedy = f"Stop its bridge. {bridge_advice(self._config)}"
        if event.lag_s is not None and event.lag_s > MAX_LAG_S:
            yield fail(f"Its gaze arrives {event.lag_s:.1f} s late.", LAG_REMEDY)
        elif event.reason in _PASSING:
            yield ok(f"Running; {detail}")
        else:
            yield (warn if event.reason in _DOUBTFUL else fail)(detail, remedy)
        if event.anyone:
            self._choice = ANYONE
            yield ok("It expects anyone enrolled.")
        elif event.user:
            self._choice = Choice(event.user)
            if self._user not in (None, event.user):
                yield fail(f"It expects {event.user}, not {self._user}.", "See `gazeward expect`.")
        if self._config.agent.allow_replay or event.allow_replay:
            remedy = "Except for tests, start it without --allow-replay or allow_replay in [agent]."
            yield warn("Replays are allowed, so a recording can get somebody verified.", remedy)

    def enrolment(self) -> Iterator[Diagnosis]:
        store, user = Store(self._home), self._user or self._choice.user
        everyones = names_for_anyone(store) if self._choice.anyone else store.names()
        if not (names := [user] if user else everyones):
            yield fail("Nobody is enrolled.", "Run `gazeward enroll NAME`.")
        for name in names:
            try:
                recordings = store.load(name).recordings
                aged = ageing(store.describe(name), datetime.now(UTC))
            except (GazewardError, OSError) as error:  # one bad file hides no other
                yield _failure(error)
                continue
            self._sound.append(name)
            if len(names) == 1 or self._choice.anyone:
                self._streams += [each.stream for each in recordings]
            yield ok(f"{name}: {sum(len(e) / e.stream.rate_hz for e in recordings):.0f} s of gaze.")
            if aged:
                yield warn(*aged)

    def saccades(self) -> Iterator[Diagnosis]:
        if own := self.recogniser:
            self._fitness = [fitness_in(own.store, own.scorer, name) for name in self._sound]
        for each in self._fitness:
            if flaw := each.shortage:
                yield warn(f"{each.name}: {flaw.problem}", flaw.advice)
            elif flaw := each.narrowness:
                yield ok(f"{each.name}: {flaw.problem} See also `gazeward doctor --task`.")

    def task(self) -> Iterator[Diagnosis]:
        gaze = stream.listen(self._config.endpoints.samples, self._listen_s + _TASK_S, _TASK_S)
        task = saccade_types(
            [self.recogniser.scorer.extract(gaze)] if gaze and self.recogniser else []
        )
        if sum(task) < _TASK_SACCADES or not self._fitness:
            detail = f"Needs an enrolment and {_TASK_SACCADES} saccades, and {sum(task)} came."
            yield skip(detail, "Run it again while somebody does the usual work.")
            return
        for each in self._fitness:
            if flaw := each.gap_for(task):
                yield warn(f"{each.name}: {flaw.problem}", flaw.advice)
            else:
                yield ok(f"{each.name}: the enrolment has this task's types of saccade.")

    def threshold(self) -> Iterator[Diagnosis]:
        if (count := len(Store(self._home).names())) > 1:
            yield ok(
                f"Under --anyone, each of the {count} enrolled is a chance of a false match, so "
                f"the score needed is higher by {math.log(count):.1f}: {count} times the odds."
            )

    def tries(self) -> Iterator[Diagnosis]:
        remedy = "With the agent running, clear the count with `gazeward expect --forgive`."
        try:
            if rise := round(stored_tries(self._home.tries, self._choice.user).penalty, 1):
                odds = f"which is {math.exp(rise):.1f} times the odds"
                yield warn(f"Earlier tries raise the score needed by {rise}, {odds}.", remedy)
        except GazewardError as error:
            yield warn(f"{error}. An agent that starts now assumes the most tries.", remedy)

    def tracker(self) -> Iterator[Diagnosis]:
        self.gaze = stream.listen(self._config.endpoints.samples, self._listen_s)
        yield stream.tracker(self.gaze, self._config)

    def compare(self, check: Callable[..., Diagnosis]) -> Iterator[Diagnosis]:
        yield check(self.gaze, self._streams) if self.gaze else skip("Needs samples.")

    def mqtt(self) -> Iterator[Diagnosis]:
        if (settings := self._config.mqtt).host:
            prepared_client(settings)
            clear = warn("Names travel in the clear, and can be forged.", "Remove tls = false.")
            yield ok("Its settings load; `watch --mqtt` tries them.") if settings.tls else clear


def _failure(error: GazewardError | OSError) -> Diagnosis:
    """The message of a GazewardError holds its own remedy."""
    remedy = "Try again. If it lasts, check that path's owner and its disk."
    return fail(str(error), remedy if isinstance(error, OSError) else "")
