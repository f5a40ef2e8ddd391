"""Errors that a caller can act on. The message names the cause and the way out."""

import logging
import traceback
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """An upload field that must be set before the files can be read."""

    field: str
    problem: str
    values: list[str]  # the likeliest first
    assumed: str | None = None  # the value taken in order to look for further questions


class OddnodesError(Exception):
    """Base of every error whose message is meant for the caller.

    `type` and `status` are those of the RFC 9457 problem that the API answers with.
    """

    type = "urn:oddnodes:unexpected"
    status = 500
    retry_seconds: int | None = None  # None where sending the request again would not help
    questions: Sequence[Question] = ()


class InvalidInputError(OddnodesError):
    """A file or a request cannot be used as it is."""

    type = "urn:oddnodes:invalid-input"
    status = 422

    def __init__(self, message: str, questions: Sequence[Question] = ()) -> None:
        super().__init__(message)
        self.questions = list(questions)


class LimitError(OddnodesError):
    """A stated limit is exceeded. The message names the setting that raises it."""

    type = "urn:oddnodes:limit"
    status = 422


class TooLargeError(LimitError):
    """A request's body is past its limit."""

    type = "urn:oddnodes:too-large"
    status = 413


class NotFoundError(OddnodesError):
    """No such resource."""

    type = "urn:oddnodes:not-found"
    status = 404


class ConflictError(OddnodesError):
    """The request does not fit the present state of a resource."""

    type = "urn:oddnodes:conflict"
    status = 409


class UnauthorizedError(OddnodesError):
    """The API key is missing, unknown or revoked."""

    type = "urn:oddnodes:unauthorized"
    status = 401


class ForbiddenError(OddnodesError):
    """The API key's role does not allow the call."""

    type = "urn:oddnodes:forbidden"
    status = 403


class BusyError(OddnodesError):
    """The queue is full; the same request may succeed later."""

    type = "urn:oddnodes:queue-full"
    status = 429
    retry_seconds = 5


class OverloadedError(OddnodesError):
    """This server has no room for the call just now."""

    type = "urn:oddnodes:overloaded"
    status = 503
    retry_seconds = 2


class StorageError(OddnodesError):
    """What is stored cannot be used, as when a file is missing or damaged."""

    type = "urn:oddnodes:damaged-storage"
    status = 503


class UnavailableError(StorageError):
    """The database does not answer, or takes no writes. That passes."""

    type = "urn:oddnodes:database-unavailable"
    status = 503
    retry_seconds = 1

    def __init__(self, message: str = "The database is not available. Try again soon.") -> None:
        super().__init__(message)


class BucketUnavailableError(UnavailableError):
    """The object store does not answer, or refuses the service. That passes."""

    type = "urn:oddnodes:storage-unavailable"

    def __init__(self, message: str = "The object store is not available. Try again soon.") -> None:
        super().__init__(message)


class ClusterUnavailableError(OddnodesError):
    """The Dask cluster does not answer, has no workers, or keeps losing them."""

    type = "urn:oddnodes:cluster-unavailable"
    status = 503


class DiskFullError(StorageError):
    """There is no room to store a file or a record."""

    type = "urn:oddnodes:disk-full"
    status = 507


class UnreachableError(OddnodesError):
    """The client got no answer from the server, however often it tried."""

    type = "urn:oddnodes:unreachable"
    status = 503


def unexpected(error: BaseException, log: str = "The server's log") -> OddnodesError:
    """Any other error's message may quote node ids, so only its type and place are logged."""
    if isinstance(error, OddnodesError):
        return error
    stack = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("oddnodes").error("Unexpected %s\n%s", type(error).__name__, stack)
    return OddnodesError(f"Unexpected {type(error).__name__}. {log} has its place.")
