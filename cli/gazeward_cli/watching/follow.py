"""The loop of `watch`. Nothing that happens to its output can hold up an action."""

import logging
import os
import queue
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import QueueHandler, QueueListener

import click

from gazeward_agent.daemon.systemd import Supervisor
from gazeward_agent.lock.policy import LockPolicy
from gazeward_cli import event_text
from gazeward_cli.config import Config
from gazeward_cli.watching.action import Action
from gazeward_cli.watching.desktop import Logind
from gazeward_cli.watching.lock.screen_lock import ScreenLock
from gazeward_cli.watching.mqtt import forwarding
from gazeward_cli.watching.rule import Rule
from gazeward_protocol import IdentityEvent, Subscriber
from gazeward_protocol.transport import clock

Reaction = Callable[[IdentityEvent, float], None]


def follow(
    config: Config, rule: Rule | LockPolicy, command: Sequence[str], *, mqtt: bool, as_json: bool
) -> None:
    """Until Ctrl-C or SIGTERM."""
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        stack.enter_context(_logging_in_background())
        reactions: list[Reaction] = []
        if isinstance(rule, LockPolicy):
            logind = stack.enter_context(Logind())
            reactions.append(ScreenLock(rule, command, logind, clock.steady_s()))
        elif command:
            reactions.append(Action(rule, command, clock.steady_s()))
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
    supervisor = Supervisor()
    supervisor.tell("READY=1")
    with events:  # closing it ends the display too, so that a dead action never looks alive
        for event in events:
            now_s = clock.steady_s()
            for reaction in reactions:
                reaction(event, now_s)
            supervisor.keep_alive(now_s)


def _show(events: Subscriber, as_json: bool) -> None:
    shown = sitting = None
    for event in events:
        standing = event.user, event.state, event.reason, event.source
        if not as_json and sitting and event.sitting not in (None, sitting):
            click.echo(event_text.new_sitting(event))
        if as_json:
            click.echo(event_text.json_line(event))
        elif standing != shown:
            click.echo(event_text.one_line(event))
        shown, sitting = standing, event.sitting or sitting


@contextmanager
def _logging_in_background() -> Iterator[None]:
    """A paused terminal blocks whichever thread writes to it."""
    root = logging.getLogger()
    handlers = root.handlers
    records: queue.Queue[logging.LogRecord] = queue.Queue()
    listener = QueueListener(records, *handlers)
    root.handlers = [QueueHandler(records)]
    listener.start()
    try:
        yield
    finally:
        root.handlers = handlers
        listener.stop()
