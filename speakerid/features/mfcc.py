"""Mel-frequency cepstral coefficients, a step at a time: mel power, its logarithm, cepstra and deltas."""

from functools import cache

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.features.spectra import BIN_HERTZ, frames, power_spectra, to_hertz, to_mel, triangles
from speakerid.settings import FRAME_SAMPLES, HOP_SAMPLES

BANDS = 64
CEPSTRA = 40
FLOOR = 3e-5
"""Added to each band before the logarithm, as a share of the mean band power: what lies under it is not the voice."""

_CORNERS_HZ = to_hertz(np.linspace(to_mel(40), to_mel(7700), BANDS + 2))
BAND_HERTZ = _CORNERS_HZ[1:-1]
MEL_FILTERS = triangles(BIN_HERTZ, _CORNERS_HZ)
# The periodic Hann window confines a DC offset to the first two bins, which lie under the lowest filter.
_WINDOW = np.hanning(FRAME_SAMPLES + 1)[:-1].astype(np.float32)


def _filter_block(bands: slice) -> tuple[slice, slice, Floats]:
    used = np.flatnonzero(MEL_FILTERS[:, bands].any(axis=1))
    bins = slice(used[0], used[-1] + 1)
    return bins, bands, MEL_FILTERS[bins, bands].copy()


# Most of MEL_FILTERS is zeros, which products by block skip.
_FILTER_BLOCKS = [_filter_block(slice(*edges)) for edges in ((0, 32), (32, 48), (48, BANDS))]


def mfcc(samples: Floats, *, count: int = CEPSTRA) -> Floats:
    """[samples] at 16 kHz to [frames, 2 * count]: cepstra, then their deltas, every 20 ms."""
    return with_deltas(cepstra(log_mel(mel_power(samples)), count=count))


def mel_power(samples: Floats, *, at: Ints | None = None) -> Floats:
    """[frames, 64] of power in mel bands, for every frame or for those numbered in `at`."""
    framed = frames(samples, length=FRAME_SAMPLES, hop=HOP_SAMPLES)
    framed = framed.copy() if at is None else framed[at]
    framed *= _WINDOW
    spectra, power = power_spectra(framed), np.empty((len(framed), BANDS), np.float32)
    for bins, bands, filters in _FILTER_BLOCKS:
        np.matmul(spectra[:, bins], filters, out=power[:, bands])
    return power


def log_mel(power: Floats) -> Floats:
    """The natural logarithm of each band's power over the mean power, so that loudness drops out."""
    relative = power * np.float32(power.size / max(float(power.sum()), 1e-25))
    relative += FLOOR
    return np.log(relative, out=relative)


def cepstra(log_power: Floats, *, count: int = CEPSTRA) -> Floats:
    """[frames, bands] to [frames, count], by the orthonormal DCT-II."""
    return log_power @ cosine_basis(log_power.shape[1], count)


def with_deltas(rows: Floats) -> Floats:
    """Each row, then its slope from the row before to the row after. The ends are repeated."""
    padded = np.concatenate([rows[:1], rows, rows[-1:]])
    return np.concatenate([rows, (padded[2:] - padded[:-2]) * 0.5], axis=1)


def bands_between(low_hz: float, high_hz: float) -> slice:
    """The mel bands whose centres lie in a range."""
    return slice(*BAND_HERTZ.searchsorted([low_hz, high_hz]).tolist())


def feature_names(count: int = CEPSTRA) -> list[str]:
    return [f"{kind}{number}" for kind in ("mfcc", "delta") for number in range(count)]


@cache
def cosine_basis(bands: int, count: int) -> Floats:
    """[bands, count]"""
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count))) * np.sqrt(2 / bands)
    basis[:, 0] /= np.sqrt(2)
    return basis.astype(np.float32)
