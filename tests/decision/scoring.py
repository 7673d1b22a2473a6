import numpy as np

from speakerid.decision.scores import QUALITY_MEASURES, Scores


def scores_of(raw, seconds=3.0, crowding=0.0, **quality):
    """With each quality measure the same for all speakers, and 0 unless it is given."""
    rows = [np.broadcast_to(quality.get(name, 0.0), len(raw)) for name in QUALITY_MEASURES]
    return Scores(np.array(raw, float), np.array(rows), seconds, crowding)
