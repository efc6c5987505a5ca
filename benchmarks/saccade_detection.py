"""Detected saccades against the labels that the authors of the lookatpoint data gave."""

import lzma

import numpy as np
from _data import DATA

from gazeward_agent.matchers.cemb import CembExtractor
from gazeward_agent.signal import columns as c
from gazeward_agent.signal.ivt import RIGAS
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.files import read_recording

SACCADE_LABEL = 2


def labelled(path, trace):
    """Start and end in ms, and amplitude in degrees, of each labelled saccade."""
    with lzma.open(path, "rt") as text:
        marked = np.loadtxt(text, delimiter=",", skiprows=1, usecols=3) == SACCADE_LABEL
    first, stop = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).T
    last = stop - 1
    size = np.hypot(trace.x_deg[last] - trace.x_deg[first], trace.y_deg[last] - trace.y_deg[first])
    return trace.time_ms[first], trace.time_ms[last], size


def score(path):
    """Counts, and the onset errors. A detection takes the largest label that it overlaps."""
    trace = trace_of(read_recording(path))
    starts, ends, sizes = labelled(path, trace)
    rows = CembExtractor(trace.rate_hz).push(trace)
    found = rows[rows[:, c.KIND] == c.SACCADE]
    onsets, offsets = found[:, c.START_MS], found[:, c.START_MS] + found[:, c.DURATION_MS]
    overlap = (onsets[:, None] <= ends) & (offsets[:, None] > starts)
    true = overlap.any(axis=1)
    taken = np.where(overlap, np.nan_to_num(sizes), -1).argmax(axis=1)[true]
    large = sizes >= RIGAS.min_saccade_deg
    hit = np.isin(np.arange(len(sizes)), taken)
    counts = (len(found), true.sum(), large.sum(), (hit & large).sum(), len(sizes), hit.sum())
    return np.array(counts), onsets[true] - starts[taken]


def report(name, counts, errors_ms):
    found, true, large, large_hit, labels, hit = counts
    precision, recall = true / found, large_hit / large
    print(
        f"{name:6}{large:7}{precision:11.1%}{recall:8.1%}"
        f"{2 * precision * recall / (precision + recall):7.1%}"
        f"{np.median(np.abs(errors_ms)):10.0f}{labels:12}{hit / labels:8.1%}"
    )


def main():
    paths = sorted((DATA / "lookatpoint").glob("*.csv.xz"))
    counts, errors = zip(*map(score, paths), strict=True)
    print(f"Labels of {RIGAS.min_saccade_deg} deg or more, then of any size; median onset error")
    print("       labels  precision  recall     F1  onset ms  all labels  recall")
    for path, *result in zip(paths, counts, errors, strict=True):
        report(path.name.split(".")[0], *result)
    report("all", sum(counts), np.concatenate(errors))


if __name__ == "__main__":
    main()
