"""Find every field that an upload needs, and not just the first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import ValidationError

from oddnodes.errors import InvalidInputError, Question
from oddnodes.ingest.mapping import Mapping

Result = TypeVar("Result")

_MOST_ROUNDS = 30


@dataclass(frozen=True)
class Attempt(Generic[Result]):
    questions: list[Question]
    result: Result | None  # with each question answered as it assumes
    fault: InvalidInputError | None = None  # what no field settles


def attempt(read: Callable[[Mapping], Result], mapping: Mapping) -> Attempt[Result]:
    """Read again and again, each time assuming the likeliest answer to the last question."""
    asked: list[Question] = []
    for _ in range(_MOST_ROUNDS):
        try:
            return Attempt(_merged(asked), read(mapping))
        except InvalidInputError as error:
            if not error.questions:
                return Attempt(_merged(asked), None, error)
            question = error.questions[0]
        # Conditions in `where` add up. Any other field that comes again was guessed wrongly.
        if any(question.field == other.field != "where" or question == other for other in asked):
            break
        asked.append(question)
        if question.assumed is None:
            break
        try:
            mapping = mapping.setting(question.field, question.assumed)
        except ValidationError:
            break
    return Attempt(_merged(asked), None)


def read_or_ask(read: Callable[[Mapping], Result], mapping: Mapping) -> Result:
    """What `read` gives, or one error with all its questions."""
    tried = attempt(read, mapping)
    if tried.questions:
        raise InvalidInputError("\n".join(one.problem for one in tried.questions), tried.questions)
    if tried.fault:
        raise tried.fault
    assert tried.result is not None
    return tried.result


def _merged(asked: list[Question]) -> list[Question]:
    """One question for each field. The last one's values hold the earlier ones' conditions."""
    return [
        Question(
            field,
            "\n".join(other.problem for other in asked if other.field == field),
            last.values,
            last.assumed,
        )
        for field, last in {question.field: question for question in asked}.items()
    ]
