"""Names for the array types that the whole package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]
"""All learned state is named arrays, so that it can be stored without a pickle."""

# glibc hands freed memory back to the system, and faults it in again for the next window's arrays, until it has seen
# a large block freed (the dynamic M_MMAP_THRESHOLD of mallopt(3)). This one is never touched, so it costs nothing.
np.empty(16 << 20, np.uint8)
