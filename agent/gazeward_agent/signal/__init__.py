"""Samples to fixations and saccades, after section 2 of Rigas, Komogortsev and Shadmehr (2016)."""
