"""Kaldi's log mel filterbank, which is what pretrained speaker encoders were trained on."""

from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.features.spectra import BIN_HERTZ, frames, power_spectra, to_mel, triangles

BANDS = 80
LENGTH_SAMPLES, STEP_SAMPLES = 400, 160
PRE_EMPHASIS = 0.97

_CORNERS_MEL = np.linspace(to_mel(20), to_mel(8000), BANDS + 2)
_FILTERS = triangles(to_mel(BIN_HERTZ), _CORNERS_MEL)
_LEAST_POWER = np.finfo(np.float32).eps


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """The two things in which families of encoders differ."""

    full_scale: float
    window: Floats

    def log_filterbank(self, samples: Floats, *, at: Ints | None = None) -> Floats:
        """[samples] at 16 kHz, from -1 to 1, to [frames, 80]: every whole 10 ms frame, or those numbered in `at`."""
        framed = frames(samples, length=LENGTH_SAMPLES, hop=STEP_SAMPLES)
        framed = (framed if at is None else framed[at]) * np.float32(self.full_scale)
        framed -= framed.mean(axis=1, keepdims=True)
        framed[:, 1:] -= PRE_EMPHASIS * framed[:, :-1]
        framed[:, 0] *= 1 - PRE_EMPHASIS
        framed *= self.window
        return np.log(np.maximum(power_spectra(framed) @ _FILTERS, _LEAST_POWER))


WESPEAKER = FrontEnd(32768, np.hamming(LENGTH_SAMPLES).astype(np.float32))
THREE_D_SPEAKER = FrontEnd(1, (np.hanning(LENGTH_SAMPLES) ** 0.85).astype(np.float32))  # Povey's window
