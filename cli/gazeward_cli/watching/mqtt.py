"""Forwards the state to an MQTT broker.

A broker that crashes sends no will, and may restore what it retained. So only `offline` is ever
retained; every other state is repeated while it holds, and is never queued for later.
"""

import hashlib
import logging
import math
import socket
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import msgspec

from gazeward_cli.config import MqttSettings
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.events import IdentityEvent, Reason, Source, State

if TYPE_CHECKING:
    from paho.mqtt.client import Client
    from paho.mqtt.reasoncodes import ReasonCode

REPEAT_S = 2.0
VALID_FOR_S = 5.0
KEEPALIVE_S = 5
_MAX_REDIAL_S = 10
_LAST_WORDS_S = 2.0

log = logging.getLogger(__name__)


class Payload(msgspec.Struct, frozen=True):
    """All that leaves the machine."""

    state: State
    reason: Reason
    user: str | None = None
    source: Source | None = None
    time: float | None = None
    valid_for_s: float = VALID_FOR_S
    sitting: str | None = None


_OFFLINE = msgspec.json.encode(Payload(State.OFFLINE, Reason.NO_AGENT))


class Forwarder:
    def __init__(self, client: "Client", topic: str) -> None:
        self._client, self._topic = client, topic
        self._sent: Payload | None = None
        self._due_s = -math.inf
        self._ready = False
        self._causes: set[str] = set()  # of this outage, each logged once
        client.will_set(topic, _OFFLINE, qos=1, retain=True)
        client.on_connect = lambda client, data, flags, answer, more: self._connected(answer)
        client.on_disconnect = lambda *_: self._failed("the connection ended")
        client.on_connect_fail = lambda *_: self._failed(_in_words(sys.exception()))

    def __call__(self, event: IdentityEvent, now_s: float) -> None:
        report = Payload(event.state, event.reason, event.user, event.source, sitting=event.sitting)
        if self._ready and (report != self._sent or now_s >= self._due_s):
            self._sent, self._due_s = report, now_s + REPEAT_S
            dated = msgspec.structs.replace(report, time=event.time)
            self._client.publish(self._topic, msgspec.json.encode(dated), qos=0)

    def sign_off(self) -> None:
        """Publishes `offline` and disconnects. A broker sends no will after a clean goodbye."""
        self._client.on_disconnect = None
        with suppress(RuntimeError):  # not connected, so the will has spoken
            last_words = self._client.publish(self._topic, _OFFLINE, qos=1, retain=True)
            last_words.wait_for_publish(_LAST_WORDS_S)
        self._client.disconnect()

    def _connected(self, answer: "ReasonCode") -> None:
        if answer.is_failure:
            self._failed(f"the broker says: {answer}")
            return
        self._client.publish(self._topic, _OFFLINE, qos=0, retain=True)
        self._causes.clear()
        self._due_s, self._ready = -math.inf, True
        log.info("Forwarding to %s, on the topic %s.", self._client.host, self._topic)

    def _failed(self, cause: str) -> None:
        self._ready = False
        if cause not in self._causes:
            self._causes.add(cause)
            where = f"{self._client.host}:{self._client.port}"
            log.warning("Not forwarding to %s (%s). Check [mqtt]; retrying.", where, cause)


@contextmanager
def forwarding(settings: MqttSettings) -> Iterator[Forwarder]:
    """Connects in the background, and again whenever the broker has been away."""
    topic = settings.topic or f"gazeward/{socket.gethostname()}"
    client = prepared_client(settings, topic)
    forwarder = Forwarder(client, topic)
    client.loop_start()
    try:
        yield forwarder
    finally:
        forwarder.sign_off()
        client.loop_stop()


def prepared_client(settings: MqttSettings, topic: str = "") -> "Client":
    """A client for these settings, which it checks. It has not connected yet."""
    if settings.host is None:
        raise GazewardError("There is no broker: set host under [mqtt] in the configuration.")
    try:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion
    except ImportError:
        raise MissingExtraError("mqtt") from None
    # The same name after a restart, so that the old connection's will comes before our news.
    name = f"gazeward{hashlib.sha256(topic.encode()).hexdigest()[:15]}"
    client = Client(CallbackAPIVersion.VERSION2, name)
    try:
        if settings.tls:
            client.tls_set_context(_tls_context(settings))
        file = settings.password_file
        password = file.read_text("utf-8").rstrip("\r\n") if file else None
    except (OSError, UnicodeError) as error:
        raise GazewardError(
            f"A file under [mqtt] cannot be used ({error}): check ca_file, cert_file, key_file "
            "and password_file. Certificates and keys are PEM, without a passphrase."
        ) from error
    client.username_pw_set(settings.username, password)
    client.reconnect_delay_set(1, _MAX_REDIAL_S)
    port = settings.port or (8883 if settings.tls else 1883)
    client.connect_async(settings.host, port, KEEPALIVE_S)
    return client


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=settings.ca_file)
    if settings.ca_file:
        # From 3.13 on Python wants extensions that a lab's own authority often lacks. The chain,
        # the dates and the host's name are checked all the same.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.cert_file:
        context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    return context


def _in_words(error: BaseException | None) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"{error}: ca_file must hold the authority that signed the broker's certificate, and "
            "host must be a name that the certificate lists"
        )
    return str(error)
