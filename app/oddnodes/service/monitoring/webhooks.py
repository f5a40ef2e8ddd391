"""Setting a monitor's webhook."""

import secrets
from base64 import b64encode
from urllib.parse import urlsplit

from oddnodes.service import resources
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Service
from oddnodes.service.descriptions.monitors import WebhookState
from oddnodes.service.monitoring.specs import WebhookSpec
from oddnodes.store.outbox import Webhook


@use_case()
def replace(call: Call, monitor_id: str, spec: WebhookSpec) -> WebhookState:
    webhook = checked(call.service, spec)
    keep(call, resources.get(call.service, "monitors", monitor_id).id, webhook)
    return with_secret(call.service, monitor_id, webhook)


@use_case()
def remove(call: Call, monitor_id: str) -> None:
    keep(call, resources.get(call.service, "monitors", monitor_id).id, None)


def checked(service: Service, spec: WebhookSpec) -> Webhook:
    from oddnodes.service.monitoring.addresses import check_url

    check_url(spec.url, allow_private=service.settings.webhook_private_addresses)
    return Webhook(spec.url, spec.secret or f"whsec_{b64encode(secrets.token_bytes(32)).decode()}")


def keep(call: Call, monitor_id: str, webhook: Webhook | None) -> None:
    entry = call.entry("webhook", monitor_id, {"host": webhook and _host(webhook)})
    call.service.store.outbox.set_webhook(monitor_id, webhook, entry)


def state_of(service: Service, monitor_id: str) -> WebhookState | None:
    webhook = service.store.outbox.webhook(monitor_id)
    if webhook is None:
        return None
    return with_secret(service, monitor_id, webhook).model_copy(
        update={"url": None, "secret": None}
    )


def with_secret(service: Service, monitor_id: str, webhook: Webhook) -> WebhookState:
    backlog = service.store.outbox.backlog(monitor_id)
    return WebhookState(
        **vars(webhook), host=_host(webhook), waiting=backlog.events, last_error=backlog.last_error
    )


def _host(webhook: Webhook) -> str:
    """All that is shown of a URL, whose path may be a secret itself."""
    return urlsplit(webhook.url).netloc
