"""The pages of an account and of a transfer, under a graph, a model or a scoring."""

from oddnodes.reports.charts.flows import flow_charts
from oddnodes.reports.charts.sequence import sequence_charts
from oddnodes.reports.links import Links
from oddnodes.reports.rendering import render
from oddnodes.service import evidence, pages
from oddnodes.service.context import Service
from oddnodes.service.descriptions.jobs import Description
from oddnodes.service.resources import Resource


def node_page(
    service: Service,
    owner: Resource,
    node: str,
    offset: int = 0,
    counterparty: str | None = None,
    transfers_offset: int = 0,
) -> str:
    account = evidence.account(service, owner, node, offset)
    return render(
        "node",
        Links(owner.id),
        query={
            "id": node,
            "offset": offset,
            "counterparty": counterparty,
            "transfers_offset": transfers_offset,
        },
        owner=pages.describe(service, Description, owner.id),
        account=account,
        flows=flow_charts(account.neighbourhood),
        statement=evidence.statement(service, owner, node, counterparty, transfers_offset),
    )


def transfer_page(service: Service, owner: Resource, transfer: str) -> str:
    found = evidence.transfer(service, owner, transfer)
    cited = list(found.cited.values())
    return render(
        "transfer",
        Links(owner.id),
        owner=pages.describe(service, Description, owner.id),
        transfer=found,
        sequences=sequence_charts(cited, marked=transfer) if len(cited) > 1 else None,
    )
