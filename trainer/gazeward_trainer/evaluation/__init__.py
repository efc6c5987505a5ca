"""The papers' protocols, and the benchmarks of a model."""
