"""Runs ONNX graphs on the calling thread."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray

# Windows builds can report through the system's tracing, which ORT_DISABLE_TELEMETRY leaves on.
onnxruntime.disable_telemetry_events()


class Graph:
    """A graph with one float32 input."""

    def __init__(self, content: bytes, output: str) -> None:
        options = onnxruntime.SessionOptions()
        # The agent shares its computer with an experiment: no pools, spinning or otherwise.
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self._outputs = [output]

    def __call__(self, batch: NDArray[np.floating]) -> NDArray[np.float32]:
        feed = {self._input: np.ascontiguousarray(batch, np.float32)}
        result: NDArray[np.float32] = self._session.run(self._outputs, feed)[0]
        return result
