"""What every route shares: the store, the agent's events, the tracker and the model."""

import asyncio
import math
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from aiohttp import web

from gazeward_agent.compiled import compiling
from gazeward_agent.daemon.announcer import SILENCE_S
from gazeward_agent.model import load_model
from gazeward_agent.recogniser import Recogniser
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.store import Store
from gazeward_agent.warming import warm_up
from gazeward_cli.config import Config
from gazeward_cli.rig import recogniser_of
from gazeward_cli.ui.wording import for_page
from gazeward_protocol import GazewardError, Source, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.transport import clock

_POLL_S = 0.2


class Backend:
    """`read_config` is called afresh each time, as the checklist has people write the file."""

    def __init__(
        self, read_config: Callable[[], Config], config_file: Path | None, pages: Sequence[str]
    ) -> None:
        self.read_config, self._config_file, self.pages = read_config, config_file, pages
        self.home = Home.locate()
        self.store = Store(self.home)
        self.seat = asyncio.Lock()  # held for a sitting
        self.seated: web.WebSocketResponse | None = None
        self._heard: tuple[float, Source | None] = -math.inf, None
        self._closing = threading.Event()
        # A daemon, so that Ctrl-C does not wait for the compiler.
        self._warming = threading.Thread(target=self._warm, daemon=True)
        endpoints = read_config().endpoints
        with ExitStack() as stack:
            self.agent = stack.enter_context(Subscriber(endpoints.events, features=True))
            receiver = stack.enter_context(SampleReceiver(endpoints.samples))
            listening = threading.Thread(target=self._listen, args=(receiver,), daemon=True)
            listening.start()
            stack.callback(listening.join)
            stack.callback(self._closing.set)
            self._resources = stack.pop_all()

    def __enter__(self) -> "Backend":
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @property
    def source(self) -> Source | None:
        """Of the samples that are arriving, with or without an agent."""
        heard_s, source = self._heard
        return source if clock.steady_s() - heard_s < SILENCE_S else None

    def worded(self, text: object) -> str:
        return for_page(str(text), self._config_file)

    def begin_warming(self) -> None:
        if self._warming.ident is None:
            self._warming.start()

    async def recogniser(self) -> Recogniser:
        """One for the caller alone, once the kernels are loaded."""
        self.begin_warming()
        while self._warming.is_alive():
            await asyncio.sleep(_POLL_S)
        return await asyncio.to_thread(recogniser_of, self.read_config())

    @property
    def is_compiling(self) -> bool:
        return compiling.is_set()

    def _warm(self) -> None:
        with suppress(GazewardError, OSError):  # which `recogniser` raises for whoever asks
            core = self.read_config().core
            warm_up(Scorer(load_model(core.model), core))

    def _listen(self, receiver: SampleReceiver) -> None:
        while not self._closing.is_set():
            if block := receiver.receive(_POLL_S):
                self._heard = clock.steady_s(), block.stream.source


BACKEND = web.AppKey("backend", Backend)
