from typing import Annotated, Any

from fastapi import Response

from oddnodes.api.answers import as_json
from oddnodes.api.collection import answer_creation, collection_router, creating
from oddnodes.api.openapi import examples
from oddnodes.api.parameters import DEFAULT_WAIT, Api, IdempotentApi, Paging, Wait
from oddnodes.api.routing import Runner
from oddnodes.service import catalogue
from oddnodes.service.descriptions.monitors import Changeover, Monitor, WebhookState
from oddnodes.service.monitoring import changeovers, comparison, journal, monitors, webhooks
from oddnodes.service.monitoring.changeovers import ChangeoverRequest
from oddnodes.service.monitoring.specs import ChallengerSpec, ChampionSpec, MonitorSpec, WebhookSpec

router = collection_router("monitors")
job_routers = [collection_router(kind, "monitors") for kind in ("feeds", "changeovers")]

_EXAMPLES = examples(
    from_a_graph={"graph_id": "g_0123"}, from_a_model={"model_id": "m_0123", "cases_per_day": 3}
)
_MODEL = examples(default={"model_id": "m_0123"})
_WEBHOOK = examples(default={"url": "https://example.org/cases"})
_CHANGING: dict[str, Any] = {
    "response_model": Monitor,
    "responses": {202: {"model": Changeover, "description": "The job outlasted `wait`."}},
}


@router.post("", **creating("monitors"))
async def start_monitor(
    api: IdempotentApi, spec: Annotated[MonitorSpec, _EXAMPLES], wait: Wait = DEFAULT_WAIT
) -> Response:
    """Start from a graph as history. Only this answer shows the webhook's secret."""
    monitor, webhook = await api.run(monitors.create, spec)
    return await answer_creation(api, monitor, wait, **({"webhook": webhook} if webhook else {}))


@router.get("/{id}/transfers", response_model=journal.KeptTransfers)
async def list_monitor_transfers(api: Api, id: str, window: Paging) -> Response:
    """Those that the monitor has taken, in order of arrival."""
    return as_json(await api.run_heavy(journal.page, id, *window))


@router.get("/{id}/transfers/{transfer_id:path}", response_model=journal.KeptTransfer)
async def get_monitor_transfer(api: Api, id: str, transfer_id: str) -> Response:
    """One of the log or of the history."""
    return as_json(await api.run_heavy(journal.one, id, transfer_id))


@router.put("/{id}/model", **_CHANGING)
async def change_model(
    api: Api, id: str, spec: Annotated[ChampionSpec, _MODEL], wait: Wait = DEFAULT_WAIT
) -> Response:
    """The old model answers until the new one has caught up. Open cases stay."""
    asked = ChangeoverRequest(id, "champion", spec.model_id, spec.cases_per_day)
    return await _change_over(api, asked, wait)


@router.put("/{id}/challenger", **_CHANGING)
async def set_challenger(
    api: Api, id: str, spec: Annotated[ChallengerSpec, _MODEL], wait: Wait = DEFAULT_WAIT
) -> Response:
    """A second model scores every transfer too, and changes no answer and no case."""
    return await _change_over(api, ChangeoverRequest(id, "challenger", spec.model_id), wait)


@router.get("/{id}/challenger", response_model=comparison.SideBySide)
async def compare_challenger(api: Api, id: str) -> Response:
    """Both models on the latest 500,000 transfers that both have scored."""
    return as_json(await api.run_heavy(comparison.compare, id))


@router.delete("/{id}/challenger", status_code=204)
async def remove_challenger(api: Api, id: str) -> None:
    """The model stays."""
    await api.run(changeovers.withdraw_challenger, id)


@router.put("/{id}/webhook", response_model=WebhookState)
async def set_webhook(api: Api, id: str, spec: Annotated[WebhookSpec, _WEBHOOK]) -> Response:
    """Only this answer shows the secret. Waiting events go to the new address."""
    return as_json(await api.run(webhooks.replace, id, spec))


@router.delete("/{id}/webhook", status_code=204)
async def remove_webhook(api: Api, id: str) -> None:
    """Waiting events are dropped."""
    await api.run(webhooks.remove, id)


async def _change_over(api: Runner, asked: ChangeoverRequest, wait: float) -> Response:
    answer = await answer_creation(api, await api.run(changeovers.create, asked), wait)
    if answer.status_code == 202:
        return answer
    return as_json(await api.run(catalogue.get, "monitors", asked.monitor_id))
