"""Enrolling people and calibrating the site, from files or from the live stream."""
