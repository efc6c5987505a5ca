"""Each reason in plain words, for everything that shows one to a person."""

from typing import NamedTuple

from gazeward_protocol.events import Reason


class Explanation(NamedTuple):
    meaning: str
    remedy: str  # empty where there is nothing to put right

    def __str__(self) -> str:
        return f"{self.meaning} {self.remedy}".strip()


LAG_REMEDY = (
    "The publisher must send samples as they come, timed by a clock that never halts. Restart it."
)
_EXPLANATIONS = {
    Reason.NO_AGENT: (
        "No agent is answering.",
        "Start one with `gazeward agent`, or wait if it is starting. Over TCP, also compare "
        "`gazeward keys` at both ends.",
    ),
    Reason.NO_SAMPLES: (
        "No fresh gaze is arriving.",
        "Unless this is a pause between trials, start the recording and a bridge, which "
        "`gazeward bridge --help` lists. If they run, see `gazeward doctor`.",
    ),
    Reason.NO_EYE: (
        "The tracker sees no eye.",
        "Sit in front of it, and check the camera's image.",
    ),
    Reason.NO_USER: (
        "The agent has nobody to verify.",
        "Name somebody with `gazeward expect NAME`, or give it --anyone.",
    ),
    Reason.NOT_ENROLLED: (
        "The expected user is not enrolled, or nobody is.",
        "Enrol them with `gazeward enroll NAME`.",
    ),
    Reason.BAD_ENROLMENT: (
        "The enrolment or the site calibration cannot be used.",
        "`gazeward users list` and the agent's log say why, and what to do.",
    ),
    Reason.NOT_LIVE: (
        "This gaze is replayed or simulated.",
        "Use a tracker or, for a test, start the agent with --allow-replay.",
    ),
    Reason.OTHER_EYE: (
        "The tracked eye is not the enrolled one, so verifying takes longer and fails more often.",
        "Track the enrolled eye, or add this one with `gazeward enroll NAME --add`.",
    ),
    Reason.UNSUPPORTED_RATE: (
        "The model does not cover this sampling rate, or the samples come from a slower tracker.",
        "Set the tracker to between 250 and 2000 Hz, and do not hold or interpolate its samples.",
    ),
    Reason.POOR_SIGNAL: (
        "The signal is too noisy or too often lost.",
        "Adjust the camera's focus and thresholds, and calibrate the tracker again.",
    ),
    Reason.GATHERING: (
        "There is not yet enough evidence either way.",
        "Keep reading or looking around.",
    ),
    Reason.UNFAMILIAR_SETUP: (
        "Others known here resemble the enrolled person, so it takes more evidence to verify.",
        "Keep reading or looking around. `gazeward doctor` says who they are.",
    ),
    Reason.MANY_TRIES: (
        "Much gaze has come near to matching, so it takes more evidence for now.",
        "Keep reading. This wears off within hours, or at once with `gazeward expect --forgive`.",
    ),
    Reason.AMBIGUOUS: (
        "The eye movements match somebody else who is known here about as well.",
        "`gazeward doctor` says who score alike, and what to do if they are one person.",
    ),
    Reason.AFTER_GAP: (
        "The eye was away, and somebody else may have sat down.",
        "Keep looking. If the task itself pauses this long, raise swap_s under [core].",
    ),
    Reason.GAZE_CHANGED: (
        "The latest gaze is unlike that before it, so somebody else may have sat down.",
        "If it is still them, keep looking.",
    ),
    Reason.NO_MOVEMENT: (
        "The eye has moved too little to keep the evidence fresh.",
        "Read something, or look around.",
    ),
    Reason.MATCH: (
        "The eye movements match the enrolment.",
        "",
    ),
    Reason.MISMATCH: (
        "The eye movements are somebody else's.",
        "If this is the enrolled person, keep looking: it takes longer than usual.",
    ),
    Reason.STILL_EYE: (
        "The eye is stiller than a living one.",
        "Check that the tracker follows a real pupil.",
    ),
    Reason.LOOPED_GAZE: (
        "The same gaze is repeating, as a recording in a loop does.",
        "Find out what is feeding the bridge.",
    ),
    Reason.ENROLMENT_REPLAYED: (
        "This gaze is the enrolment itself, played back.",
        "Find out what is feeding the bridge; for a test, use another recording.",
    ),
    Reason.UNKNOWN: (
        "The agent gave a reason that is newer than this program.",
        "Run `gazeward status` where the agent is, and upgrade gazeward here.",
    ),
}


def explain(reason: Reason) -> Explanation:
    return Explanation(*_EXPLANATIONS[reason])
