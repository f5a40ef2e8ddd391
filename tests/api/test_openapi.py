import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import checks

from tests.servers import KEY, Server

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)


@pytest.fixture(scope="module")
def fuzzed(tmp_path_factory):
    """Generated jobs can be huge, so this server refuses large ones."""
    with Server(tmp_path_factory.mktemp("fuzzed"), max_trials=2, max_nodes=2000) as server:
        yield server


@pytest.fixture(scope="module")
def real_ids(fuzzed, payment_files):
    graph = fuzzed.upload(**payment_files)
    model = fuzzed.fit(graph, detector="dnoda", name="demo")
    made = [
        graph,
        model,
        fuzzed.create("scorings", model_id=model["id"], graph_id=graph["id"]),
        fuzzed.create("comparisons", graph_id=graph["id"], period="quarter"),
        fuzzed.create("experiments", scenario="links", trials=1),
    ]
    return {resource["kind"]: resource["id"] for resource in made}


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_generated_requests_get_documented_answers(fuzzed, real_ids, mode):
    document = schemathesis.openapi.from_url(f"{fuzzed.url}/openapi.json")
    for operation in (found.ok() for found in document.get_all_operations()):
        if mode.is_positive or operation.body or operation.query:
            try_operation(operation, mode, real_ids)


def try_operation(operation, mode, real_ids):
    real_id = next(
        (real_ids[kind] for kind in real_ids if f"/{kind}/{{id}}" in operation.path), None
    )

    @given(operation.as_strategy(generation_mode=mode))
    @settings(max_examples=8, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    def answers(case):
        if real_id and case.method != "DELETE":
            case.path_parameters["id"] = real_id
        if case.path == "/v1/experiments" and case.method == "POST":
            case.query = {"wait": 0}
        case.call_and_validate(
            headers={"Authorization": f"Bearer {KEY}"},
            checks=[getattr(checks, name) for name in CHECKS],
            timeout=120,
        )

    answers()


def test_every_example_in_the_explorer_is_accepted(server, payments, fusion):
    server.http.put("/v1/names/demo", json={"model_id": fusion["id"]}).raise_for_status()
    scoring = server.create("scorings", model_id="demo", graph_id=payments["id"])
    for path, operations in server.get("/openapi.json")["paths"].items():
        # No monitor is made here: a 404 shows that the body was valid, and nothing acts on it.
        is_made = not path.startswith(("/v1/monitors", "/v1/cases"))
        url = path.replace("{id}", scoring["id"] if "scorings" in path else "demo")
        url = url.replace("{name}", "example")
        for method, operation in operations.items():
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                if media_type == "multipart/form-data":
                    assert not is_made or server.upload(**body["example"])["nodes"] == 3
                    continue
                assert body.get("examples") or body["example"], path
                for example in body.get("examples", {}).values():
                    fields = {
                        name: payments["id"] if is_made and str(value).startswith("g_") else value
                        for name, value in example["value"].items()
                    }
                    response = server.http.request(method, f"{url}?wait=600", json=fields)
                    assert response.status_code in ((200, 201) if is_made else (404,)), path
