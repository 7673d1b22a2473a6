"""Placing a change of speaker to the frame, which windows of a second cannot."""

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.features.mfcc import cepstra, log_mel
from speakerid.timeline.buffer import Stretch

REACH_FRAMES = 35
MODELLED_FRAMES = 200
KEPT_FRAMES = 15
"""Neither side is cut to less."""
CEPSTRA = 24
SHRINKAGE_FRAMES = 60
"""Each side's covariance leans on that of both, as if on this many more frames."""
PAUSE_NATS = 3.0
"""For each frame of a pause at the change, up to `LONG_PAUSE_FRAMES`."""
LONG_PAUSE_FRAMES = 20
FRAME_NATS = 10.0
"""No one frame counts for more than this."""


def best_change(speech: Stretch, near: int, *, latest: int) -> int:
    """The index at which the second of two voices starts in `speech`: close to `near` and `latest` at most.

    Each voice is a Gaussian over the cepstra on its side. Both come from this recording, so the microphone and the
    distance to it help here, and no enrollment is needed.
    """
    low, high = max(near - REACH_FRAMES, KEPT_FRAMES), min(near + REACH_FRAMES, len(speech) - KEPT_FRAMES, latest)
    if not low <= near <= high:
        return near
    first = max(0, near - MODELLED_FRAMES)
    rows = cepstra(log_mel(speech.power[first : near + MODELLED_FRAMES]), count=CEPSTRA).astype(np.float64)
    rows -= rows.mean(axis=0)
    shared = rows.T @ rows / len(rows) + 1e-3 * np.eye(CEPSTRA)
    # The frames in doubt would vouch for the side that they were given to, so they are not modelled.
    before, after = rows[: low - first], rows[high - first :]
    doubtful = rows[low - first : high - first]
    lead = (_log_density(doubtful, before, shared) - _log_density(doubtful, after, shared)).clip(
        -FRAME_NATS, FRAME_NATS
    )
    pauses = np.minimum(np.diff(speech.frames[low - 1 : high + 1]) - 1, LONG_PAUSE_FRAMES)
    return low + int((np.append(0, lead.cumsum()) + PAUSE_NATS * pauses).argmax())


def _log_density(rows: Floats, examples: Floats, shared: Floats) -> Floats:
    """Of each row under the Gaussian of `examples`, up to a constant."""
    mean = examples.mean(axis=0)
    centred, offsets = examples - mean, rows - mean
    covariance = (centred.T @ centred + SHRINKAGE_FRAMES * shared) / (len(examples) + SHRINKAGE_FRAMES)
    return -0.5 * (np.vecdot(offsets @ np.linalg.inv(covariance), offsets) + np.linalg.slogdet(covariance)[1])
