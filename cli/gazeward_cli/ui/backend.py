"""What every route shares: the store, the agent's events, the tracker and the model."""

import asyncio
import math
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any

import msgspec
from aiohttp import web

from gazeward_agent.daemon.announcer import SILENCE_S
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.store import Store
from gazeward_agent.warming import warm_up
from gazeward_cli.config import Config, given_config_file, load_config, overridden
from gazeward_cli.rig import recogniser_of
from gazeward_cli.ui.wording import for_page
from gazeward_protocol import GazewardError, Source, State, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.transport import clock

# What a person can put right. Anything else is a fault in gazeward.
REFUSED = GazewardError, OSError, msgspec.DecodeError, UnicodeError
_POLL_S = 0.2


class Backend(ExitStack):
    """Open for as long as the page is served."""

    def __init__(self, pages: Sequence[str], overrides: Mapping[str, Any]) -> None:
        super().__init__()
        self.pages, self._overrides, self._given = pages, overrides, given_config_file()
        self.home = Home.locate()
        self.store, self.config_file = Store(self.home), self._given or self.home.config_file
        self.seat = asyncio.Lock()  # held for a sitting
        self.seated: web.WebSocketResponse | None = None
        self._heard: tuple[float, Source | None] = -math.inf, None
        # A daemon, so that Ctrl-C does not wait for the compiler.
        self._warming = threading.Thread(target=self._warm, daemon=True)
        endpoints, closing = self.read_config().endpoints, threading.Event()
        self.agent = self.enter_context(Subscriber(endpoints.events, features=True))
        SampleReceiver(endpoints.samples).close()  # so that a bad endpoint is an error now
        self.enter_context(ThreadPoolExecutor(1)).submit(self._listen, endpoints.samples, closing)
        self.callback(closing.set)

    def read_config(self) -> Config:
        """The configuration as it is now, since the checklist has people write it."""
        return overridden(load_config(self._given), **self._overrides)

    @property
    def source(self) -> Source | None:
        """The source of the samples that are arriving, with or without an agent."""
        heard_s, source = self._heard
        return source if clock.steady_s() - heard_s < SILENCE_S else None

    def worded(self, text: object) -> str:
        return for_page(str(text), self._given)

    def begin_warming(self) -> None:
        if self._warming.ident is None:
            self._warming.start()

    async def recogniser(self) -> CoreRecogniser:
        """A recogniser for the caller alone, once the kernels are loaded."""
        self.begin_warming()
        while self._warming.is_alive():
            await asyncio.sleep(_POLL_S)
        return await asyncio.to_thread(recogniser_of, self.read_config())

    def _warm(self) -> None:
        with suppress(GazewardError, OSError):  # which `recogniser` raises for whoever asks
            warm_up(recogniser_of(self.read_config()).scorer)

    def _listen(self, endpoint: str | None, closing: threading.Event) -> None:
        """Receives gaze only while no agent reports on it, since that doubles the page's cost."""
        while not closing.wait(2 * _POLL_S):
            if self.agent.current().state is State.OFFLINE:
                with SampleReceiver(endpoint) as receiver:
                    while not closing.is_set() and self.agent.current().state is State.OFFLINE:
                        if block := receiver.receive(1.0):
                            self._heard = clock.steady_s(), block.stream.source
