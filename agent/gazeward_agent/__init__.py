"""The identity core, its model, the enrolment store and the daemon."""

import os

# ONNX Runtime reads this when imported. Otherwise it stores a device id and reports to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
