"""Random numbers addressed by position (SplitMix64).

A draw depends on its key and number alone. A link can therefore be faded only when it matters,
and every allocator still meets the same channel, in a batch of any size.
"""

import math

import numpy as np

from motorcade.arrays import Floats, Integers
from motorcade.jit import kernel
from motorcade.radio.logarithm import log


@kernel
def subkey(key: int, number: int) -> int:
    """64 well-mixed bits, fit to be the key of another stream."""
    bits = np.uint64(key) + (np.uint64(number) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@kernel
def uniform(key: int, number: int) -> float:
    """Strictly between 0 and 1."""
    return ((subkey(key, number) & (2**52 - 1)) + 0.5) / 2**52


@kernel
def exponential(key: int, number: int) -> float:
    return -log(uniform(key, number))


@kernel
def exponentials(key: int, numbers: Integers, count: int, out: Floats) -> None:
    """The draws of the first `count` numbers: several times quicker than one by one."""
    for index in range(count):
        out[index] = exponential(key, numbers[index])


@kernel
def normal(key: int, number: int) -> float:
    radius = math.sqrt(2 * exponential(key, 2 * number))
    return radius * math.cos(2 * math.pi * uniform(key, 2 * number + 1))


@kernel
def streams(seeds: Integers, purpose: int) -> Integers:
    """A key for each seed, unrelated to the same seed's keys for other purposes."""
    return np.array([subkey(subkey(seed, 0), purpose) for seed in seeds])


@kernel
def next_key(keys: Integers, world: int) -> int:
    """A key that the world has not had before."""
    keys[world] += 1
    return subkey(keys[world], 0)
