"""Compiled loops, and threads to run them on."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from oddnodes import machine

Result = TypeVar("Result")

THREADS = machine.cores()


def _release() -> str:
    """numba notices a change to a kernel's own file, but not to the kernels that it calls."""
    return machine.digest_of_code(Path(__file__).parent)[:12]


_config: Any = numba.config  # its settings are made at run time
if _config.CACHE_DIR:  # such a folder may outlast an upgrade, and serve several users
    _config.CACHE_DIR = str(Path(_config.CACHE_DIR, f"{_release()}-{os.getuid()}"))


class _DispensableCache(FunctionCache):
    """A file that is damaged or cannot be written only costs the time to compile again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use and cache on disk.

    Kernels release the GIL instead of using numba's own thread pool, which compiles slowly and is
    unsafe in a server that calls it from several threads.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # this user can write to none of numba's folders
        compiled._cache = _DispensableCache(function)
    return compiled


def in_chunks(
    work: Callable[[int, int], Result], size: int, smallest: int = 2048, per_thread: int = 8
) -> list[Result]:
    """Call `work(first, stop)` over `range(size)` on all cores; small sizes stay on this thread."""
    chunks = min(THREADS * per_thread, size // smallest)
    if chunks <= 1:
        return [work(0, size)]
    bounds = [size * chunk // chunks for chunk in range(chunks + 1)]
    if THREADS == 1:
        return [work(*span) for span in pairwise(bounds)]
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
