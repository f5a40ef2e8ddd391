"""Errors that a caller can act on. The message names the cause and the way out."""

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
    """Base of every error whose message is meant for the caller."""


class InvalidInputError(OddnodesError):
    """A file or a request cannot be used as it is."""

    def __init__(self, message: str, questions: Sequence[Question] = ()) -> None:
        super().__init__(message)
        self.questions = list(questions)


class LimitError(OddnodesError):
    """A stated limit is exceeded. The message names the setting that raises it."""


class TooLargeError(LimitError):
    """A request's body is past its limit."""


class NotFoundError(OddnodesError):
    """No such resource."""


class ConflictError(OddnodesError):
    """The request does not fit the present state of a resource."""


class UnauthorizedError(OddnodesError):
    """The API key is missing, unknown or revoked."""


class ForbiddenError(OddnodesError):
    """The API key's role does not allow the call."""


class BusyError(OddnodesError):
    """The queue is full; the same request may succeed later."""


class OverloadedError(OddnodesError):
    """This server has no room for the call just now."""


class StorageError(OddnodesError):
    """What is stored cannot be used, as when a file is missing or damaged."""


class UnavailableError(StorageError):
    """The database does not answer, or takes no writes. That passes."""

    def __init__(self, message: str = "The database is not available. Try again soon.") -> None:
        super().__init__(message)


class DiskFullError(StorageError):
    """There is no room to store a file or a record."""
