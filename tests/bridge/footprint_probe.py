"""Runs a command with no tracker and no LSL in reach, and prints what it loaded."""

import atexit
import sys

from bridge.fake_pylink import Host
from bridge.trials import gaze, session
from gazeward_bridge import eyelink
from gazeward_cli.main import main

if __name__ == "__main__":
    host = Host()
    host.script = session(host, gaze())
    sys.modules.update(pylink=host.module(), pylsl=None)
    eyelink.routes.port = host.port()
    eyelink.time = eyelink.link.time = eyelink.routes.time = host
    atexit.register(lambda: print(*sys.modules))
    main()
