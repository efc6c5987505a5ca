"""Plays whoever is at the tracker. Each line of input says who that is from then on.

`seat.py gaze` publishes simulated people as live gaze, for the real agent; a line is a person's
number. `seat.py events` stands in for the agent; a line is a state.
"""

import sys
import threading
import time
from itertools import count

from gazeward_protocol import Publisher
from gazeward_protocol.home import Home
from gazeward_protocol.testing import FakeAgent


def publish_gaze(lines):
    from gazeward_bridge.simulator import simulate

    def follow():
        for line in lines:
            people.append(int(line))

    people, sent = [int(next(lines))], 0
    threading.Thread(target=follow, daemon=True).start()
    with Publisher() as tracker:
        tracker.begin(rate_hz=1000, eyes="L")
        start_s = time.monotonic()
        for take in count(time.time_ns() % 10**6):  # gaze that came twice would be a loop
            person = people[-1]
            for block in simulate(person, 10, take=take).split(100):
                if person != people[-1]:
                    break
                time.sleep(max(start_s + (sent + len(block)) / 1000 - time.monotonic(), 0))
                for x_deg, y_deg in block.gaze_deg[:, 0].tolist():
                    tracker.push(sent := sent + 1, x_deg, y_deg)


def publish_events(lines):
    agent = FakeAgent(Home.locate())
    for line in lines:
        agent.set(line.strip())


if __name__ == "__main__":
    {"gaze": publish_gaze, "events": publish_events}[sys.argv[1]](sys.stdin)
