"""Forwarding, against a Mosquitto of the test's own on loopback."""

import getpass
import json
import os
import queue
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from gazeward_cli.config import MqttSettings
from gazeward_cli.watching import mqtt
from support.peers import PATIENCE_S, eventually, free_endpoint

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
TOPIC = "lab/booth 1"


def certify(folder, name, valid_for="IP:127.0.0.1", signing=""):
    """Without `signing`, a self-signed certificate, which is its own authority."""
    options = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    files = f"-keyout {name}.key -out {name}.pem -subj /CN={name}"
    command = f"openssl {options} {files} {signing} -addext subjectAltName={valid_for}"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


class Broker:
    """Wants TLS, a client certificate and a password, and saves what is retained at once."""

    def __init__(self, folder, cleanup):
        self.folder, self._cleanup = folder, cleanup
        self.port = int(free_endpoint().rpartition(":")[2])
        certify(folder, "broker")
        certify(folder, "booth")
        (folder / "password").write_text("sesame\n")
        add_user = "mosquitto_passwd -c -b passwords booth sesame"
        subprocess.run(add_user.split(), cwd=folder, check=True)
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\npassword_file passwords\n"
            "certfile broker.pem\nkeyfile broker.key\ncafile booth.pem\nrequire_certificate true\n"
            "persistence true\nautosave_on_changes true\nautosave_interval 1\nlog_dest none\n"
        )
        self.configure()

    def configure(self, **changes):
        keys = {
            "host": "127.0.0.1",
            "port": self.port,
            "topic": TOPIC,
            "ca_file": "broker.pem",
            "cert_file": "booth.pem",
            "key_file": "booth.key",
            "username": "booth",
            "password_file": "password",
        } | changes
        lines = (f"{key} = {json.dumps(value)}" for key, value in keys.items())
        (self.folder / "config.toml").write_text("\n".join(["[mqtt]", *lines]))

    def start(self):
        command = [MOSQUITTO, "-c", "mosquitto.conf"]
        self.process = self._cleanup.enter_context(subprocess.Popen(command, cwd=self.folder))
        self._cleanup.callback(self.process.kill)
        eventually(self._listens)

    def listen(self):
        """Everything that a newcomer gets, with `retained` added."""
        messages, client = queue.Queue(), Client(CallbackAPIVersion.VERSION2)
        client.tls_set(*(self.folder / name for name in ("broker.pem", "booth.pem", "booth.key")))
        client.username_pw_set("booth", "sesame")
        client.on_message = lambda _, __, message: messages.put(message)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.loop_start()
        self._cleanup.callback(client.loop_stop)
        self._cleanup.callback(client.disconnect)
        while message := messages.get(timeout=PATIENCE_S):
            assert message.topic == TOPIC
            yield json.loads(message.payload) | {"retained": bool(message.retain)}

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def broker(home):
    if not (MOSQUITTO and shutil.which("openssl")):
        pytest.skip("needs mosquitto and openssl")
    with ExitStack() as cleanup:
        yield Broker(home, cleanup)


def first(messages, state):
    """Within 20 messages, since a wrong state would repeat for ever."""
    return next(
        each for _, each in zip(range(20), messages, strict=False) if each["state"] == state
    )


@pytest.mark.full
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL", "SIGSTOP"])
def test_states_arrive_and_however_watch_ends_the_last_is_offline(broker, agent, spawn, ending):
    broker.start()
    agent.set("verified")
    watch, messages = spawn("watch", "--mqtt"), broker.listen()
    report = first(messages, "verified")
    assert set(report) == {
        "state",
        "reason",
        "user",
        "source",
        "time",
        "valid_for_s",
        "sitting",
        "retained",
    }
    assert (report["user"], report["retained"]) == ("ada", False)
    agent.stop()
    assert first(messages, "offline")["reason"] == "no_agent"
    agent.set("verified")
    first(messages, "verified")
    watch.send_signal(getattr(signal, ending))
    assert first(messages, "offline")["time"] is None


@pytest.mark.full
def test_a_broker_that_crashes_restores_no_verified_and_gets_no_old_one(broker, agent, spawn):
    broker.start()
    agent.set("verified")
    watch = spawn("watch", "--mqtt", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    first(broker.listen(), "verified")
    newcomer = broker.listen()
    assert next(newcomer)["state"] == "offline"
    assert first(newcomer, "verified")
    broker.process.kill()
    assert any("Not forwarding" in line for line in watch.stdout)
    agent.set("rejected")
    assert any("rejected" in line for line in watch.stdout)
    broker.start()
    messages = broker.listen()
    assert (next(messages)).items() >= {"state": "offline", "retained": True}.items()
    assert next(each for each in messages if each["state"] != "offline")["state"] == "rejected"


@pytest.mark.full
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("authority", "ca_file must hold the authority"),
        ("name", "mismatch"),
        ("password", "Not authorized"),
        ("no broker", "refused"),
    ],
)
def test_a_wrong_broker_is_named_and_stops_no_lock(broker, spawn, recorder, home, fault, said):
    if fault == "authority":
        broker.configure(ca_file="booth.pem")
    elif fault == "name":
        certify(home, "broker", valid_for="DNS:elsewhere.invalid")
    elif fault == "password":
        (home / "password").write_text("wrong")
    if fault != "no broker":
        broker.start()
    command, notes = recorder
    watch = spawn("watch", "--mqtt", "--after", 1, *command, stderr=subprocess.PIPE)
    assert said in next(line for line in watch.stderr if "orwarding" in line)
    eventually(notes)
    watch.terminate()
    assert watch.wait(PATIENCE_S) == 0


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('host = "mqtts://h:1"', "host"),
        ('host = "a..b"', "host"),
        ('topic = "lab/#"', "topic"),
        ("port = 0", "port"),
        ('tls = false\nusername = "u"\npassword_file = "p"', "needs tls"),
        ('password_file = "p"', "needs a username"),
        ('host = "127.0.0.1"\nca_file = "config.toml"', "PEM"),
    ],
)
def test_bad_settings_are_refused_before_connecting(home, gazeward, keys, said):
    (home / "config.toml").write_text(f"[mqtt]\n{keys}")
    result = gazeward("watch", "--mqtt")
    assert result.exit_code == 2
    assert said in result.stderr


def test_a_missing_library_names_the_extra(home, gazeward, monkeypatch):
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    (home / "config.toml").write_text('[mqtt]\nhost = "127.0.0.1"')
    assert "'.[mqtt]'" in gazeward("watch", "--mqtt").stderr


def test_a_labs_own_authority_needs_no_extensions_but_is_still_checked(home, monkeypatch):
    def as_in_python_3_13(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    def shake_hands(host):
        server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.load_cert_chain(home / "broker.pem", home / "broker.key")
        client = mqtt._tls_context(MqttSettings(ca_file=home / "lab.pem"))
        up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
        ours, theirs = client.wrap_bio(down, up, False, host), server.wrap_bio(up, down, True)
        for end in (ours, theirs):
            with suppress(ssl.SSLWantReadError):
                end.do_handshake()
        ours.do_handshake()

    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    usual = ssl.create_default_context
    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    certify(home, "lab")
    certify(home, "broker", signing="-CA lab.pem -CAkey lab.key")
    shake_hands("127.0.0.1")
    with pytest.raises(ssl.SSLCertVerificationError) as refusal:
        shake_hands("127.0.0.2")
    assert "host must be a name that the certificate lists" in mqtt._in_words(refusal.value)
