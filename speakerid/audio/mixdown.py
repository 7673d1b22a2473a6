"""From several channels to one."""

import numpy as np

from speakerid._support.arrays import Floats

# Adding a channel this opposed to another costs 3 dB. The parties of a call are near zero.
OPPOSED_CORRELATION = -0.5
# Polarity is plain from a fraction of the frames. A prime step does not lock onto common tones.
POLARITY_STEP = 7


class Mixdown:
    """Averages the channels, first inverting any that would cancel another.

    A channel keeps its polarity from block to block until a block shows it to be wrong.
    """

    def __init__(self) -> None:
        self._signs = np.ones(0)

    def push(self, samples: Floats) -> Floats:
        """Float32 [frames, channels], not empty, to [frames]."""
        channels = samples.shape[1]
        if channels == 1:
            return samples[:, 0]
        if len(self._signs) != channels:
            self._signs = np.ones(channels)
        self._align(samples[::POLARITY_STEP].T.astype(np.float64, order="C"))
        return samples @ (self._signs / channels).astype(np.float32)

    def _align(self, rows: Floats) -> None:
        rows -= rows.mean(axis=1, keepdims=True)
        scatter, signs = rows @ rows.T, self._signs
        sizes = np.sqrt(scatter.diagonal()) + np.finfo(np.float32).tiny
        correlations = scatter / np.outer(sizes, sizes)
        for channel in range(1, len(signs)):
            nearest = np.abs(correlations[channel, :channel]).argmax()
            if signs[channel] * signs[nearest] * correlations[channel, nearest] < OPPOSED_CORRELATION:
                signs[channel] *= -1
