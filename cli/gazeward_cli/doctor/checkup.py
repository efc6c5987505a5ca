"""Runs every check. One that breaks is a finding, and does not stop the rest."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from gazeward_agent.daemon.choices import Choices
from gazeward_agent.daemon.ledger import stored_tries
from gazeward_agent.enrolment.ageing import aged
from gazeward_agent.enrolment.fitness import Fitness, fitness_in
from gazeward_agent.enrolment.roster import names_for_anyone
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store import Store
from gazeward_cli.config import Config, load_config
from gazeward_cli.doctor import stream
from gazeward_cli.doctor.finding import Finding
from gazeward_cli.doctor.lock import lock_findings
from gazeward_cli.doctor.permissions import permissions
from gazeward_cli.doctor.services import service_findings
from gazeward_cli.doctor.site import Survey, anyone_findings
from gazeward_cli.doctor.thinness import TASK_S, task_findings, thinness_findings
from gazeward_cli.event_text import headline
from gazeward_cli.rig import recogniser_of
from gazeward_cli.watching.mqtt import prepared_client
from gazeward_protocol import GazewardError, IdentityEvent, Reason, Subscriber
from gazeward_protocol.choice import ANYONE, NOBODY, Choice
from gazeward_protocol.events import MAX_LAG_S
from gazeward_protocol.home import Home
from gazeward_protocol.reasons import LAG_REMEDY, explain
from gazeward_protocol.samples import StreamInfo

# What passes by itself, or is the tracker's check to report.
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
_REPLAYABLE = "Replays are allowed, so a recording can get somebody verified."


def examine(
    config_file: Path | None,
    user: str | None,
    listen_s: float,
    *,
    prove_lock: bool = False,
    watch_task: bool = False,
) -> Iterator[Finding]:
    home = Home.locate()
    file = config_file or home.config_file
    try:
        config = load_config(config_file)
    except (GazewardError, OSError) as error:
        remedy = "Put that right first: every other check depends on it."
        yield Finding("configuration", "fail", str(error), remedy)
        return
    found = str(file) if file.exists() else f"Defaults, since there is no {file}."
    yield Finding("configuration", "ok", found)
    user = user and unicodedata.normalize("NFC", user)  # as the agent spells it
    yield from _Checkup(home, config, user, listen_s).findings(prove_lock, watch_task)


class _Checkup:
    def __init__(self, home: Home, config: Config, user: str | None, listen_s: float) -> None:
        self._home, self._config, self._user, self._listen_s = home, config, user, listen_s
        self._enrolled: list[StreamInfo] = []
        self._sound: list[str] = []  # the names of the enrolments that were checked and opened
        self._scorer: Scorer | None = None  # if the model loads
        self._choice = config.agent.choice  # until the stored choice or the agent says otherwise

    def findings(self, prove_lock: bool, watch_task: bool) -> Iterator[Finding]:
        checks: dict[str, Callable[[], Iterable[Finding]]] = {
            "permissions": lambda: permissions(self._home, self._config),
            "model": self._model,
            "choice": self._kept_choice,
            "agent": self._agent,
            "enrolment": self._enrolment,
            "saccades": lambda: thinness_findings(self._fitness()),
            "calibration": self._calibration,
            "tries": self._tries,
            "tracker": self._stream,
            "task": self._task if watch_task else tuple,
            "mqtt": self._mqtt,
            "services": service_findings,
            "lock": lambda: lock_findings(self._home, prove=prove_lock),
        }
        for name, check in checks.items():
            try:
                yield from check()
            except (GazewardError, OSError) as error:
                yield _failure(name, error)

    def _model(self) -> Iterator[Finding]:
        core = self._config.core
        self._scorer = Scorer(load_model(core.model), core)
        matcher = self._scorer.matcher.name
        yield Finding("model", "ok", f"{core.model or 'The shipped model'} loads ({matcher}).")

    def _kept_choice(self) -> Iterator[Finding]:
        configured = self._choice
        kept = Choices(self._home, self._config.agent).standing()
        if kept is None:
            return
        self._choice = kept
        detail = f"`gazeward expect` chose {kept}, which outlasts a restart."
        if configured not in (NOBODY, kept):
            detail += f" It comes before the configuration's {configured}."
        yield Finding("choice", "ok", detail)

    def _agent(self) -> Iterator[Finding]:
        with Subscriber(self._config.endpoints.events) as identity:
            event = identity.current()
        yield _standing(event)
        if event.anyone:
            self._choice = ANYONE
            yield Finding("agent", "ok", "It expects anyone enrolled.")
        elif event.user:
            self._choice = Choice(event.user)
        if self._user and not event.anyone and event.user not in (None, self._user):
            detail = f"It expects {event.user}, not {self._user}."
            yield Finding("agent", "fail", detail, explain(Reason.NO_USER).remedy)
        if self._config.agent.allow_replay:
            yield Finding("agent", "warn", _REPLAYABLE, "Remove allow_replay from [agent].")
        elif event.allow_replay:
            remedy = "Except for tests, restart it without --allow-replay or allow_replay."
            yield Finding("agent", "warn", _REPLAYABLE, remedy)

    def _enrolment(self) -> Iterator[Finding]:
        store = Store(self._home)
        user = self._user or self._choice.user
        everyones = names_for_anyone(store) if self._choice.anyone else store.names()
        names = [user] if user else everyones
        if not names:
            yield Finding("enrolment", "fail", "Nobody is enrolled.", "Run `gazeward enroll NAME`.")
        for name in names:
            try:
                recordings = store.load(name).recordings
                ageing = aged(store.describe(name), datetime.now(UTC))
            except (GazewardError, OSError) as error:  # one bad file hides no other
                yield _failure("enrolment", error)
                continue
            self._sound.append(name)
            if len(names) == 1 or self._choice.anyone:
                self._enrolled += [each.stream for each in recordings]
            gaze_s = sum(len(each) / each.stream.rate_hz for each in recordings)
            yield Finding("enrolment", "ok", f"{name}: {gaze_s:.0f} s of gaze.")
            if ageing:
                yield Finding("enrolment", "warn", *ageing)

    def _fitness(self) -> dict[str, Fitness]:
        store, scorer = Store(self._home), self._scorer
        return {name: fitness_in(store, scorer, name) for name in self._sound} if scorer else {}

    def _task(self) -> Iterator[Finding]:
        if self._scorer:
            gaze = stream.listen(self._config.endpoints.samples, self._listen_s + TASK_S, TASK_S)
            yield from task_findings(self._scorer, gaze, self._fitness())

    def _calibration(self) -> Iterator[Finding]:
        survey = Survey.of(recogniser_of(self._config))
        yield from survey.findings()
        yield from anyone_findings(survey.enrolled)

    def _tries(self) -> Iterator[Finding]:
        remedy = "With the agent running, clear the count with `gazeward expect --forgive`."
        try:
            penalty = stored_tries(self._home.tries, self._choice.user).penalty
        except GazewardError as error:
            detail = f"{error}. An agent that starts now assumes the most tries."
            yield Finding("tries", "warn", detail, remedy)
            return
        if round(penalty, 1):
            detail = f"Earlier tries raise the threshold by {penalty:.1f}, so verifying is slower."
            yield Finding("tries", "warn", detail, remedy)

    def _stream(self) -> Iterator[Finding]:
        gaze = stream.listen(self._config.endpoints.samples, self._listen_s)
        yield stream.tracker(gaze)
        yield stream.geometry(self._config.bridge.screen, gaze)
        checks = {"rate": stream.rate, "filter": stream.filter_level, "eye": stream.eye}
        for name, check in checks.items():
            yield check(gaze, self._enrolled) if gaze else Finding(name, "skip", "Needs samples.")

    def _mqtt(self) -> Iterator[Finding]:
        settings = self._config.mqtt
        if not settings.host:
            return
        prepared_client(settings)
        if settings.tls:
            yield Finding("mqtt", "ok", "Its settings load; `watch --mqtt` tries the broker.")
        else:
            detail = "Names and states travel in the clear, and can be forged."
            yield Finding("mqtt", "warn", detail, "Remove tls = false from [mqtt].")


def _failure(check: str, error: GazewardError | OSError) -> Finding:
    if isinstance(error, GazewardError):  # whose message holds the remedy
        return Finding(check, "fail", str(error))
    remedy = "Try again. If it lasts, check that path's owner and its disk."
    return Finding(check, "fail", str(error), remedy)


def _standing(event: IdentityEvent) -> Finding:
    if event.lag_s is not None and event.lag_s > MAX_LAG_S:
        return Finding("agent", "fail", f"Its gaze arrives {event.lag_s:.1f} s late.", LAG_REMEDY)
    meaning, remedy = stream.NOT_LIVE if event.reason is Reason.NOT_LIVE else explain(event.reason)
    detail = f"{headline(event)}: {meaning}"
    if event.reason in _PASSING:
        return Finding("agent", "ok", f"Running; {detail}")
    return Finding("agent", "warn" if event.reason in _DOUBTFUL else "fail", detail, remedy)
