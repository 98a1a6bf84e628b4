"""Numba's compiler with types, and the generator that the compiled samplers share."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

type Words = NDArray[np.uint64]

# Unsigned indices spare Numba its test for negative ones. Numba types its own arithmetic.
u64: Any = np.uint64


def jit[F: Callable[..., Any]](function: F) -> F:
    return cast(F, numba.njit(fastmath=True, error_model="numpy")(function))


def generators(seed: int, count: int) -> tuple[Words, Words]:
    """Returns the two halves of the states of so many generators."""
    words = np.random.default_rng(seed).bit_generator.random_raw(2 * count)
    return words[:count], words[count:]


@jit
def xoroshiro(a: int, b: int) -> tuple[int, int, int]:
    """Returns 64 bits and the next state of Blackman and Vigna's xoroshiro128+."""
    c = a ^ b
    return a + b, (a << u64(24) | a >> u64(40)) ^ c ^ c << u64(16), c << u64(37) | c >> u64(27)
