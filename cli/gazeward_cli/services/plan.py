"""Which units a set-up gets. What could only fail, or lock its user out, is refused here."""

import importlib.util
from collections.abc import Mapping, Sequence

from gazeward_agent.daemon.choices import Choices
from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_agent.model import load_model
from gazeward_agent.store import Store, checked_name
from gazeward_bridge.eyelink import checked_route
from gazeward_bridge.eyelink.errors import NoRouteError
from gazeward_bridge.settings import RouteName
from gazeward_cli.config import Config
from gazeward_cli.services import units
from gazeward_cli.services.units import LOCK_SESSION
from gazeward_cli.watching.action import resolved
from gazeward_cli.watching.mqtt import prepared_client
from gazeward_cli.watching.rule import lock_policy
from gazeward_protocol.choice import ANYONE, Choice
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.home import Home
from gazeward_protocol.keys import Keyring
from gazeward_protocol.transport.access import pinned_key
from gazeward_protocol.transport.endpoints import Channel, Tcp, locate

MIN_LOCK_AFTER_S = 5.0
_ROUTES: dict[str, RouteName | None] = {
    "eyelink": None,  # as configured
    "eyelink-own": "own",
    "eyelink-listen": "listen",
    "eyelink-shared": "shared",
}
_LIBRARIES = {"eyelink": "pylink", "lsl": "pylsl"}


def plan(
    config: Config,
    launch: units.Launch,
    *,
    bridge: str,
    headless: bool,
    agent: bool,
    lock: bool,
    lock_after_s: float | None,
    cause_after_s: Mapping[Cause, float],
    trust_unlock: bool,
    lock_command: Sequence[str],
    any_user: bool,
) -> dict[str, str]:
    """Each unit's text by its short name, in the order of starting."""
    texts = {}
    if bridge != "none":
        source = _source(config, bridge)
        _check_endpoint(config, "samples", dialled=False)
        route = _ROUTES.get(bridge) or config.bridge.eyelink.route
        takes_tracker = bridge != "lsl" and route != "listen"
        gate = ["service", "at-desk", *([] if takes_tracker else ["--or-away"])]
        texts["bridge"] = units.bridge(launch, source, gate=[] if headless else gate)
    if agent:
        _check_agent(config)
        network = _is_tcp(config.endpoints.samples) or _is_tcp(config.endpoints.events)
        texts["agent"] = units.agent(launch, network=network)
    if config.mqtt.host or lock:
        _check_endpoint(config, "events", dialled=True)
    if config.mqtt.host:
        prepared_client(config.mqtt)
        texts["mqtt"] = units.forwarder(launch)
    if lock:
        user = None if any_user else _owner(config)
        policy = lock_policy(user, lock_after_s, cause_after_s, trust_unlock=trust_unlock)
        _check_lock(config, policy, agent_is_here=agent)
        texts["lock"] = units.lock(
            launch,
            policy,
            resolved(lock_command or LOCK_SESSION),
            after_s=lock_after_s,
            network=_is_tcp(config.endpoints.events),
            # Another locker may need a setuid helper to check the password.
            sandboxed=tuple(lock_command) in ((), LOCK_SESSION),
        )
    if not texts:
        raise GazewardError("That leaves nothing to install: ask for a bridge, agent or lock.")
    return texts


def _source(config: Config, bridge: str) -> list[str]:
    """The arguments of `gazeward bridge`."""
    if bridge == "lsl":
        _require_library("lsl")
        return ["lsl"]
    route = _ROUTES[bridge]
    try:
        checked_route(config.bridge, route)
    except NoRouteError as error:
        others = "For another tracker give --bridge lsl, and for such a feed --bridge none."
        raise GazewardError(f"{error}\n{others}") from None
    _require_library("eyelink")
    return ["eyelink", *([f"--{route}"] if route else []), "--wait"]


def _require_library(kind: str) -> None:
    if importlib.util.find_spec(_LIBRARIES[kind]) is None:
        raise GazewardError(f"{MissingExtraError(kind)}. Or choose another --bridge.")


def _check_agent(config: Config) -> None:
    load_model(config.core.model)
    if config.agent.user is not None:
        checked_name(config.agent.user)
    _check_endpoint(config, "samples", dialled=True)
    _check_endpoint(config, "events", dialled=False)


def _check_endpoint(config: Config, channel: Channel, *, dialled: bool) -> None:
    """It contacts nobody."""
    if (endpoint := getattr(config.endpoints, channel)) is not None:
        place = locate(channel, endpoint, Home.locate())
        if dialled and isinstance(place, Tcp):
            pinned_key(place.host, Keyring())


def _owner(config: Config) -> str | None:
    """None for anyone enrolled."""
    if not (config.agent.user or config.agent.anyone):
        raise GazewardError(
            "The agent would start with nobody to verify, and the screen would keep locking. Set "
            "user or anyone under [agent] in the configuration. Or give --any-user, and choose "
            "with `gazeward expect`."
        )
    return config.agent.user


def _check_lock(config: Config, policy: LockPolicy, *, agent_is_here: bool) -> None:
    if any(policy.after_s[cause] < MIN_LOCK_AFTER_S for cause in set(Cause) - {Cause.STRANGER}):
        raise GazewardError(
            f"A glance away would lock the screen: give {MIN_LOCK_AFTER_S:g} s or more for "
            "--lock-after, and for each cause but a stranger."
        )
    if config.agent.allow_replay:
        raise GazewardError(
            "A recording could keep the screen unlocked: remove allow_replay from the "
            "configuration."
        )
    if agent_is_here:
        _check_people(config, policy.user)


def _check_people(config: Config, owner: str | None) -> None:
    home = Home.locate()
    store, kept = Store(home), Choices(home, config.agent).standing()
    if owner:
        store.load(owner)
        if locks_out(owner, kept):
            raise GazewardError(
                f"The agent was last told to expect {kept}, so the screen would keep locking for "
                f"{owner}: run `gazeward expect` with that name, or give --any-user."
            )
    elif (kept or config.agent.choice).anyone and not store.names():
        raise GazewardError(
            "Nobody is enrolled, so the screen would keep locking: run `gazeward enroll NAME`."
        )


def locks_out(owner: str, kept: Choice | None) -> bool:
    """Whether the agent's kept choice means that it would never verify the lock's owner."""
    return kept not in (None, ANYONE, Choice(owner))


def _is_tcp(endpoint: str | None) -> bool:
    return endpoint is not None and endpoint.startswith("tcp://")
