"""Unexpected exceptions, reported without giving away users' data."""

import re

from oddnodes.errors import OddnodesError, unexpected
from oddnodes.store.failures import storage_errors as storage_errors


def as_caller_error(error: BaseException) -> OddnodesError:
    if isinstance(error, OSError | ImportError) and re.search(r"libg?omp", str(error)):
        return OddnodesError(
            "LightGBM needs the OpenMP library, which is missing. Install it with"
            " `apt install libgomp1` or `brew install libomp`."
        )
    return unexpected(error)
