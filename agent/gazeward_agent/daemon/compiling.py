"""Compiles in a process of its own, since the compiler's 200 MB would stay for the agent's life."""

import logging
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec
from numba.core import event

from gazeward_agent.compiled import OnCompiling
from gazeward_agent.model import SHIPPED, load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.warming import warm_up


class _NotCachedError(Exception):
    pass


def _refuse() -> None:
    raise _NotCachedError


def load_kernels(scorer: Scorer, on_compiling: Callable[[], object] = lambda: None) -> None:
    try:
        with event.install_listener("numba:compile", OnCompiling(_refuse)):
            warm_up(scorer)
    except _NotCachedError:
        on_compiling()
        chosen = scorer.matcher.name, scorer.settings.fusion, scorer.settings.model or SHIPPED
        # Out of Ctrl-C's reach: `run` ends it if the agent is stopped meanwhile.
        subprocess.run([sys.executable, "-P", "-m", __name__, *chosen], start_new_session=True)
        warm_up(scorer)  # which compiles whatever could not be cached


@contextmanager
def guard_compiled_aside() -> Iterator[None]:
    """If compiling begins, another core takes the liveness guard, which is needed later."""
    program = "from gazeward_agent.warming import warm_up_guard; warm_up_guard()"
    with ExitStack() as stack:

        def start() -> None:
            command = [sys.executable, "-P", "-c", program]
            stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))

        with event.install_listener("numba:compile", OnCompiling(start)):
            yield


if __name__ == "__main__":
    logging.disable()  # whoever started this has said that it compiles
    matcher, fusion, folder = sys.argv[1:]
    settings = msgspec.convert({"matcher": matcher, "fusion": fusion}, CoreSettings)
    warm_up(Scorer(load_model(Path(folder)), settings))
