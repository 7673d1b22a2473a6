"""Names for the array types that the whole package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]
"""All learned state is named arrays, so that it can be stored without a pickle."""
