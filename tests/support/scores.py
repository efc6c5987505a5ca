"""Made-up scores whose properties are known."""

import numpy as np

from gazeward_trainer.evaluation.scores import Scores


def true_ratios(count, seed=0):
    """Log-likelihood ratios that are calibrated by construction."""
    random = np.random.default_rng(seed)
    return random.normal(2, 2, count), random.normal(-2, 2, count)


def windows_of(people, windows, seed=0):
    """Scores in which each person's windows are alike."""
    random = np.random.default_rng(seed)
    whole = random.normal(size=(people, people)) + 2 * np.eye(people)
    mates = np.repeat(np.arange(people), windows)
    return Scores(whole[mates], [f"p{i:03}" for i in range(people)], mates)
