"""What a caller may say about the files of an upload, where the files do not make it plain."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from oddnodes.core.types import Options

Text = Annotated[str, Field(min_length=1, max_length=1000, coerce_numbers_to_str=True)]
Rate = Annotated[float, Field(gt=0, le=1e15)]


def _optional(description: str) -> Any:
    return Field(default=None, description=description)


class Mapping(Options):
    """Columns are given by name or 1-based position; `none` says that there is no such column."""

    directed: bool | None = _optional(
        "Whether edges have a direction. Default: as in the base graph or the GML or GraphML "
        "file, else true."
    )
    source: Text | None = _optional(
        "The sender's column, by name or 1-based position. `From Bank+Account` joins columns "
        "into one id, written `bank:account`."
    )
    target: Text | None = _optional("The receiver's column, given like `source`.")
    weight: Text | None = _optional("The amount column, or `none`.")
    count: Text | None = _optional("The column with the number of transfers in a row, or `none`.")
    time: Text | None = _optional(
        "The time column, or `none`. `Date+Time` joins a date and a time of day."
    )
    currency: Text | None = _optional("The currency column, or `none` to add amounts as they are.")
    edge_label: Text | None = _optional(
        "A column that flags transfers: both ends of a flagged one are illicit, other nodes licit."
    )
    feature_id: Text | None = _optional("The id column of `features`, given like `source`.")
    node_time: Text | None = _optional(
        "The column of `features` that holds each node's time. It is then no feature."
    )
    text_features: Text | None = _optional(
        "Columns of `features`, separated by commas, that hold categories though they look like "
        "numbers."
    )
    label_id: Text | None = _optional("The id column of `labels`, given like `source`.")
    label: Text | None = _optional(
        "The label column of `labels`, or `none` where the file only lists illicit nodes."
    )
    positive: Text | None = _optional("The label that means illicit.")
    unlisted: Literal["unknown", "negative"] = Field(
        default="unknown", description="`negative` counts unlabelled nodes as licit."
    )
    negatives: Literal["absolute", "net"] | None = _optional(
        "For negative amounts: `absolute` drops the sign; `net` sums each pair, and a negative "
        "sum becomes 0."
    )
    rates: dict[Text, Rate] | None = Field(
        default=None,
        max_length=1000,
        description='A JSON map from currency to its rate, such as {"EUR": 1.1, "USD": 1}.',
    )
    decimal: Literal["point", "comma"] | None = _optional(
        "The decimal mark, where numbers such as 1,234 can be read both ways."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = _optional(
        "The order of day, month and year, where dates such as 01/02/2024 can be read both ways."
    )
    edges_header: bool | None = _optional("Whether the first row of `edges` names the columns.")
    features_header: bool | None = _optional("The same for `features`.")
    labels_header: bool | None = _optional("The same for `labels`.")
    edges_sheet: Text | None = _optional(
        "The sheet of `edges` to read, by name or position, where a workbook has several."
    )
    features_sheet: Text | None = _optional("The same for `features`.")
    labels_sheet: Text | None = _optional("The same for `labels`.")

    @field_validator("rates", mode="before")
    @classmethod
    def _parse_rates(cls, rates: Any) -> Any:
        if not isinstance(rates, str):
            return rates
        try:
            return json.loads(rates)
        except (ValueError, RecursionError):
            raise ValueError('give a JSON map, such as {"EUR": 1.1, "USD": 1}') from None
