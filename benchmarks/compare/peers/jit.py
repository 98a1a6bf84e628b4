"""Numba's compiler with types, and what the compiled samplers share."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

type Words = NDArray[np.uint64]

# Unsigned indices spare Numba its test for negative ones. Numba types its own arithmetic.
u64: Any = np.uint64


def jit[F: Callable[..., Any]](function: F) -> F:
    return cast(F, numba.njit(fastmath=True, error_model="numpy")(function))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Is jit for a function of arrays, whose references each call would otherwise count."""
    return cast(F, numba.njit(inline="always")(function))


def generators(seed: int, count: int) -> tuple[Words, Words]:
    """Returns the two halves of the states of so many generators."""
    words = np.random.default_rng(seed).bit_generator.random_raw(2 * count)
    return words[:count], words[count:]


@jit
def xoroshiro(a: int, b: int) -> tuple[int, int, int]:
    """Returns 64 bits and the next state of Blackman and Vigna's xoroshiro128+."""
    c = a ^ b
    return a + b, (a << u64(24) | a >> u64(40)) ^ c ^ c << u64(16), c << u64(37) | c >> u64(27)


def _prefetch(_typing: Any, array: Any, index: Any) -> tuple[Any, Any]:
    """Asks for array[index] to be brought into the cache, which Numba has no function for."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        builder.call(function, [address, word(0), word(3), word(1)])  # read, every level, data
        return context.get_dummy_value()

    return numba.void(array, index), emit


prefetch: Callable[[NDArray[np.uint32], int], None] = intrinsic(_prefetch)
