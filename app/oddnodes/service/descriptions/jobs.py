"""What every description starts with."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from oddnodes.errors import Question
from oddnodes.store.resources import Kind, Status


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    report: str | None = Field(description="The path of the resource's page, once it is ready.")
    kind: Kind
    status: Status
    progress: float = Field(ge=0, le=1)
    stage: str
    error: str | None
    error_type: str | None = Field(None, description="The `type` that the error has as a problem.")
    questions: list[Question] = Field(description="The fields that a failed upload needs.")
    created_at: str
    finished_at: str | None
    created_by: str = Field(description="The name of the key.")


class Description(Job):
    """The job, then the request and the summary, with the declared fields first."""

    model_config = ConfigDict(extra="allow")


def once_ready(description: str) -> Any:
    return Field(None, description=f"{description} Null until ready.")
