"""The benchmarks of a fitted model, on people that it has not seen."""
