"""XDF and ioHub files, written from their formats' descriptions."""

import struct

import numpy as np


def xdf_stream(name, values, stamps_s, channels=(), rate_hz=500, kind="Gaze"):
    """Each of `channels` is an eye, a type and a unit."""
    described = "".join(
        f"<channel><eye>{eye}</eye><type>{axis}</type><unit>{unit}</unit></channel>"
        for eye, axis, unit in map(str.split, channels)
    )
    desc = f"<desc><channels>{described}</channels></desc>" if channels else "<desc/>"
    header = (
        f"<info><name>{name}</name><type>{kind}</type><nominal_srate>{rate_hz}</nominal_srate>"
        f"<channel_count>{values.shape[1]}</channel_count><channel_format>float32</channel_format>"
        f"{desc}</info>"
    )
    rows = np.zeros(
        len(values), [("size", "u1"), ("stamp", "<f8"), ("own", "<f4", values.shape[1])]
    )
    rows["size"], rows["stamp"], rows["own"] = 8, stamps_s, values
    return header.encode(), [rows[at : at + 250] for at in range(0, len(rows), 250)]


def xdf(*streams):
    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    chunks = [chunk(1, b"<info><version>1.0</version></info>")]
    chunks += [chunk(2, struct.pack("<I", n) + header) for n, (header, _) in enumerate(streams, 1)]
    for number, (_, parts) in enumerate(streams, 1):
        chunks += [chunk(3, struct.pack("<IBI", number, 4, len(p)) + p.tobytes()) for p in parts]
    return b"XDF:" + b"".join(chunks)


def save_iohub(path, codes=(), **fields):
    """One table holds these fields, and the other is empty, as ioHub leaves it."""
    import h5py

    rows = np.rec.fromarrays(np.broadcast_arrays(*fields.values()), names=list(fields))
    used = "Monocular" if "gaze_x" in fields else "Binocular"
    with h5py.File(path, "w") as store:
        for kind in ("Monocular", "Binocular"):
            own = rows if kind == used else rows[:0]
            store[f"data_collection/events/eyetracker/{kind}EyeSampleEvent"] = own
        listed = np.array([*enumerate(codes, 1)], [("session_id", "u4"), ("code", "S24")])
        store["data_collection/session_meta_data"] = listed
    return path
