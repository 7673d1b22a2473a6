"""The front end's fitted numbers: the speech detector's networks, and how treble follows the lower bands."""

import os
from functools import cache

from speakerid._support.arrays import Arrays
from speakerid._support.packing import unpack

FITTED_FILE = os.path.join(os.path.dirname(__file__), "detector.model")  # noqa: PTH118, PTH120


@cache
def fitted_arrays() -> Arrays:
    """What `train_detector` wrote to the bundled file."""
    with open(FITTED_FILE, "rb") as file:  # noqa: PTH123
        return unpack(file.read())
