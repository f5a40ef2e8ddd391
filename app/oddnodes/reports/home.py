"""The home page: what the service holds, and what it is working on."""

from oddnodes.reports.rendering import render
from oddnodes.service import catalogue
from oddnodes.service.context import Service
from oddnodes.service.kinds import KINDS
from oddnodes.service.resources import UNFINISHED

MOST_ROWS = 25


def home_page(service: Service) -> str:
    # Jobs first: one that ends meanwhile is then listed twice, instead of never.
    jobs = [catalogue.listing(service, None, status, 0, MOST_ROWS) for status in UNFINISHED[::-1]]
    return render(
        "home",
        jobs=[job for page in jobs for job in page.items],
        job_count=sum(page.total for page in jobs),
        pages={kind: catalogue.listing(service, kind, None, 0, MOST_ROWS) for kind in KINDS},
    )
