"""Where a sound's spectrum ends, and filling in the treble that a low sample rate or a codec took away.

Left empty, the missing bands would be the most striking thing that two voices share.
"""

from functools import cache

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.features.fitted import fitted_arrays
from speakerid.features.mfcc import BAND_HERTZ, BANDS, FLOOR, bands_between
from speakerid.settings import SAMPLE_RATE

FULL_HZ = SAMPLE_RATE / 2
NARROWBAND_HZ = 4300.0
"""Speech that ends by here is compared in the telephone band."""
NARROWBAND_DROP = 10 ** (-30 / 10)
EMPTY_SHARE = 10 ** (-38 / 10)
"""Of the mean band's power."""
CLIFF_DROP, CLIFF_BANDS = 10 ** (-22 / 10), 4
SLOPE_DROP = 10 ** (-4 / 10)
"""A band this far under the one before it is already on the cliff."""
_UNDER_EDGE, _OVER_EDGE = bands_between(2000, 3400), bands_between(4400, 7000)


def bandwidth_hz(power: Floats) -> float:
    """Where [frames, 64] of mel power falls off a cliff for good, from 3400 Hz up; 8000 if it never does."""
    spectrum = (np.ones(len(power), np.float32) @ power).tolist()
    empty, edge_hz = EMPTY_SHARE * sum(spectrum) / BANDS, FULL_HZ
    for band in range(_UNDER_EDGE.stop + 1, BANDS) if spectrum[-1] < empty else ():
        if max(spectrum[band:]) < min(empty, CLIFF_DROP * max(spectrum[band - CLIFF_BANDS : band])):
            first_lost = band
            while first_lost > band - CLIFF_BANDS and spectrum[first_lost - 1] < SLOPE_DROP * spectrum[first_lost - 2]:
                first_lost -= 1
            edge_hz = float(BAND_HERTZ[first_lost])
            break
    is_call = sum(spectrum[_OVER_EDGE]) < NARROWBAND_DROP * sum(spectrum[_UNDER_EDGE])
    return min(edge_hz, 4000.0) if is_call else edge_hz


def with_treble(power: Floats, edge_hz: float) -> Floats:
    """[frames, 64] of mel power in which the bands from `edge_hz` up are as speech with those lower bands has them.

    They get their expectation, and its scatter from a fixed table: the expectation alone is smoother than any voice,
    which would again mark all such recordings alike.
    """
    kept, fitted = int(BAND_HERTZ.searchsorted(edge_hz)), fitted_arrays()
    rows, level = relative_log_power(power)
    mean, centre, draws = rows.mean(axis=0), fitted["treble.mean"], fitted["treble.draws"]
    (between, _), (within, scatter) = _conditional("between", kept), _conditional("within", kept)
    treble = centre[kept:] + (mean - centre)[:kept] @ between + (rows - mean)[:, :kept] @ within
    treble += draws[:, kept - BANDS :].take(np.arange(len(rows)) + len(rows), axis=0, mode="wrap") @ scatter
    return np.hstack([power[:, :kept], np.maximum(np.exp(treble) - FLOOR, 0) * level], dtype=np.float32)


def relative_log_power(power: Floats) -> tuple[Floats, float]:
    """[frames, 64] of log power over the mean of the bands that all speech has, and that mean."""
    level = max(float(power[:, : _UNDER_EDGE.stop].mean()), 1e-25)
    return np.log(power / level + FLOOR), level


@cache
def _conditional(covariance: str, kept: int) -> tuple[Floats, Floats]:
    """Of a Gaussian's last bands given the first `kept`: the regression, and a factor of the remaining covariance."""
    factor = np.linalg.cholesky(fitted_arrays()[f"treble.{covariance}"]).T
    return np.linalg.solve(factor[:kept, :kept], factor[:kept, kept:]), factor[kept:, kept:]
