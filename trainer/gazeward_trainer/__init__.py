"""Data sets, fitting, export and evaluation."""
