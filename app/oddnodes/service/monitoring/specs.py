"""What callers ask of monitors."""

from typing import Annotated, Literal, NotRequired, Self

from pydantic import ConfigDict, Field, StrictBool, StringConstraints, model_validator, with_config
from typing_extensions import TypedDict

from oddnodes.core.monitoring.case import Verdict
from oddnodes.core.types import Options
from oddnodes.service.specs import MOST_ROWS, FeatureValue, NodeId, Reference

_MOST_EXPLAINED = 1000

# Checked without a call into Python, since a batch has thousands.
Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=1000, pattern=r"^[^\x00]*$"),
    Field(coerce_numbers_to_str=True),
]
TransferId = Annotated[Text, StringConstraints(min_length=1)]
Time = float | Annotated[str, Field(max_length=64)]
CasesPerDay = Annotated[float, Field(gt=0, le=1e6)]


class WebhookSpec(Options):
    url: str = Field(max_length=2000, description="Where new and grown cases are announced.")
    secret: str | None = Field(
        None,
        pattern=r"^whsec_([A-Za-z0-9+/]{4}){7,21}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{4})$",
        description="`whsec_` and 24 to 64 bytes in Base64. By default one is made.",
    )

    @model_validator(mode="before")
    @classmethod
    def _from_url(cls, given: object) -> object:
        return {"url": given} if isinstance(given, str) else given


class MonitorSpec(Options):
    model_id: Reference | None = Field(None, description="A `timeline` model, on its own graph.")
    graph_id: Reference | None = Field(
        None, description="The history. Without `model_id`, `timeline` is fitted on it first."
    )
    name: Text | None = Field(None, description="A caption.")
    cases_per_day: CasesPerDay | None = Field(
        None,
        description="Sets the threshold at which the history would have opened so many. Default:"
        " one for each 2,000 of its daily transfers, and at least one.",
    )
    webhook: WebhookSpec | None = Field(None, description="A URL, or a URL and a secret.")

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if not (self.model_id or self.graph_id):
            raise ValueError("give `model_id` or `graph_id`")
        return self


class ChallengerSpec(Options):
    model_id: Reference = Field(description="The id or name of a `timeline` model.")


class ChampionSpec(ChallengerSpec):
    cases_per_day: CasesPerDay | None = Field(None, description="Default: as it is.")


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
class TransferSpec(TypedDict):
    """Leave out `source` for a deposit, and `target` for a withdrawal."""

    id: TransferId
    source: NotRequired[Text | None]
    target: NotRequired[Text | None]
    weight: NotRequired[Annotated[float, Field(ge=0, le=1e30)] | None]
    time: Time
    currency: NotRequired[Text | None]
    attributes: NotRequired[Annotated[dict[Text, Text | bool | None], Field(max_length=100)] | None]


class TransfersSpec(Options):
    transfers: list[TransferSpec] = Field(max_length=MOST_ROWS, fail_fast=True)
    explain: StrictBool = Field(False, description="Give each transfer its reasons.")

    @model_validator(mode="after")
    def _few_are_explained(self) -> Self:
        if self.explain and len(self.transfers) > _MOST_EXPLAINED:
            raise ValueError(f"`explain` takes at most {_MOST_EXPLAINED:,} transfers in a call")
        return self


class AccountSpec(Options):
    node: NodeId
    features: dict[Text, FeatureValue] = Field(
        default_factory=dict, description="By name. Those left out stay as they are."
    )
    customer: TransferId | None = None
    segment: TransferId | None = None


class AccountsSpec(Options):
    accounts: list[AccountSpec] = Field(max_length=MOST_ROWS, fail_fast=True)


class _Said(Options):
    label: Literal[0, 1, "licit", "illicit"] = 1
    time: Time | None = Field(None, description="When it became known. Default: the clock.")

    @property
    def value(self) -> int:
        return int(self.label in (1, "illicit"))


class LabelSpec(_Said):
    node: NodeId


class FlagSpec(_Said):
    id: TransferId = Field(description="A transfer of the monitor or of its history.")


class LabelsSpec(Options):
    labels: list[LabelSpec] = Field(default_factory=list, max_length=MOST_ROWS, fail_fast=True)
    flags: list[FlagSpec] = Field(default_factory=list, max_length=MOST_ROWS, fail_fast=True)


class DecisionSpec(Options):
    outcome: Verdict
    accounts: list[NodeId] | None = Field(
        None,
        max_length=MOST_ROWS,
        description="Those that the outcome is about. Default: all but hubs and external ones.",
    )
    note: str = Field("", max_length=10_000, pattern=r"^[^\x00]*$")
    transfers_seen: int | None = Field(
        None, description="How many the case held when it was judged. If it has grown, 409."
    )
