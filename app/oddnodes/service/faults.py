"""Unexpected exceptions, reported without giving away users' data."""

import logging
import re
import traceback

from oddnodes.errors import OddnodesError
from oddnodes.store.failures import storage_errors as storage_errors


def as_caller_error(error: BaseException) -> OddnodesError:
    if isinstance(error, OddnodesError):
        return error
    if isinstance(error, OSError | ImportError) and re.search(r"libg?omp", str(error)):
        return OddnodesError(
            "LightGBM needs the OpenMP library, which is missing. Install it with"
            " `apt install libgomp1` or `brew install libomp`."
        )
    # The exception's own message may quote node ids, so the log gets only its type and place.
    stack = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("oddnodes").error("Unexpected %s\n%s", type(error).__name__, stack)
    return OddnodesError(f"Unexpected {type(error).__name__}. The server's log has its place.")
