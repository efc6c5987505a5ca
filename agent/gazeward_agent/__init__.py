"""The identity core, its model, the enrolment store and the daemon."""
