"""The steps from an empty home to a locked screen: which are done, and how to do the rest."""

from collections.abc import Sequence

import msgspec

from gazeward_agent.scoring.cohort import MIN_PEOPLE
from gazeward_agent.store import Store
from gazeward_cli.config import Config
from gazeward_cli.rig import bridge_advice, has_route
from gazeward_cli.services import has_services, locking_command
from gazeward_cli.services.plan import lock_obstacle
from gazeward_cli.ui.wording import explanation
from gazeward_protocol import GazewardError, IdentityEvent, Reason, Source
from gazeward_protocol.events import Choice

_LOCKS = {
    "running": (True, "on", "`gazeward doctor --lock` proves it, by locking the screen once."),
    "paused": (False, "paused", "It is paused for a while. `gazeward snooze 0` ends that."),
    "failing": (False, "failing", "Its last try failed. `gazeward doctor --lock` says why."),
    "stopped": (False, "stopped", "Start it with `systemctl --user start gazeward-lock`."),
}
_STOP = "Once verifying works, stop the agent and any bridge with Ctrl-C. Then run"


class SetupStep(msgspec.Struct, frozen=True):
    done: bool
    state: str  # a word or two
    text: str


def checklist(
    config: Config | str,
    source: Source | None,
    users: Sequence[str],
    event: IdentityEvent,
    lock: str,
    kept: Choice | None = None,
) -> dict[str, SetupStep]:
    """`config` is the error's text if it cannot be read. `kept` is the choice made by `expect`."""
    own = SetupStep(*_LOCKS[lock]) if lock in _LOCKS else _no_lock(config, users, kept)
    steps = {"tracker": _tracker(config, source), "enrol": _enrol(config, users)}
    return steps | {"agent": _agent(event), "lock": own}


def _tracker(config: Config | str, source: Source | None) -> SetupStep:
    if isinstance(config, str):
        return SetupStep(False, "not configured", config)
    if source is Source.LIVE:
        return SetupStep(True, "receiving", "Live gaze is arriving.")
    if source:
        return SetupStep(False, "not live", f"Stop this gaze's bridge. {bridge_advice(config)}")
    return SetupStep(False, "no gaze", f"No gaze is arriving. {bridge_advice(config)}")


def _enrol(config: Config | str, users: Sequence[str]) -> SetupStep:
    owner = None if isinstance(config, str) else config.agent.choice.user
    if owner and owner not in users:
        remedy = f"[Enrol a person](#enrol) as {owner}, the name in the configuration."
        return SetupStep(False, "not enrolled", remedy)
    if not users:
        return SetupStep(False, "not enrolled", "[Enrol a person](#enrol), in about two minutes.")
    count = "One person is" if len(users) == 1 else f"{len(users)} people are"
    return SetupStep(True, "enrolled", f"{count} enrolled: see [People](#people).")


def cohort_task(store: Store) -> SetupStep:
    try:
        people = len(store.names()) + store.colleague_count()
    except (GazewardError, OSError):
        return SetupStep(False, "damaged", "The colleagues cannot be read: see [Site](#site).")
    if people >= MIN_PEOPLE:
        gained = f"{people} people are known here. [Site](#site) says what that has gained."
        return SetupStep(True, "known", gained)
    remedy = "Give a folder of old recordings, or record some colleagues, under [Site](#site)."
    return SetupStep(False, "too few", f"{people} of {MIN_PEOPLE} people are known here. {remedy}")


def _agent(event: IdentityEvent) -> SetupStep:
    if event.reason is Reason.NO_AGENT:
        remedy = "Run `gazeward agent` and leave it running. Its first start can take a minute."
        return SetupStep(False, "not running", remedy)
    if not (event.user or event.anyone):
        return SetupStep(False, "idle", "It is running. Choose the [person to verify](#status).")
    if event.reason in (Reason.NOT_ENROLLED, Reason.BAD_ENROLMENT):
        return SetupStep(False, "idle", explanation(event.reason))
    whom = "anyone enrolled" if event.anyone else event.user
    return SetupStep(True, "running", f"It is running, and expects {whom}: see [Status](#status).")


def _no_lock(config: Config | str, users: Sequence[str], kept: Choice | None) -> SetupStep:
    """The command to install a lock is given only once nothing known here would make it refuse."""
    if isinstance(config, str):
        text = "First correct the configuration."
    elif obstacle := lock_obstacle(config.agent, users, kept):
        text = obstacle
    elif not has_services():
        text = f"Once verifying works, run `gazeward {locking_command()}` and leave it running."
    elif has_route(config):
        text = f"{_STOP} `gazeward service install --lock`, which starts all three at each login."
    else:
        text = (
            f"{_STOP} `gazeward service install --bridge lsl --lock`, or if an experiment "
            "publishes the gaze, `gazeward service install --bridge none --lock`."
        )
    return SetupStep(False, "off", text)
