"""A logarithm that the compiler can spread over vector lanes, which it cannot do with libm's."""

import math

import numpy as np

from motorcade.jit import kernel

_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_MANTISSA_BITS = 52


@kernel
def log(value: float) -> float:
    """Natural, to 1e-15 of the result, for a finite value of 1e-300 or more."""
    bits = np.float64(value).view(np.int64)
    doublings = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    near_one = np.int64(bits - (doublings << _MANTISSA_BITS)).view(np.float64)
    ratio = (near_one - 1) / (near_one + 1)  # its area tangent is half the logarithm
    square = ratio * ratio
    high = 1 / 11 + square * (1 / 13 + square * (1 / 15 + square * (1 / 17 + square * (1 / 19))))
    low = 1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7 + square * (1 / 9))))
    return 2 * ratio * (low + square * (square * square) ** 2 * high) + doublings * math.log(2)
