"""The steps from an empty home to a locked screen: which are done, and how to do the rest."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from gazeward_agent.scoring.cohort import MIN_PEOPLE
from gazeward_agent.store import Store
from gazeward_bridge.eyelink import checked_route
from gazeward_cli.config import Config
from gazeward_cli.services import has_services, locking_command
from gazeward_cli.services.plan import locks_out
from gazeward_cli.ui.wording import explanation
from gazeward_protocol import GazewardError, IdentityEvent, Reason, Source
from gazeward_protocol.choice import Choice

LockState = Literal["none", "stopped", "failing", "paused", "running"]


class Task(msgspec.Struct, frozen=True):
    done: bool
    state: str  # a word or two
    text: str


def checklist(
    config: Config | str,
    source: Source | None,
    users: Sequence[str],
    event: IdentityEvent,
    lock: LockState,
    kept: Choice | None = None,
) -> dict[str, Task]:
    """`config` is the error's text if it cannot be read. `kept` is the choice made by `expect`."""
    tasks = {
        "tracker": _tracker(config, source),
        "enrol": _enrol(config, users),
        "agent": _agent(event),
    }
    return tasks | {"lock": _lock(config, users, lock, kept)}


def _tracker(config: Config | str, source: Source | None) -> Task:
    if isinstance(config, str):
        return Task(False, "not configured", config)
    if source is Source.LIVE:
        return Task(True, "receiving", "Live gaze is arriving.")
    if _has_route(config):
        remedy = "Calibrate the tracker, then run `gazeward bridge eyelink` and leave it running."
    elif config.bridge.screen.distance_mm:
        remedy = (
            "Run `gazeward bridge lsl`, or start the experiment that publishes gaze. For an "
            "EyeLink, choose a route with `gazeward init`."
        )
    else:
        remedy = "Run `gazeward init`, which asks for the screen's size, the tracker and the user."
    if source:
        return Task(False, "not live", f"This gaze is not live, so stop its bridge. {remedy}")
    return Task(False, "no gaze", f"No gaze is arriving. {remedy}")


def _enrol(config: Config | str, users: Sequence[str]) -> Task:
    owner = None if isinstance(config, str) else config.agent.choice.user
    if owner and owner not in users:
        remedy = f"[Enrol a person](#enrol) as {owner}, the name in the configuration."
        return Task(False, "not enrolled", remedy)
    if not users:
        return Task(False, "not enrolled", "[Enrol a person](#enrol). It takes about two minutes.")
    count = "One person is" if len(users) == 1 else f"{len(users)} people are"
    return Task(True, "enrolled", f"{count} enrolled: see [People](#people).")


def cohort_task(store: Store) -> Task:
    try:
        people = len(store.names()) + store.colleague_count()
    except (GazewardError, OSError):
        return Task(False, "damaged", "The colleagues cannot be read: see [Site](#site).")
    if people >= MIN_PEOPLE:
        gained = f"{people} people are known here. [Site](#site) says what that has gained."
        return Task(True, "known", gained)
    remedy = "Give a folder of old recordings, or record some colleagues, under [Site](#site)."
    return Task(False, "too few", f"{people} of {MIN_PEOPLE} people are known here. {remedy}")


def _agent(event: IdentityEvent) -> Task:
    if event.reason is Reason.NO_AGENT:
        remedy = "Run `gazeward agent` and leave it running. Its first start can take a minute."
        return Task(False, "not running", remedy)
    if not (event.user or event.anyone):
        return Task(False, "idle", "It is running. Choose the [person to verify](#status).")
    if event.reason in (Reason.NOT_ENROLLED, Reason.BAD_ENROLMENT):
        return Task(False, "idle", explanation(event.reason))
    whom = "anyone enrolled" if event.anyone else event.user
    return Task(True, "running", f"It is running, and expects {whom}: see [Status](#status).")


def _lock(config: Config | str, users: Sequence[str], lock: LockState, kept: Choice | None) -> Task:
    if lock == "running":
        return Task(True, "on", "`gazeward doctor --lock` proves it, by locking the screen once.")
    if lock == "paused":
        return Task(False, "paused", "It is paused for a while. `gazeward snooze 0` ends that.")
    if lock == "failing":
        remedy = "Its last try did not lock the screen. `gazeward doctor --lock` says why."
        return Task(False, "failing", remedy)
    if lock == "stopped":
        remedy = "It is installed, but not running. Run `systemctl --user start gazeward-lock`."
        return Task(False, "stopped", remedy)
    return Task(False, "off", _installing(config, users, kept))


def _installing(config: Config | str, users: Sequence[str], kept: Choice | None) -> str:
    """The command comes only once nothing known here would make it refuse."""
    if isinstance(config, str):
        return "First correct the configuration."
    choice = config.agent.choice
    if not (choice.user or choice.anyone):
        return "First say whose screen this is, with `gazeward init`."
    if not (users if choice.anyone else choice.user in users):
        return (
            f"First [enrol](#enrol) {choice.user or 'a person'}, or the screen would stay locked."
        )
    if config.agent.allow_replay:
        return "The lock needs live gaze, and replays are allowed here: turn allow_replay off."
    if choice.user and locks_out(choice.user, kept):
        return (
            f"The lock would be for {choice.user}, whom the agent no longer expects. First choose "
            f"{choice.user} as the [person to verify](#status), or change the user with "
            "`gazeward init`."
        )
    if not has_services():
        return f"Once verifying works, run `gazeward {locking_command()}` and leave it running."
    if _has_route(config):
        return (
            "Once verifying works, stop the bridge and the agent with Ctrl-C. Then run "
            "`gazeward service install --lock`, which starts all three at each login."
        )
    return (
        "Once verifying works, stop the agent and any bridge with Ctrl-C. Then run "
        "`gazeward service install --bridge lsl --lock`, or if an experiment publishes "
        "the gaze, `gazeward service install --bridge none --lock`."
    )


def _has_route(config: Config) -> bool:
    try:
        checked_route(config.bridge)
    except GazewardError:
        return False
    return True
