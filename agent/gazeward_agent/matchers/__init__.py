"""Matchers: each owns its extractor, template, comparison and part of the model."""
