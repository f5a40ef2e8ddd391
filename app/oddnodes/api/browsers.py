"""What a browser needs beyond a program: pages' headers, errors as pages, and safe forms."""

import hmac
import re
from functools import partial
from urllib.parse import parse_qs

from fastapi import Request
from fastapi.responses import HTMLResponse

from oddnodes.errors import ForbiddenError, TooLargeError

# Their route calls `read_form`, so a Basic password may post to them.
FORM_PATHS = re.compile(r"/v1/cases/[^/]+/report")

_BELOW_A_RESOURCE = re.compile(r"/v1/(\w+)/([\w.-]+)/(report|node|transfer)", re.ASCII)
_WORTH_ANOTHER_TRY = (401, 409, 429, 500, 503, 507)
_LARGEST_FORM, _MOST_FIELDS = 2**20, 11_000  # a decision names up to 10,000 accounts


def as_page(html: str, status: int = 200) -> HTMLResponse:
    from oddnodes.reports.rendering import CONTENT_POLICY

    headers = {
        "Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(html, status, headers)


def wants_page(request: Request) -> bool:
    accepted = request.headers.get("accept", "").lower()
    # Java's HttpURLConnection asks for "text/html, image/gif" unless it is told otherwise.
    return accepted.startswith("text/html") and not re.search("json|image/gif", accepted)


def error_page(request: Request, status: int, title: str, detail: str) -> HTMLResponse:
    from oddnodes.reports.rendering import render

    root, query = request.scope.get("root_path", ""), request.query_params
    within, back = query.get("within"), None
    if below := _BELOW_A_RESOURCE.fullmatch(request.scope["path"].removeprefix(root)):
        kind, reference, page = below.groups()
        if status in (403, 404, 422) and (query or page != "report" or request.method == "POST"):
            within, back = reference, f"/v1/{kind}/{reference}/report"
    elif within and re.fullmatch(r"[a-z]+_[0-9a-f]+", within):
        back = f"/search?q={within}"
    html = render(
        "error",
        status=status,
        title=title,
        detail=detail,
        root=root,
        within=within,
        typed=query.get("q", query.get("id", "")),
        back=back,
        retry=status in _WORTH_ANOTHER_TRY,
    )
    return as_page(html, status)


def form_token(request: Request, subject: str) -> str:
    """Only someone who has the key can make it. It needs no state, so any server can check it."""
    secret = request.headers["authorization"].encode()
    return hmac.new(secret, f"form:{subject}".encode(), "sha256").hexdigest()


async def read_form(request: Request, subject: str) -> dict[str, list[str]]:
    """The fields of a form, if it is the one that our own page about `subject` gave this key.

    A browser repeats its password on requests that other sites start. Those cannot read our pages,
    so they lack the token. Over HTTPS the browser also says where a request comes from.
    """
    site, media_type = map(request.headers.get, ("sec-fetch-site", "content-type"))
    if site in (None, "same-origin") and str(media_type).startswith("application/x-www-form-"):
        fields = await _fields_of(request)
        token = fields.pop("token", [""])[0]
        if hmac.compare_digest(token.encode(), form_token(request, subject).encode()):
            return fields
    raise ForbiddenError(
        "This form was not sent from its own page, so nothing was changed. Open the page and send"
        " it from there."
    )


async def _fields_of(request: Request) -> dict[str, list[str]]:
    body, separators = bytearray(), 0
    async for chunk in request.stream():
        body += chunk
        separators += chunk.count(b"&")
        if len(body) > _LARGEST_FORM or separators >= _MOST_FIELDS:
            raise TooLargeError(
                f"A form has at most {_LARGEST_FORM:,} bytes and {_MOST_FIELDS:,} fields."
            )
    return await request.app.state.api.ordinary.run(
        partial(parse_qs, body.decode(errors="replace"))
    )
