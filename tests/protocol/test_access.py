import asyncio
import json
import os
import stat
import subprocess
import sys

import pytest
import zmq

from gazeward_protocol import GazewardError, Publisher, Subscriber
from gazeward_protocol.home import BusyError, Home, write_private
from gazeward_protocol.keys import Keyring
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.transport.access import AccessList
from gazeward_protocol.transport.endpoints import locate
from support.peers import PATIENCE_S, block, eventually, free_endpoint, repeating, verifying_agent


@pytest.fixture
def machines(tmp_path):
    return [Home.at(tmp_path / name) for name in ("rig", "desk", "stranger")]


def trust(home, other, host="127.0.0.1", **options):
    Keyring(home).trust(host, Keyring(other).public_key, **options)


def assert_refused(subscriber):
    eventually(lambda: subscriber.faults.counts["refused connections"])
    assert subscriber.current().reason == "no_agent"


def test_only_a_listed_key_gets_events_and_pairing_needs_no_restart(machines):
    rig, desk, _ = machines
    endpoint = free_endpoint()
    trust(desk, rig)
    with verifying_agent(endpoint, rig), Subscriber(endpoint, home=desk) as subscriber:
        assert_refused(subscriber)
        trust(rig, desk, "desk")
        eventually(lambda: subscriber.is_verified("ada"))
        subscriber.faults.counts.clear()
        with Subscriber(endpoint, home=rig) as bystander:
            eventually(lambda: bystander.is_verified("ada"))
            Keyring(rig).forget("desk")
            assert_refused(subscriber)
            eventually(lambda: bystander.is_verified("ada"))


def test_a_forgotten_host_is_no_longer_believed(machines):
    rig, desk, _ = machines
    endpoint = free_endpoint("127.0.0.2")
    trust(desk, rig, "127.0.0.2")
    trust(rig, desk, "desk")
    with verifying_agent(endpoint, rig), Subscriber(endpoint, home=desk) as subscriber:
        eventually(lambda: subscriber.is_verified("ada"))
        Keyring(desk).forget("127.0.0.2")
        eventually(lambda: subscriber.faults.counts["missing keys"] > 1)
        assert subscriber.current().reason == "no_agent"
        trust(desk, rig, "127.0.0.2")
        eventually(lambda: subscriber.is_verified("ada"))


@pytest.mark.parametrize("renewed", [0, 1], ids=["agent", "app"])
def test_a_replaced_secret_key_is_taken_up_without_a_restart(machines, renewed):
    rig, desk, _ = machines
    endpoint = free_endpoint()
    trust(desk, rig)
    trust(rig, desk, "desk")
    with verifying_agent(endpoint, rig), Subscriber(endpoint, home=desk) as subscriber:
        eventually(lambda: subscriber.is_verified("ada"))
        subscriber.faults.counts.clear()
        (machines[renewed].keys / "secret.key").unlink()
        assert_refused(subscriber)
        trust(desk, rig)
        trust(rig, desk, "desk")
        eventually(lambda: subscriber.is_verified("ada"))


def test_forgetting_one_name_of_a_key_names_the_others(gazeward):
    for host in ("rig", "10.0.0.2"):
        gazeward("keys", "--trust", host, "a" * 64)
    assert gazeward("keys", "--forget", "rig").stderr == "Its key is still trusted as 10.0.0.2.\n"
    assert not gazeward("keys", "--forget", "10.0.0.2").stderr


def test_an_agent_with_another_key_is_not_believed(machines):
    rig, desk, stranger = machines
    endpoint = free_endpoint()
    trust(desk, rig)
    trust(stranger, desk, "desk")
    with verifying_agent(endpoint, stranger), Subscriber(endpoint, home=desk) as subscriber:
        assert_refused(subscriber)


def test_a_client_without_a_key_gets_nothing():
    endpoint = free_endpoint()
    with verifying_agent(endpoint), zmq.Context() as context, context.socket(zmq.SUB) as plain:
        plain.linger = 0
        plain.subscribe(b"")
        plain.connect(endpoint)
        with Subscriber(endpoint) as keyed:
            eventually(lambda: keyed.is_verified("ada"))
        assert not plain.poll(300)


def test_reading_gaze_needs_a_grant_of_its_own(machines):
    rig, desk, _ = machines
    endpoint = free_endpoint()
    trust(desk, rig)
    trust(rig, desk, "desk")
    with (
        Publisher(endpoint, home=rig) as bridge,
        repeating(lambda: bridge.send(block())),
        SampleReceiver(endpoint, home=desk) as receiver,
    ):
        while not receiver.faults.counts["refused connections"]:
            assert receiver.receive(0.05) is None
        trust(rig, desk, "desk", gaze=True)
        assert receiver.receive(PATIENCE_S)


def test_a_host_with_no_pinned_key_is_never_dialled():
    with pytest.raises(GazewardError, match=r"gazeward keys --trust 127\.0\.0\.2"):
        Subscriber("tcp://127.0.0.2:5555")


def test_without_ipc_the_default_is_keyed_loopback(monkeypatch):
    monkeypatch.setattr(zmq, "has", lambda feature: feature != "ipc")
    assert str(locate("events", None, Home.locate())).startswith("tcp://127.0.0.1:")
    with verifying_agent(), Subscriber() as subscriber:
        eventually(lambda: subscriber.is_verified("ada"))


def test_a_second_publisher_cannot_take_over(endpoint):
    with Publisher(endpoint) as first:
        with pytest.raises(BusyError, match="Another bridge"):
            Publisher(endpoint)
        with repeating(lambda: first.send(block())), SampleReceiver(endpoint) as receiver:
            assert receiver.receive(PATIENCE_S)


@pytest.mark.parametrize(
    "text",
    ["", "ipc://@abstract", "ipc://here", "inproc://x", "tcp://127.0.0.1", "tcp://127.0.0.1:99999"],
)
def test_other_kinds_of_endpoint_are_refused(text):
    with pytest.raises(GazewardError, match="no endpoint"):
        Publisher(text)


@pytest.mark.parametrize("opener", [Publisher, Subscriber])
def test_a_socket_in_an_open_folder_is_refused(home, opener):
    (home / "open").mkdir()
    (home / "open").chmod(0o755)
    with pytest.raises(GazewardError, match="Other users can reach"):
        opener(f"ipc://{home}/open/socket")


def test_binding_never_deletes_a_file(home):
    (home / "notes").write_text("keep")
    with pytest.raises(GazewardError, match="no socket"):
        Publisher(f"ipc://{home}/notes")
    assert (home / "notes").read_text() == "keep"


def test_a_home_too_deep_for_a_socket_still_works(home):
    deep = Home.at(home / ("deep" * 30))
    with verifying_agent(home=deep), Subscriber(home=deep) as subscriber:
        eventually(lambda: subscriber.is_verified("ada"))
    for file in deep.sockets.iterdir():
        file.unlink()
    deep.sockets.rmdir()


def test_folders_and_files_are_private_whatever_the_umask(home):
    (home / "keys").mkdir()
    (home / "keys").chmod(0o777)
    umask = os.umask(0)
    try:
        assert Keyring().public_key
        paths = Home.locate().sockets, home / "keys", home / "keys" / "secret.key"
    finally:
        os.umask(umask)
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o700, 0o600]


def test_a_folder_of_another_user_is_refused(monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: os.geteuid() + 1)
    with pytest.raises(GazewardError, match="belongs to another user"):
        Subscriber()


def test_a_failed_write_leaves_the_old_file_alone(home, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    write_private(home / "file", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_private(home / "file", b"new")
    assert {file.name: file.read_bytes() for file in home.iterdir()} == {"file": b"old"}


def test_the_keys_command_pairs_lists_and_forgets(gazeward, machines):
    theirs = Keyring(machines[0]).public_key
    assert gazeward("keys").stdout == f"{Keyring().public_key}  this machine\n"
    paired = gazeward("keys", "--trust", "Rig-2", theirs.upper(), "--gaze", "--json")
    assert json.loads(paired.stdout)["trusted"] == {"rig-2": {"key": theirs, "gaze": True}}
    assert Keyring().secret_key not in paired.output
    assert theirs not in gazeward("keys", "--forget", "rig-2").stdout


@pytest.mark.parametrize(
    "arguments",
    [("--trust", "rig", "abc"), ("--trust", "../x", "a" * 64), ("--forget", "rig"), ("--gaze",)],
)
def test_the_keys_command_refuses_mistakes(gazeward, arguments):
    assert gazeward("keys", *arguments).exit_code == 2
    assert Keyring().peers() == {}


@pytest.mark.parametrize("name", ["secret.key", "peers.json"])
def test_damaged_keys_are_an_error_and_are_left_alone(name):
    file = Home.locate().keys / name
    file.write_bytes(b"\xff")
    with pytest.raises(GazewardError, match="damaged"):
        Publisher(free_endpoint())
    assert file.read_bytes() == b"\xff"


def test_a_deleted_lock_is_taken_again(home):
    lock = home / "sockets" / "samples.lock"
    with Publisher():
        lock.unlink()
        eventually(lock.exists)
        with pytest.raises(GazewardError, match="already running"):
            Publisher()


def test_admission_needs_no_event_loop_and_outlasts_a_fault(monkeypatch):
    """Windows' usual loop cannot wait for a ZeroMQ socket."""
    monkeypatch.delattr(asyncio, "new_event_loop")
    allows, faults = AccessList._allows, [RuntimeError("once")]

    def failing_once(self, key):
        if faults:
            raise faults.pop()
        return allows(self, key)

    monkeypatch.setattr(AccessList, "_allows", failing_once)
    endpoint = free_endpoint()
    with verifying_agent(endpoint), Subscriber(endpoint) as subscriber:
        eventually(lambda: subscriber.is_verified("ada"))
    assert not faults


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_a_writer_that_is_killed_leaves_nothing(tmp_path):
    program = (
        "import os, pathlib, sys; from gazeward_protocol.home import write_private\n"
        "os.fsync = lambda _: os._exit(9)\n"
        "write_private(pathlib.Path(sys.argv[1]), b'gaze')"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path / "ada.gaze"]).returncode == 9
    assert list(tmp_path.iterdir()) == []


def test_a_private_file_is_written_where_links_are_forbidden(tmp_path, monkeypatch):
    def forbidden(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(os, "link", forbidden)
    write_private(file := tmp_path / "ada.gaze", b"ga\nze")
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], b"ga\nze")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
