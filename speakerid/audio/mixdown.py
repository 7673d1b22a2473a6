"""From several channels to one."""

import numpy as np

from speakerid.arrays import Floats

# Adding a channel this opposed to the others costs 3 dB. The parties of a call are near zero.
OPPOSED_CORRELATION = -0.5
# Polarity is plain from a fraction of the frames. A prime step does not lock onto common tones.
POLARITY_STEP = 7


class Mixdown:
    """Averages the channels, first inverting any that would cancel the others.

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
        mix_energy = scatter[0, 0]
        for channel in range(1, len(signs)):
            energy = scatter[channel, channel]
            shared = signs[:channel] @ scatter[:channel, channel]
            if signs[channel] * shared < OPPOSED_CORRELATION * np.sqrt(abs(mix_energy * energy)):
                signs[channel] *= -1
            mix_energy += energy + 2 * signs[channel] * shared
