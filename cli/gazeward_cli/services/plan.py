"""The unit of each service. Whatever could only fail, or lock its user out, is refused here."""

import importlib.util
from collections.abc import Mapping, Sequence
from typing import Any, cast

from gazeward_agent.daemon.choices import Choices
from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_agent.model import load_model
from gazeward_agent.settings import AgentSettings
from gazeward_agent.store import Store, checked_name
from gazeward_bridge.eyelink import NoRouteError, checked_route
from gazeward_cli.config import Config
from gazeward_cli.services.units import LOCK_SESSION, unit
from gazeward_cli.watching.mqtt import prepared_client
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.events import ANYONE, Choice
from gazeward_protocol.home import Home
from gazeward_protocol.keys import Keyring
from gazeward_protocol.transport.access import pinned_key
from gazeward_protocol.transport.endpoints import Channel, Tcp, locate

MIN_LOCK_AFTER_S = 5.0
OR_ANY = ", or give --any-user"
_LIBRARIES = {"eyelink": "pylink", "lsl": "pylsl"}


def bridge_unit(config: Config, source: str, *, headless: bool) -> str:
    """`source` is a value of --bridge, such as "lsl", "eyelink" or "eyelink-own"."""
    kind, _, given = source.partition("-")
    try:
        route = kind == "eyelink" and checked_route(config.bridge, cast(Any, given or None))
    except NoRouteError as error:
        others = "For another tracker give --bridge lsl, and for such a feed --bridge none."
        raise GazewardError(f"{error}\n{others}") from None
    if importlib.util.find_spec(_LIBRARIES[kind]) is None:
        raise GazewardError(f"{MissingExtraError(kind)}. Or choose another --bridge.")
    _is_tcp(config, "samples", dialled=False)
    gate = ["service", "at-desk", *([] if route in ("own", "shared") else ["--or-away"])]
    arguments = ["bridge", kind, *([f"--{given}"] if given else []), *(["--wait"] if route else [])]
    return unit("bridge", arguments if headless else gate + arguments, network=True)


def agent_unit(config: Config) -> str:
    load_model(config.core.model)
    if config.agent.user is not None:
        checked_name(config.agent.user)
    network = _is_tcp(config, "samples", dialled=True) | _is_tcp(config, "events", dialled=False)
    return unit("agent", ["agent"], network=network)


def mqtt_unit(config: Config) -> str:
    _is_tcp(config, "events", dialled=True)
    prepared_client(config.mqtt)
    return unit("mqtt", ["watch", "--mqtt"], network=True)


def lock_unit(
    config: Config,
    locker: Sequence[str],
    after_s: float | None,
    own_s: Mapping[Cause, float],
    *,
    trust_unlock: bool,
    any_user: bool,
    agent_is_here: bool,
) -> str:
    """Only the times that were given go into it. The defaults are left to `watch`."""
    network, home = _is_tcp(config, "events", dialled=True), Home.locate()
    policy = LockPolicy.of(None if any_user else config.agent.user, after_s, own_s)
    if any(policy.after_s[cause] < MIN_LOCK_AFTER_S for cause in set(Cause) - {Cause.STRANGER}):
        raise GazewardError(
            f"A glance away would lock the screen: give {MIN_LOCK_AFTER_S:g} s or more for "
            "--lock-after, and for each cause but a stranger."
        )
    users = Store(home).names() if agent_is_here else None
    kept = Choices(home, config.agent).standing() if agent_is_here else None
    if obstacle := lock_obstacle(config.agent, users, kept, any_user=any_user):
        raise GazewardError(obstacle)
    if agent_is_here and policy.user:
        Store(home).load(policy.user)  # a damaged enrolment would lock its person out too
    options = [f"--user={policy.user}"] if policy.user else []
    options += [] if after_s is None else [f"--after={after_s:g}"]
    options += [f"--{cause}-after={seconds:g}" for cause, seconds in own_s.items()]
    options += ["--trust-unlock"] if trust_unlock else []
    return unit("lock", ["watch", *options], network=network, locker=locker or LOCK_SESSION)


def lock_obstacle(
    agent: AgentSettings,
    users: Sequence[str] | None,
    kept: Choice | None,
    *,
    any_user: bool = False,
) -> str | None:
    """Why a lock would shut its user out or let a recording in, for `install` and the page.

    `users` is None if the agent runs elsewhere. `kept` is the choice made with `expect`.
    """
    owner, locking = None if any_user else agent.choice.user, "so the screen would keep locking"
    if not (any_user or owner or agent.anyone):
        return f"There is nobody to verify, {locking}: run `gazeward init`{OR_ANY}."
    if agent.allow_replay:
        return "A recording could keep the screen unlocked: remove allow_replay from [agent]."
    if owner and users is not None and owner not in users:
        return f"Nobody is enrolled as {owner}, {locking}: run `gazeward enroll` first."
    if owner and kept not in (None, ANYONE, Choice(owner)):
        return f"The agent expects {kept}, {locking}: name {owner} to `gazeward expect`{OR_ANY}."
    if users == [] and (kept or agent.choice).anyone:
        return f"Nobody is enrolled, {locking}: run `gazeward enroll` first."
    return None


def _is_tcp(config: Config, channel: Channel, *, dialled: bool) -> bool:
    """Whether an endpoint is on the network. Raises if it is malformed, or lacks a pinned key."""
    endpoint = getattr(config.endpoints, channel)
    place = None if endpoint is None else locate(channel, endpoint, Home.locate())
    if dialled and isinstance(place, Tcp):
        pinned_key(place.host, Keyring())
    return isinstance(place, Tcp)
