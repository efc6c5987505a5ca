"""Holland and Komogortsev's liveness test: an SVM against artificial recordings."""
