"""The front end's fitted numbers: the speech detector's networks, and how treble follows the lower bands."""

import os
import zlib
from functools import cache

from speakerid._support.arrays import Arrays
from speakerid._support.packing import unpack

FITTED_FILE = os.path.join(os.path.dirname(__file__), "detector.model")  # noqa: PTH118, PTH120
FRONT_END_VERSION = 2
"""Raise it when the same audio gives other speech or features, and stores will rebuild their models."""


@cache
def fitted_arrays() -> Arrays:
    """What `train_detector` wrote to the bundled file."""
    with open(FITTED_FILE, "rb") as file:  # noqa: PTH123
        return unpack(file.read())


@cache
def front_end_fingerprint() -> tuple[int, ...]:
    return FRONT_END_VERSION, *(zlib.crc32(array.data) for array in fitted_arrays().values())
