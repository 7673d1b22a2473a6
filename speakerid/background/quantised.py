"""Matrices kept at one byte a number. The rounding is far below the noise in what they hold."""

import numpy as np

from speakerid._support.arrays import Arrays, Floats


def quantise(rows: Floats, name: str) -> Arrays:
    """[..., columns] as bytes under `name`, and each row's step under `name`_step."""
    steps = np.abs(rows).max(axis=-1, keepdims=True) / 127 + 1e-30
    return {name: np.rint(rows / steps).astype(np.int8), f"{name}_step": steps.astype(np.float32)}


def dequantise(arrays: Arrays, name: str) -> Floats:
    rows = arrays[name].astype(np.float32)
    rows *= arrays[f"{name}_step"]
    return rows
