"""Sends the outbox's events, signed as Standard Webhooks, until each is taken."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cache
from ssl import SSLContext

import httpx
from standardwebhooks import Webhook as Signer

from oddnodes.service.context import Service
from oddnodes.service.faults import as_caller_error, storage_errors
from oddnodes.service.monitoring.addresses import refusal, resolve
from oddnodes.store.outbox import Event

_AT_ONCE = 4
_TIMEOUT_SECONDS = 10
_CLAIM_SECONDS = 30
_IDLE_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 3600
_MOST_ATTEMPTS = 180  # about a week


def deliver_for_ever(service: Service) -> None:
    with ThreadPoolExecutor(_AT_ONCE) as senders:
        while True:
            events = []
            try:
                with storage_errors():
                    events = service.store.outbox.claim(_AT_ONCE, _CLAIM_SECONDS)
                    list(senders.map(lambda event: _deliver(service, event), events))
            except Exception as error:
                as_caller_error(error)
                time.sleep(_TIMEOUT_SECONDS)
            if not events:
                time.sleep(_IDLE_SECONDS)


def _deliver(service: Service, event: Event) -> None:
    error = send(event, allow_private=service.settings.webhook_private_addresses)
    if error is None or event.attempts >= _MOST_ATTEMPTS:
        service.store.outbox.remove(event)
    else:
        wait = min(2 ** (event.attempts - 1), _LONGEST_WAIT_SECONDS)
        service.store.outbox.put_off(event, wait, error)


def send(event: Event, *, allow_private: bool) -> str | None:
    """Why the event was not taken, if it was not.

    The connection goes to the very address that was checked, so a name that changes its address in
    between gains nothing. Proxies are not used, as they would look the name up again.
    """
    url, now = httpx.URL(event.webhook.url), datetime.now(UTC)
    host = url.raw_host.decode()
    try:
        addresses = resolve(host)
    except OSError:
        return "the host's name could not be looked up"
    for address in addresses:
        if reason := refusal(address, allow_private=allow_private):
            return reason
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "webhook-id": event.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(event.webhook.secret).sign(event.id, now, event.payload),
    }
    with httpx.Client(verify=_trusted(), trust_env=False, timeout=_TIMEOUT_SECONDS) as client:
        for address in addresses:
            request = client.build_request(
                "POST",
                url.copy_with(host=address),
                content=event.payload,
                headers=headers,
                extensions={"sni_hostname": host},
            )
            try:
                answer = client.send(request, stream=True, follow_redirects=False)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
            except httpx.HTTPError as error:
                return f"the receiver did not answer ({type(error).__name__})"
            answer.close()
            return None if answer.is_success else f"the receiver answered {answer.status_code}"
    return "no connection could be made, or the certificate is not trusted"


@cache
def _trusted() -> SSLContext:
    return httpx.create_ssl_context()
