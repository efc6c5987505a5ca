"""Training the learned matcher. Only this package imports torch."""
