"""A whole pylink experiment that notes, for each trial, whether the participant is the same.

Start `gazeward agent` first, and leave it running. Nobody is enrolled, and no bridge is needed,
since psychopy_feed.py hands the gaze over. With a bridge, leave out the lines that use `feed`.

    python same_participant.py 100.1.1.1 trials.csv
"""

import csv
import sys

import pylink
from psychopy_feed import GazeFeed

from gazeward_protocol import Participant

SCREEN_PX, SCREEN_MM, DISTANCE_MM = (1680, 1050), (474, 297), 550  # measure your own
BLOCKS, TRIALS, TRIAL_FRAMES = 2, 10, 300


def run(tracker, feed, save_row):
    """Start this after calibrating, so that the first gaze is the participant's."""
    participant = Participant(tracker.sendMessage)  # 1: follow whoever is there now
    for block in range(1, BLOCKS + 1):
        input(f"Press Enter to start block {block}.")  # a break, of any length
        for trial in range(1, TRIALS + 1):
            tracker.sendMessage(f"TRIALID {(block - 1) * TRIALS + trial}")
            tracker.startRecording(1, 1, 1, 1)
            for _ in range(TRIAL_FRAMES):
                pylink.msecDelay(16)  # draw your stimulus here
                feed.pump()
            tracker.stopRecording()
            feed.pump()
            answer = participant.trial()  # 2: "same", "different" or "undecided"
            tracker.sendMessage("TRIAL_RESULT 0")
            save_row([block, trial, answer])
    print(participant.end())  # 3: before the EDF is closed, since it gets the summary too


def main(address, table):
    with open(table, "x", newline="") as file:  # noqa: PTH123
        rows = csv.writer(file)
        rows.writerow(["block", "trial", "participant"])
        tracker = pylink.EyeLink(address)
        tracker.openDataFile("stay.edf")
        feed = GazeFeed(tracker, SCREEN_PX, SCREEN_MM, DISTANCE_MM)
        try:
            run(tracker, feed, rows.writerow)
        finally:
            feed.close()
            tracker.closeDataFile()
            tracker.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
