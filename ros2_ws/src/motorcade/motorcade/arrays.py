"""Array types. Shapes, units and frames are stated where the arrays are used."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

Pose = tuple[float, float, float]
"""x and y in metres and yaw in radians. A car's pose is that of its rear axle's centre."""
