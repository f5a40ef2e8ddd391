"""What a caller may say about the files of an upload, where the files do not make it plain."""

import codecs
import json
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator

from oddnodes.core.types import Options

Text = Annotated[str, Field(min_length=1, max_length=1000, coerce_numbers_to_str=True)]
Rate = Annotated[float, Field(gt=0, le=1e15)]
Days = Annotated[float, Field(ge=0, le=1e6)]
MOST_RATES = 1000

# The fields that name columns, by their file.
COLUMN_FIELDS = {
    "edges": (
        "source", "target", "weight", "debit", "credit", "direction", "count", "time", "currency",
        "edge_label", "transfer_id", "attributes", "time_zone",
    ),
    "features": ("feature_id", "node_time", "text_features", "customer", "segment"),
    "labels": ("label_id", "label", "label_time"),
}  # fmt: skip
# Setting one of these fields sets aside what the base graph said about the others.
_RIVALS = (("weight", "debit", "credit"), ("direction", "debit", "credit"), ("source", "account"))
_JSON_EXAMPLES = {"rates": '{"EUR": 1.1, "USD": 1}', "where": '{"status": ["completed"]}'}
# The fields that hold for later files too. The others describe one upload.
_HANDED_DOWN = (
    "source", "target", "weight", "count", "time", "currency", "edge_label", "label_delay",
    "transfer_id", "attributes", "external", "positive", "unlisted", "negatives", "rates",
    "decimal", "date_order", "time_zone",
    "feature_id", "node_time", "text_features", "customer", "segment", "label_id", "label",
    "label_time",
    "direction", "debit", "credit", "account", "where", "encoding", "edges_header",
)  # fmt: skip


def _optional(description: str) -> Any:
    return Field(default=None, description=description)


class Mapping(Options):
    """Columns are given by name or 1-based position; `none` says that there is no such column."""

    directed: bool | None = _optional(
        "Whether edges have a direction. Default: as in the base graph or as the file "
        "declares, else true."
    )
    source: Text | None = _optional(
        "The sender's column, by name or 1-based position. `From Bank+Account` joins columns "
        "into one id, written `bank:account`."
    )
    target: Text | None = _optional("The receiver's column, given like `source`.")
    weight: Text | None = _optional("The amount column, or `none`. `In+Out` adds columns.")
    direction: Text | None = _optional(
        "For a statement, whose `source` is the account and `target` the counterparty: the column "
        "that says credit or debit; `Type=X,Y` if its values X and Y mean money in; `sign` if "
        "money out is negative or marked DR; or `none`."
    )
    debit: Text | None = _optional("A statement's column of money out.")
    credit: Text | None = _optional("A statement's column of money in.")
    account: Text | None = _optional("The id of a statement's account, where no column holds it.")
    where: dict[Text, list[str]] | None = Field(
        default=None,
        max_length=100,
        description='A JSON map from a column to the values to keep, such as {"status": ["ok"]}. '
        "`none` keeps every row, even failed and pending ones.",
    )
    count: Text | None = _optional("The column with the number of transfers in a row, or `none`.")
    time: Text | None = _optional(
        "The time column, or `none`. `Date+Time` joins a date and a time of day."
    )
    time_zone: Text | None = _optional(
        "The column of offsets, such as +01:00, for times that have none. `none` reads them as UTC."
    )
    currency: Text | None = _optional("The currency column, or `none` to add amounts as they are.")
    edge_label: Text | None = _optional(
        "A column that flags transfers: both ends of a flagged one are illicit, other nodes licit."
    )
    label_delay: Days | None = _optional(
        "Days until a transfer's flag is known. Only with it may earlier flags be features."
    )
    transfer_id: Text | None = _optional(
        "The column of each transfer's own id, or `none`. A repeated transfer counts once."
    )
    attributes: Text | None = _optional(
        "Columns that describe a transfer, separated by commas, or `none`. Default: those called "
        "`type`, `channel`, `country`, `currency`, `payment format` and the like."
    )
    feature_id: Text | None = _optional("The id column of `features`, given like `source`.")
    node_time: Text | None = _optional(
        "The column of `features` that holds each node's time. It is then no feature."
    )
    text_features: Text | None = _optional(
        "Columns of `features`, separated by commas, that hold categories though they look like "
        "numbers."
    )
    customer: Text | None = _optional(
        "The column of `features` that says who owns the account. It is no feature."
    )
    segment: Text | None = _optional("The column of `features` with the account's peer group.")
    external: Literal["unlisted", "none"] | None = _optional(
        "`unlisted`: accounts that `features` does not list are other institutions'. They get "
        "scores, but no alerts."
    )
    label_id: Text | None = _optional("The id column of `labels`, given like `source`.")
    label: Text | None = _optional(
        "The label column of `labels`, or `none` where the file only lists illicit nodes."
    )
    label_time: Text | None = _optional(
        "The column of `labels` that says when each became known, or `none`."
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
        max_length=MOST_RATES,
        description='A JSON map from currency to its rate, such as {"EUR": 1.1, "USD": 1}.',
    )
    decimal: Literal["point", "comma"] | None = _optional(
        "The decimal mark, where numbers such as 1,234 can be read both ways."
    )
    date_order: Literal["dmy", "mdy", "ymd", "none"] | None = _optional(
        "The order of day, month and year, where dates such as 01/02/2024 can be read both ways. "
        "`none` says that numbers such as 240325 are steps."
    )
    since: Text | None = _optional("With `base`: keep the transfers from this time on.")
    until: Text | None = _optional(
        "With `base`: keep the transfers before this time, and the labels known by then."
    )
    encoding: Text | None = _optional(
        "The encoding of text that is not plainly Unicode, such as `cp1251`."
    )
    edges_header: bool | None = _optional("Whether the first row of `edges` names the columns.")
    features_header: bool | None = _optional("The same for `features`.")
    labels_header: bool | None = _optional("The same for `labels`.")
    edges_sheet: Text | None = _optional(
        "The sheet of `edges` to read, by name or position, where a workbook has several."
    )
    features_sheet: Text | None = _optional("The same for `features`.")
    labels_sheet: Text | None = _optional("The same for `labels`.")

    _inherited: frozenset[str] = PrivateAttr(frozenset())

    def inheriting(self, base: "Mapping") -> Self:
        """This mapping, with the base graph's choices for the fields that it leaves out."""
        given = {name for name in self.model_fields_set if getattr(self, name) is not None}
        overruled = given.union(*(rivals for rivals in _RIVALS if given.intersection(rivals)))
        if "rates" in given and base.currency == "none":
            overruled.add("currency")
        defaults = {
            name: getattr(base, name)
            for name in _HANDED_DOWN
            if getattr(base, name) is not None and name not in overruled
        }
        merged = self.model_copy(update=defaults)
        merged._inherited = frozenset(defaults)
        return merged

    def is_inherited(self, name: str) -> bool:
        """Such a field is a default: it gives way where the new file has another layout."""
        return name in self._inherited

    def setting(self, name: str, value: str) -> Self:
        """This mapping with one more field, given as in a form."""
        changed = self.model_copy(
            update={name: getattr(Mapping.model_validate({name: value}), name)}
        )
        changed._inherited = self._inherited - {name}
        return changed

    @field_validator("rates", "where", mode="before")
    @classmethod
    def _parse_map(cls, given: Any, field: ValidationInfo) -> Any:
        if field.field_name == "where" and given == "none":
            return {}
        try:
            found = json.loads(given) if isinstance(given, str) else given
        except (ValueError, RecursionError):
            example = _JSON_EXAMPLES[str(field.field_name)]
            raise ValueError(f"give a JSON map, such as {example}") from None
        if field.field_name == "where" and isinstance(found, dict):
            return {column: _as_cells(values) for column, values in found.items()}
        return found

    @field_validator("encoding")
    @classmethod
    def _usual_encoding(cls, name: str | None) -> str | None:
        try:
            if name is not None and "a,b".encode(name).decode(name) == "a,b":
                name = codecs.lookup(name).name.removesuffix("-sig")
        except (LookupError, ValueError):
            raise ValueError("give the name of an encoding, such as cp1251") from None
        return name


def _as_cells(values: Any) -> list[Any]:
    """JSON's numbers, truth values and null, as a file's cells hold them."""
    cells = values if isinstance(values, list) else [values]
    return [
        "" if cell is None else str(cell) if isinstance(cell, int | float) else cell
        for cell in cells
    ]
