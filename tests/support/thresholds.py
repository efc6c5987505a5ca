"""Putting gaze just above or below the threshold, whatever the model makes of it."""

import copy

from gazeward_agent.scoring.gallery import Gallery
from gazeward_agent.scoring.identification import evidence_of


def leaving_margin(scorer, people, gaze, margin):
    """A scorer with its threshold so far below the score of all this gaze."""
    moved = copy.copy(scorer)
    moved.threshold += evidence_of(scorer, scorer.encoded(gaze), people).margin - margin
    moved.usual_threshold = moved.threshold
    return moved


_weigh = Gallery.weigh


def weighing_at_most(margin):
    """A `Gallery.weigh` by which no gaze gets further above the threshold than this."""

    def weigh(gallery, gaze, **options):
        evidence = _weigh(gallery, gaze, **options)
        return evidence and evidence._replace(margin=min(evidence.margin, margin))

    return weigh
