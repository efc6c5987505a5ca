"""Opens the agent's sockets and files, and runs it until it is told to stop."""

import gc
import logging
import math
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack

import zmq

from gazeward_agent.daemon.agent import Agent
from gazeward_agent.daemon.announcer import Announcer
from gazeward_agent.daemon.checks import Checks
from gazeward_agent.daemon.choices import Choices
from gazeward_agent.daemon.history import SavedHistory
from gazeward_agent.daemon.live_verifier import LiveVerifier
from gazeward_agent.daemon.refresher import Refresher
from gazeward_agent.daemon.systemd import SystemdNotifier
from gazeward_agent.daemon.tries import SavedTries
from gazeward_agent.logbook.audit import ALIVE_S, AuditLog
from gazeward_agent.settings import AgentSettings, CoreSettings
from gazeward_agent.store import Store
from gazeward_protocol.errors import Tally
from gazeward_protocol.events import Choice
from gazeward_protocol.home import Home
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.control import open_requests
from gazeward_protocol.transport.outlet import open_outlet

log = logging.getLogger(__name__)

_LATE_S = 0.005  # how long a queue of blocks may hold up an event that is due


def run(
    home: Home,
    core: CoreSettings,
    settings: AgentSettings,
    *,
    samples: str | None = None,
    events: str | None = None,
    must_be_enrolled: bool = False,
) -> None:
    """Serve until SIGTERM or Ctrl-C. Without `must_be_enrolled`, the user may enrol later."""
    faults, store, systemd = Tally(log), Store(home), SystemdNotifier()
    with ExitStack() as stack:
        # The sockets come first: a second agent must fail before it touches the first one's files.
        requests = stack.enter_context(open_requests(home))
        outlet = stack.enter_context(open_outlet("events", events, home))
        _on_stop_signals(lambda number: sys.exit(0))  # until the loop runs
        audit = AuditLog.of(home, faults)
        saved_tries = SavedTries(home.tries, lambda user: user in store, faults)
        history = SavedHistory(store.journal(), faults)
        live = LiveVerifier(
            store, saved_tries, history, core, faults, allow_replay=settings.allow_replay
        )
        announcer = Announcer(outlet, audit, allow_replay=settings.allow_replay)
        refresher = Refresher(store, audit, faults)
        checks, choices = Checks(outlet, live, audit, faults), Choices(home, settings)
        agent = Agent(live, announcer, audit, choices, refresher, checks, faults)
        audit.note(
            "start", run_id=outlet.run_id, allow_replay=settings.allow_replay, alive_s=ALIVE_S
        )
        agent.begin(settings.choice, must_be_enrolled=must_be_enrolled)
        gc.freeze()  # or each full collection would walk all of numba, and delay an event

        # Only now, so that a replay which waits for a subscriber finds the agent ready.
        receiver = stack.enter_context(SampleReceiver(samples, home=home))
        receiver.inlet.wake_on(outlet.socket, requests.socket)
        askers = zmq.Poller()
        for each in (outlet.socket, requests.socket):
            askers.register(each, zmq.POLLIN)
        stops: list[int] = []
        _on_stop_signals(stops.append)
        systemd.tell("READY=1")
        _log_ready(live.choice, settings)
        while not stops:
            due_s = min(announcer.due_s, checks.due_s)
            if agent.may_sleep and checks.due_s == math.inf:
                agent.may_sleep = False
                askers.poll(max(math.ceil((due_s - clock.steady_s()) * 1000), 0))
            message = receiver.step(due_s - clock.steady_s())
            concluded = message is not None and agent.take(message.body, message.sent_s)
            now_s = clock.steady_s()
            if message and not concluded and now_s < due_s + _LATE_S:
                continue  # most blocks; the chores below can wait until the queue is empty
            joined = outlet.serve()
            if any(map(wire.IDENTITY.startswith, joined)) or now_s >= announcer.due_s:
                agent.repeat()
            checks.serve(joined)
            live.participants.serve(outlet)
            requests.serve(agent.expect, agent.forgive, agent.note_password)
            history.save()
            saved_tries.save_if_due(now_s)
            refresher.add_if_quiet(now_s)
            systemd.keep_alive(now_s)

        systemd.tell("STOPPING=1")
        checks.close()
        announcer.sign_off()
        saved_tries.save()
        refresher.add_all()
        counts = dict(receiver.faults.counts + faults.counts)
        audit.note("stop", faults=counts)
        log.info("Stopped. Faults: %s", counts or "none")


def _on_stop_signals(react: Callable[[int], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, frame: react(number))


def _log_ready(choice: Choice, settings: AgentSettings) -> None:
    is_named = choice.user is not None and "JOURNAL_STREAM" in os.environ
    whom = "its user" if is_named else choice  # `users remove` cannot reach the journal
    log.info("Ready, expecting %s. Follow it with `gazeward watch`.", whom)
    if settings.allow_replay:
        log.warning("Replayed and simulated gaze can be verified: use this for tests only.")
