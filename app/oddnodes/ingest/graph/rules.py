"""The choices that hold for a whole graph, and that a base hands down."""

from collections import abc
from dataclasses import replace
from typing import TYPE_CHECKING

from oddnodes.core.graph.parts import Header, Parts
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Role
from oddnodes.ingest.table import Table

if TYPE_CHECKING:  # it brings numba, which a preview does without
    from oddnodes.core.graph.growth import Addition

_ROLES: tuple[Role, ...] = ("edges", "features", "labels")


def mappings_by_role(
    mapping: Mapping, sent: abc.Container[str], base: Header
) -> dict[Role, Mapping]:
    """For each file sent: the request's fields, and else those of the base's file of that role."""
    found = {}
    for role in (role for role in _ROLES if role in sent):
        # Beside a `labels` file, `positive` speaks of its values and not of the flags.
        is_for_labels = role == "edges" and "labels" in sent
        own = mapping.model_copy(update={"positive": None}) if is_for_labels else mapping
        if own.rates and base.currency:
            own = own.model_copy(update={"rates": {base.currency: 1.0} | rates_of(own)})
        found[role] = own.inheriting(stored_mapping(base, role))
    return found


def stored_mapping(header: Header, role: Role) -> Mapping:
    return Mapping.model_validate_json(header.mappings.get(role, "{}"))


def remembering(header: Header, mappings: dict[Role, Mapping]) -> Header:
    stored = {str(role): each.model_dump_json(exclude_none=True) for role, each in mappings.items()}
    return replace(header, mappings=header.mappings | stored)


def sole_currency(mapping: Mapping, columns: abc.Container[str], met: list[str]) -> str | None:
    """The code in the currency column, where no rate has converted the amounts."""
    codes = [code for code in met if code[0].isalnum()]  # a symbol beside an amount is no code
    return codes[0] if "currency" in columns and not mapping.rates and len(codes) == 1 else None


def rates_of(mapping: Mapping) -> dict[str, float]:
    return {code.strip().upper(): rate for code, rate in (mapping.rates or {}).items()}


def direction(table: Table, mapping: Mapping, base: Parts) -> bool:
    wanted = base.header.directed if base.transfers else mapping.directed
    if wanted and table.directed is False:
        way_out = "The base graph is directed." if base.transfers else "Leave out `directed`."
        raise table.source.error(f"the file says that its edges have no direction. {way_out}")
    return table.directed is not False if wanted is None else wanted


def with_rules(
    base: Parts, new: "Addition", asked: Mapping, mappings: dict[Role, Mapping]
) -> Header:
    header = remembering(new.header, mappings)
    if "unlisted" in asked.model_fields_set:
        header = replace(header, unlisted_licit=asked.unlisted == "negative")
    if asked.external:
        header = replace(header, unlisted_external=asked.external == "unlisted")
        if header.unlisted_external and not (base.accounts or new.accounts):
            raise InvalidInputError(
                "`external` is unlisted, but no `features` file lists the institution's accounts."
            )
    if asked.label_delay is not None:
        header = replace(header, label_delay=asked.label_delay)
        if not (header.has_flags or (new.transfers and len(new.transfers.flag))):
            raise InvalidInputError("`label_delay` is set, but no `edge_label` column has flags.")
        if not header.time_unit:
            raise InvalidInputError("`label_delay` is set, but the transfers have no times.")
    return header
