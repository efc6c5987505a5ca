"""One recording's tables, piece by piece as its samples come."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazeward_agent.matchers import cemb, cemp, learned
from gazeward_agent.matchers.cemp import features
from gazeward_agent.matchers.extraction import as_left, eyes_of
from gazeward_agent.matchers.learned.pooling import EMBEDDING, WEIGHT
from gazeward_agent.matchers.learned.waveforms import WaveformExtractor
from gazeward_agent.model import Model
from gazeward_agent.signal import columns
from gazeward_agent.signal.tables import Rows
from gazeward_agent.signal.trace import Tracer
from gazeward_protocol.samples import Eye, SampleBlock, StreamInfo

Table: TypeAlias = dict[str, NDArray[Any]]
TABLES = EVENTS, FEATURES, EMBEDDINGS = "events", "features", "embeddings"

_VIGORS = [feature.name for feature in cemb.FEATURES if feature.group == "vigor"]


class Tabulator:
    """Turns recordings into tables. A model without the learned matcher gives no embeddings."""

    def __init__(self, model: Model) -> None:
        self._cemb = cemb.CembMatcher(model, "sm")
        has_network = learned.PART in model.manifest.parts
        self._learned = learned.LearnedMatcher(model) if has_network else None
        self.names = TABLES if has_network else (EVENTS, FEATURES)

    def pieces(self, blocks: Iterable[SampleBlock]) -> Iterator[tuple[str, Table]]:
        """Yield each piece with its table's name. Only the scanpath is held, at 3 MB an hour."""
        eyes: dict[Eye, _Eye] = {}
        for block in blocks:
            eyes = eyes or {eye: _Eye(block.stream, eye) for eye in eyes_of(block.stream)}
            for eye, own in eyes.items():
                trace = own.tracer.push(block)
                own.scanpath.append(own.cemp.push(trace))
                events = self._cemb.encode(own.cemb.push(trace))
                yield EVENTS, _of(eye, event_table(events, _VIGORS))
                if self._learned:
                    encoded = self._learned.encode(own.waveforms.push(as_left(trace, eye)))
                    yield EMBEDDINGS, _of(eye, _embedding_table(encoded))
        for eye, own in eyes.items():
            values = features(np.vstack(own.scanpath))[:, None]
            yield (
                FEATURES,
                _of(eye, dict(zip((f.name for f in cemp.FEATURES), values, strict=True))),
            )


class _Eye:
    def __init__(self, stream: StreamInfo, eye: Eye) -> None:
        self.tracer = Tracer(stream, eye)
        self.cemb = cemb.CembExtractor(stream.rate_hz)
        self.cemp = cemp.CempExtractor(stream.rate_hz)
        self.waveforms = WaveformExtractor(stream.rate_hz)
        self.scanpath: list[Rows] = []


def event_table(rows: Rows, more_columns: Iterable[str] = ()) -> Table:
    kinds = np.where(rows[:, columns.KIND] == columns.SACCADE, "saccade", "fixation")
    return {**dict(zip((*columns.COLUMNS, *more_columns), rows.T, strict=True)), "kind": kinds}


def _embedding_table(encoded: Rows) -> Table:
    """Each saccade's vector and weight. The matcher compares their weighted mean."""
    axes = (encoded[:, EMBEDDING:] / encoded[:, [WEIGHT]]).astype(np.float32).T
    return {
        "done_ms": encoded[:, 0],
        "weight": encoded[:, WEIGHT].astype(np.float32),
        **{f"e{n}": axis for n, axis in enumerate(axes)},
    }


def _of(eye: Eye, table: Table) -> Table:
    return {"eye": np.full(len(next(iter(table.values()))), eye), **table}
