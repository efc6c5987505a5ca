import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeward_protocol.receiver import decode_block
from gazeward_protocol.transport import wire
from protocol.fuzz_wire import SOUND, check

ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.binary()
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def test_the_starting_points_are_sound():
    samples, event = map(msgspec.msgpack.encode, SOUND)
    assert len(decode_block(samples)) == 3
    assert wire.decode_event(event).state == "verified"


@settings(max_examples=200)
@given(st.sampled_from(SOUND), st.data())
def test_any_value_under_any_key(message, data):
    key = data.draw(st.sampled_from(sorted(message)))
    value = data.draw(ANYTHING)
    if isinstance(message[key], dict):
        value = message[key] | {data.draw(st.sampled_from(sorted(message[key]))): value}
    check(msgspec.msgpack.encode(message | {key: value}))


def test_every_truncation_and_many_changed_bytes():
    for payload in map(msgspec.msgpack.encode, SOUND):
        for place in range(len(payload)):
            check(payload[:place])
            for byte in b"\x00\x7f\x81\x91\xc0\xc1\xc6\xc7\xcb\xd6\xdb\xdd\xdf\xff":
                check(payload[:place] + bytes([byte]) + payload[place + 1 :])
