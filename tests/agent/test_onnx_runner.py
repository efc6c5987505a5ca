import runpy

import onnxruntime

from gazeward_agent import onnx_runner


def test_telemetry_is_turned_off_before_any_graph_is_loaded(monkeypatch):
    """Only Windows would show the difference, so the call itself is what is checked."""
    calls = []
    monkeypatch.setattr(onnxruntime, "disable_telemetry_events", lambda: calls.append("off"))
    runpy.run_path(onnx_runner.__file__)
    assert calls == ["off"]
