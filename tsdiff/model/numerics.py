"""The array types and the constant that every layer uses."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# A 95% interval, in standard errors.
Z_95 = 1.959963984540054
