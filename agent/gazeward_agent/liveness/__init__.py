"""Notices gaze that is not from a live eye: still, looped, or the enrolment played back."""
