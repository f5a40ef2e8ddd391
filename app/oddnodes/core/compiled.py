"""Compiled loops, and threads to run them on."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Result = TypeVar("Result")

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use and cache on disk.

    Kernels release the GIL instead of using numba's own thread pool, which compiles slowly and is
    unsafe in a server that calls it from several threads.
    """
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def in_chunks(
    work: Callable[[int, int], Result], size: int, smallest: int = 2048, per_thread: int = 8
) -> list[Result]:
    """Call `work(first, stop)` over `range(size)` on all cores; small sizes stay on this thread."""
    chunks = min(THREADS * per_thread, size // smallest)
    if chunks <= 1:
        return [work(0, size)]
    bounds = [size * chunk // chunks for chunk in range(chunks + 1)]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda span: work(*span), pairwise(bounds)))


READ, KEEP_NEAR, DATA = 0, 3, 1


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` hints at a coming read. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (READ, KEEP_NEAR, DATA))])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


prefetch: Callable[..., None] = intrinsic(_prefetch)
