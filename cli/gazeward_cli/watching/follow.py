"""The loop of `watch`. Nothing that happens to its output can hold up an action."""

import logging
import os
import queue
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import QueueHandler, QueueListener

import click
import msgspec

from gazeward_agent.daemon.systemd import SystemdNotifier
from gazeward_agent.lock.policy import LockPolicy
from gazeward_cli.config import Config
from gazeward_cli.console import headline
from gazeward_cli.watching.action import Action
from gazeward_cli.watching.desktop import Logind
from gazeward_cli.watching.lock.screen_lock import ScreenLock
from gazeward_cli.watching.mqtt import forwarding
from gazeward_protocol import IdentityEvent, State, Subscriber
from gazeward_protocol.reasons import explain
from gazeward_protocol.transport import clock

Reaction = Callable[[IdentityEvent, float], None]


def follow(
    config: Config,
    policy: LockPolicy,
    states: Set[State] | None,
    command: Sequence[str],
    *,
    mqtt: bool,
    as_json: bool,
) -> None:
    """Follows the agent until Ctrl-C or SIGTERM. With no `states`, `command` is the screen lock."""
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        stack.enter_context(_logging_in_background())
        reactions: list[Reaction] = []
        if states is None:
            logind = stack.enter_context(Logind())
            reactions.append(ScreenLock(policy, command, logind, clock.steady_s()))
        elif command:
            reactions.append(Action(policy, states, command, clock.steady_s()))
        if mqtt:
            reactions.append(stack.enter_context(forwarding(config.mqtt)))
        pool = stack.enter_context(ThreadPoolExecutor(1))
        events = stack.enter_context(Subscriber(config.endpoints.events, every_event=True))
        reacting = pool.submit(_react, events, reactions)
        try:
            if as_json or not (reactions and _is_journal()):
                _show(events, as_json)
        except OSError:  # a closed pipe or a full disk
            if not reactions:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        reacting.result()
        raise ConnectionError("The subscription to the agent failed: start `watch` again.")


def _is_journal() -> bool:
    """Whether our output goes to the system's journal, from which no name can be erased."""
    with suppress(OSError):
        output = os.fstat(1)
        return os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"
    return False


def _react(events: Subscriber, reactions: Sequence[Reaction]) -> None:
    systemd = SystemdNotifier()
    systemd.tell("READY=1")
    with events:  # closing it ends the display too, so that a dead action never looks alive
        for event in events:
            now_s = clock.steady_s()
            for reaction in reactions:
                reaction(event, now_s)
            systemd.keep_alive(now_s)


def _show(events: Subscriber, as_json: bool) -> None:
    shown = sitting = None
    for event in events:
        standing = event.user, event.state, event.reason, event.source
        when = time.strftime("%H:%M:%S", time.localtime(event.time))
        if not as_json and sitting and event.sitting not in (None, sitting):
            click.echo(f"{when}  A new sitting: another person, a long gap or a new stream.")
        if as_json:
            click.echo(msgspec.json.encode(event))
        elif standing != shown:
            click.echo(f"{when}  {headline(event)}: {explain(event.reason)}")
        shown, sitting = standing, event.sitting or sitting


@contextmanager
def _logging_in_background() -> Iterator[None]:
    """Logs from another thread, since a paused terminal blocks whichever thread writes to it."""
    root, records = logging.getLogger(), queue.Queue[logging.LogRecord]()
    handlers, root.handlers = root.handlers, [QueueHandler(records)]
    listener = QueueListener(records, *handlers)
    listener.start()
    try:
        yield
    finally:
        root.handlers = handlers
        listener.stop()
