"""Each reason of the agent's in plain words, with what to do about it."""

from gazeward_protocol.events import Reason

EXPLANATIONS: dict[Reason, str] = {
    Reason.NO_AGENT: "The agent is not running. Start it with `gazeward agent --user NAME`.",
    Reason.NO_SAMPLES: (
        "No samples are arriving. Between trials that is normal; otherwise check `gazeward bridge`."
    ),
    Reason.NO_EYE: "The tracker sees no eye. Sit in front of it and look at the screen.",
    Reason.NO_USER: "The agent has nobody to verify. Name someone with `gazeward expect NAME`.",
    Reason.NOT_ENROLLED: "This person is not enrolled. Run `gazeward enroll NAME`.",
    Reason.BAD_ENROLMENT: (
        "The enrolment or the calibration cannot be read. `gazeward users list` says why."
    ),
    Reason.NOT_LIVE: "This gaze is replayed or simulated, which counts only with `--allow-replay`.",
    Reason.OTHER_EYE: (
        "The tracker follows an eye that is not enrolled. Track the other one, or add this one "
        "with `gazeward enroll NAME --add`."
    ),
    Reason.UNSUPPORTED_RATE: "The sampling rate is not supported. Use 250 to 2000 Hz.",
    Reason.POOR_SIGNAL: (
        "The signal is too poor. Check the camera's focus and thresholds, and any glare on glasses."
    ),
    Reason.GATHERING: "Still gathering evidence. Keep looking at the screen as usual.",
    Reason.UNFAMILIAR_SETUP: (
        "The model has not seen a set-up like this one, so it needs more gaze to be sure. "
        "`gazeward calibrate` with a few colleagues makes it quicker."
    ),
    Reason.AFTER_GAP: "The eye was away, so fresh gaze has to show that this is the same person.",
    Reason.GAZE_CHANGED: "The eye has begun to move differently. Someone else may have sat down.",
    Reason.NO_MOVEMENT: "The eye hardly moves. Read something, or look around the screen.",
    Reason.MATCH: "The eye movements match the enrolment.",
    Reason.MISMATCH: (
        "The eye movements do not match the enrolment. The enrolled person can undo this by "
        "continuing to look at the screen."
    ),
    Reason.STILL_EYE: "The eye is too still to be a living one.",
    Reason.LOOPED_GAZE: "The same gaze is repeating, as a recording would.",
    Reason.ENROLMENT_REPLAYED: "This is the enrolment's own recording, played back.",
}
