"""Samples in, verdicts out, with no socket, clock or file: extract, compare, decide."""
