"""A stretch of speech with its silence removed: what every classifier is given."""

from dataclasses import dataclass, field

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.audio.degrade import TELEPHONE_HZ
from speakerid.audio.silence import find_speech
from speakerid.features.mfcc import BAND_HERTZ, CEPSTRA, cepstra, log_mel, mel_power, with_deltas
from speakerid.settings import FRAME_SECONDS

WINDOW_FRAMES = 250
"""Speech is judged in windows of at most 5 s, so that a long recording costs no more memory than a short one."""
MEAN_SHARE = 0.5
"""How much of the cepstral mean is removed. The mean holds the microphone, but the voice as well."""
NARROWBAND_DROP = 10 ** (-30 / 10)


def _bands_between(low_hz: float, high_hz: float) -> slice:
    return slice(*BAND_HERTZ.searchsorted([low_hz, high_hz]).tolist())


TELEPHONE_BANDS = _bands_between(TELEPHONE_HZ[0] - 20, TELEPHONE_HZ[1] + 50)
TELEPHONE_CEPSTRA = 32
_UNDER_EDGE, _OVER_EDGE = _bands_between(2000, 3400), _bands_between(4400, 7000)


@dataclass(frozen=True, eq=False)
class Speech:
    samples: Floats
    """The 16 kHz audio around the speech, silence included. Windows of one piece share it."""
    frames: Ints
    """The numbers of the frames that are speech; frame i starts at sample 320 i."""
    power: Floats
    """[frames, 64], their mel power."""
    narrowband: bool
    """Whether the sound ends near 4 kHz, as a telephone call does, whatever the file's sample rate."""
    memo: dict[object, Floats] = field(default_factory=dict, repr=False)
    """Costly results that more than one stage needs."""

    @property
    def seconds(self) -> float:
        return len(self.frames) * FRAME_SECONDS

    def __getitem__(self, stretch: slice) -> "Speech":
        return Speech(self.samples, self.frames[stretch], self.power[stretch], self.narrowband)

    def windows(self) -> list["Speech"]:
        """The fewest equal stretches of at most 5 s."""
        total = len(self.frames)
        count = -(-total // WINDOW_FRAMES)
        return [self[total * index // count : total * (index + 1) // count] for index in range(count)]


def extract_speech(samples: Floats) -> Speech:
    """Remove the silence from [samples] at 16 kHz and take the spectra of what is left."""
    frames = find_speech(samples).is_speech.nonzero()[0]
    power = mel_power(samples, at=frames)
    return Speech(samples, frames, power, is_narrowband(power))


def is_narrowband(power: Floats) -> bool:
    """Whether [frames, 64] of mel power falls off a cliff above the telephone band."""
    spectrum = np.ones(len(power), np.float32) @ power
    return bool(spectrum[_OVER_EDGE].sum() < NARROWBAND_DROP * spectrum[_UNDER_EDGE].sum())


def cepstral_features(power: Floats, *, narrowband: bool) -> Floats:
    """[frames, 64] of mel power to MFCCs and deltas, from the whole band (80 columns) or the telephone's (64)."""
    if narrowband:
        rows = cepstra(log_mel(power[:, TELEPHONE_BANDS]), count=TELEPHONE_CEPSTRA)
    else:
        rows = cepstra(log_mel(power), count=CEPSTRA)
    rows -= np.full(len(rows), MEAN_SHARE / len(rows), np.float32) @ rows
    return with_deltas(rows)
