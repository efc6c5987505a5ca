"""The steps from an empty home to a locked screen: which are done, and how to do the rest."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from gazeward_agent.scoring.cohort import MIN_PEOPLE
from gazeward_agent.store import Store
from gazeward_bridge.eyelink import checked_route
from gazeward_cli.config import Config
from gazeward_cli.ui.wording import explanation
from gazeward_protocol import GazewardError, IdentityEvent, Reason, Source

LockState = Literal["none", "stopped", "paused", "running"]

_LOCK_AFTER = "--lock-after 30"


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
) -> dict[str, Task]:
    """`config` is the error's text if the configuration cannot be read."""
    tasks = {
        "tracker": _tracker(config, source),
        "enrol": _enrol(config, users),
        "agent": _agent(event),
    }
    return tasks | {"lock": _lock(config, users, lock)}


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


def _lock(config: Config | str, users: Sequence[str], lock: LockState) -> Task:
    if lock == "running":
        return Task(True, "on", "`gazeward doctor --lock` proves it, by locking the screen once.")
    if lock == "paused":
        return Task(False, "paused", "It is paused for a while. `gazeward snooze 0` ends that.")
    if lock == "stopped":
        remedy = "It is installed, but not running. Run `systemctl --user start gazeward-lock`."
        return Task(False, "stopped", remedy)
    return Task(False, "off", _installing(config, users))


def _installing(config: Config | str, users: Sequence[str]) -> str:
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
    if _has_route(config):
        return (
            "Once verifying works, stop the bridge and the agent with Ctrl-C. Then run "
            f"`gazeward service install {_LOCK_AFTER}`, which starts all three at each login."
        )
    return (
        "Once verifying works, stop the agent and any bridge with Ctrl-C. Then run "
        f"`gazeward service install --bridge lsl {_LOCK_AFTER}`, or if an experiment publishes "
        f"the gaze, `gazeward service install --bridge none {_LOCK_AFTER}`."
    )


def _has_route(config: Config) -> bool:
    try:
        checked_route(config.bridge)
    except GazewardError:
        return False
    return True
