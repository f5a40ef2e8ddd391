"""The home page, and the results of a search."""

from oddnodes.reports.accuracy import headline
from oddnodes.reports.links import Links, report_url
from oddnodes.reports.rendering import render
from oddnodes.service import catalogue, pages
from oddnodes.service.context import Service
from oddnodes.service.kinds import KINDS
from oddnodes.service.resources import UNFINISHED, Kind
from oddnodes.service.search import Findings


def home_page(service: Service, only: Kind | None, offset: int) -> str:
    size = pages.ROWS_PER_PAGE
    # Jobs first: one that ends meanwhile is then listed twice, instead of never.
    jobs = [catalogue.listing(service, None, status, 0, size) for status in UNFINISHED[::-1]]
    kinds = [kind for kind in KINDS if KINDS[kind].has_page and only in (None, kind)]
    listed = {kind: catalogue.listing(service, kind, None, offset, size) for kind in kinds}
    return render(
        "home",
        query={"offset": offset},
        jobs=[job for page in jobs for job in page.items],
        job_count=sum(page.total for page in jobs),
        listed=listed,
        files={
            one.id: pages.file_names(service, one.id)
            for page in listed.values()
            for one in page.items
        },
        headline=headline,
    )


def only_page(found: Findings) -> str | None:
    """The address of the one page that a search can mean."""
    if found.page_of:
        return report_url(found.page_of)
    if found.cases or found.elsewhere or found.unread_cases or len(found.sightings) != 1:
        return None
    (seen,) = found.sightings
    if seen.account and seen.transfer:
        return None
    links = Links(seen.owner_id)
    return links.node(found.text) if seen.account else links.transfer(found.text)


def search_page(found: Findings, within: str | None) -> str:
    return render("search", within=within, typed=found.text, found=found)
