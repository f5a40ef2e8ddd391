"""Erasures that are run step by step in this process."""

from contextlib import suppress
from itertools import count

import pytest

from oddnodes.errors import ConflictError
from oddnodes.service import graphs, holds, live, models, score_tables
from oddnodes.service.specs import ScoreSpec, parse_model_spec
from tests.erasure.conftest import as_admin, ask_to_erase, finish, open_service, upload
from tests.erasure.traces import traces
from tests.postgres import running_postgres

NODE = "person-041"


class Killed(BaseException):
    pass


def scores_by_resource(service):
    scored = [r for r in service.store.erasures.resources() if r.kind in ("models", "scorings")]
    tables = {one.id: score_tables.load(service, one) for one in scored if one.files}
    return {id: scores.rows(scores.table.order) for id, scores in tables.items()}


def test_format_1_is_erased_whole_or_not_at_all_wherever_the_job_stops(format_1, tmp_path):
    service, before = format_1, scores_by_resource(format_1)
    assert {"table:audit", "data/oddnodes.db"} < traces(tmp_path, NODE)
    erasure, stops, outcomes = ask_to_erase(service, NODE), set(), set()

    def stop_at_each_new_stage(done, stage):
        if stage not in stops:
            stops.add(stage)
            raise Killed

    for _ in count():
        with suppress(Killed):
            finish(service, erasure, stop_at_each_new_stage)
            break
        tables = scores_by_resource(service).values()
        (is_there,) = {any(row["node"] == NODE for row in rows) for rows in tables}
        outcomes.add(is_there)
    assert outcomes == {True, False} and len(stops) >= 8
    assert traces(tmp_path, NODE) == set()
    for id, rows in scores_by_resource(service).items():
        changed = [old["node"] for old, new in zip(before[id], rows, strict=True) if old != new]
        assert changed == [NODE]
        kind, top = "models" if id.startswith("m_") else "scorings", rows[0]["node"]
        told = live.score(as_admin(service), kind, id, ScoreSpec(nodes=[top], explain=True))
        assert told.scores[0]["reasons"]


def test_a_fit_that_an_erasure_overtakes_starts_again(format_1, tmp_path):
    service = format_1
    graph_id = next(service.store.erasures.resources()).id
    spec = parse_model_spec({"graph_id": graph_id, "detector": "oddball"})
    fit, erasures = models.create(as_admin(service), spec), []

    def erase_once(done, stage):
        if not erasures:
            erasures.append(finish(service, ask_to_erase(service, NODE)))

    model = finish(service, fit, erase_once)
    assert (
        score_tables.load(service, model).ids.tolist()
        == graphs.load(service, graph_id).ids.tolist()
    )
    assert traces(tmp_path, NODE) == set()


def test_an_earlier_upload_is_awaited_and_a_short_id_spares_others_transfers(tmp_path):
    service = open_service(tmp_path)
    graph = upload(service, "transfer_id,source,target,amount\n17,1,2,5\n17-a,17,2,6\n3,170,17,7\n")

    def finish_upload(done, stage):
        if stage == "waiting for earlier uploads":
            finish(service, graph)

    assert finish(service, ask_to_erase(service, "17"), finish_upload).summary == {"found": 1}
    erased = graphs.load(service, graph.id)
    *others, stand_in = erased.ids.tolist()
    assert others == ["1", "170", "2"]
    assert [erased.transfers.ids[n] for n in range(3)] == ["17", f"{stand_in}-a", "3"]


def test_a_hold_that_comes_meanwhile_stops_it(format_1, tmp_path):
    service, files = format_1, set(tmp_path.rglob("*.joblib"))
    erasure = ask_to_erase(service, NODE)
    holds.place(as_admin(service), "late", holds.NodesSpec(nodes=[NODE]))
    with pytest.raises(ConflictError, match="Nothing was erased") as refusal:
        finish(service, erasure)
    assert NODE not in str(refusal.value)
    assert set(tmp_path.rglob("*.joblib")) == files


def test_postgres_keeps_the_id_in_its_wal_alone(tmp_path):
    with running_postgres() as postgres:
        service = open_service(tmp_path, database_url=postgres.url)
        finish(service, upload(service, f"source,target\n{NODE},b\n"))
        holds.place(as_admin(service), "brief", holds.NodesSpec(nodes=[NODE]))
        holds.lift(as_admin(service), "brief")
        ((folder,),) = postgres.execute("CHECKPOINT", "SHOW data_directory")
        folder = type(tmp_path)(folder)
        assert traces(folder / "base", NODE)
        assert finish(service, ask_to_erase(service, NODE)).summary == {"found": 1}
        assert traces(folder / "base", NODE) == traces(tmp_path, NODE) == set()
        postgres.execute("CHECKPOINT")
        assert {place.split("/")[0] for place in traces(folder, NODE)} == {"pg_wal"}
