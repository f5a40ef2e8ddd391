import polars as pl
import pytest

from oddnodes.service import keys
from oddnodes.service.access import Role
from oddnodes.service.context import Service
from oddnodes.settings import Settings
from oddnodes.store.store import Store
from tests.monitoring.conftest import QUICK, deposits, transfer
from tests.monitors import Monitor, as_calls, as_file, in_batches, without_owner


def scores_of(server, model, graph):
    scoring = server.create("scorings", model_id=model["id"], graph_id=graph["id"])
    rows = server.get(f"/v1/scorings/{scoring['id']}/transfers", limit=10_000)["transfers"]
    return {row["id"]: row["score"] for row in rows}


@pytest.fixture(scope="module")
def whole(server, flagged, bank):
    return scores_of(server, flagged, server.upload(as_file(bank)))


def test_calls_batches_and_files_give_the_scores_of_a_scoring(server, flagged, future, feed, whole):
    singly, batched, filed = (Monitor(server, model_id=flagged["id"]) for _ in range(3))
    calls = [*in_batches(feed[:150], 1), *in_batches(feed[150:], 77)]
    answers = [row for call in calls for row in singly.send(call)]
    assert [row["score"] for row in answers] == pytest.approx(
        [whole[row["id"]] for row in feed], abs=1e-9
    )
    assert without_owner(batched.send(feed), batched.id) == without_owner(answers, singly.id)

    newest_first = future.sort("time", descending=True, maintain_order=True)
    job = filed.send_file(as_file(newest_first))
    assert (job["transfers"], job["repeated"]) == (len(feed), 0)
    kept = filed.get("transfers", limit=10_000)["transfers"]
    assert [(row["id"], row["score"]) for row in kept] == [
        (row["id"], row["score"]) for row in answers
    ]
    first, *others = (without_owner(one.cases(), one.id) for one in (singly, batched, filed))
    assert first and others == [first, first]

    for answer in answers:
        assert answer["alert"] == (answer["case_id"] is not None)
    for answer in [row for row in answers if row["alert"]][:20]:
        assert answer["id"] in server.get(f"/v1/cases/{answer['case_id']}")["transfers"]


def test_counts_are_no_amounts_as_in_a_scoring(server, flagged, bank):
    counted = bank.head(200).drop("amount").with_columns(count=1 + pl.int_range(200) ** 2)
    history = server.upload(as_file(counted.head(150)), count="count")
    monitor = Monitor(server, model_id=flagged["id"], graph_id=history["id"])
    monitor.send_file(as_file(counted.tail(50)))
    kept = monitor.get("transfers")["transfers"]
    again = scores_of(server, flagged, server.upload(as_file(counted), count="count"))
    assert [row["score"] for row in kept] == pytest.approx([again[row["id"]] for row in kept])


def test_a_resent_id_gets_its_first_answer(monitor, past, feed, whole):
    first = monitor.send(feed[:50])
    assert monitor.send([*feed[40:60], feed[59]])[:10] == first[40:]
    (old,) = monitor.send(as_calls(past.tail(1)))
    assert old == {
        "id": old["id"],
        "score": pytest.approx(whole[old["id"]]),
        "alert": False,
        "case_id": None,
    }
    assert monitor.send(feed[60:61])[0]["score"] == pytest.approx(whole[feed[60]["id"]])
    assert monitor.get()["transfers"] == 61


def test_a_file_that_is_sent_again_counts_once(monitor, future):
    without_ids = as_file(future.head(30).drop("transfer_id"))
    assert [monitor.send_file(without_ids)["repeated"] for _ in range(2)] == [0, 30]
    assert monitor.get()["transfers"] == 30
    server, files = monitor.server, {"edges": ("edges.csv", without_ids)}
    graph = server.http.post("/v1/graphs?wait=600", files={"base": (None, monitor.id)}).json()
    for base in (monitor.id, graph["id"]):
        again = server.http.post("/v1/graphs?wait=600", files=files, data={"base": base})
        assert (again.status_code, "already holds this file" in again.text) == (422, True)


def test_labels_of_unknown_accounts_are_kept_and_named(monitor, past):
    known = past["source"].drop_nulls()[0]
    answer = monitor.post("labels", labels=[{"node": known}, {"node": "typo"}]).json()
    assert (answer["labels"], answer["unknown_accounts"]) == (2, ["typo"])
    job = monitor.post_file("labels", "labels", f"account,label\n{known},1\nslip,1\n").json()
    assert (job["labels"], job["unknown_accounts"]) == (2, ["slip"])


def test_a_score_key_sends_files_but_neither_gives_nor_learns_a_flag(server, monitor, past, future):
    settings = Settings(data_dir=server.folder / "data", database_url=None)
    client = server.client(keys.add(Service(settings, Store(settings)), "feeder", Role.SCORE))

    def send(content, **fields):
        path = f"{monitor.path}/transfers?wait=600"
        return client.post(path, files={"edges": ("edges.csv", content)}, data=fields)

    taken = send(as_file(future.head(5)))
    assert (taken.status_code, taken.json()["transfers"]) == (201, 5)
    assert client.get(taken.headers["location"]).status_code == 200
    others = monitor.send_file(as_file(future.head(5)))
    assert client.get(f"/v1/feeds/{others['id']}").status_code == 403

    flagged = past.filter(label=1).head(1)
    right, wrong = (as_file(flagged.with_columns(label=guess), flags=True) for guess in (1, 0))
    refusal = send(right).json()
    assert "`analyst` key" in refusal["detail"] and send(wrong).json() == refusal
    assert send(wrong, edge_label="none").json()["repeated"] == 1


def test_a_refused_call_keeps_nothing(monitor, past, future, feed, whole):
    monitor.send(feed[:1])
    (old,), new = as_calls(past.head(1)), transfer("new", "x", "y", 5, 0)
    faults = {
        "another `weight`": feed[0] | {"weight": 1},
        "another `target`": old | {"target": "someone"},
        "in this call twice": new | {"weight": 6},
        "far in the future": new | {"id": "typo", "time": "2205-03-01"},
        "transfers[2].time": new | {"id": "a", "time": "soon"},
        "transfers[2].weight": new | {"id": "a", "weight": None},
        "give `source` or `target`": new | {"id": "a", "source": " ", "target": None},
    }
    for message, fault in faults.items():
        answer = monitor.post("transfers", transfers=[feed[1], new, fault])
        assert (answer.status_code, message in answer.json()["detail"]) == (422, True), answer.text
    changed = future.head(5).with_columns(pl.col("amount") + 1)
    assert monitor.post_file("transfers", "edges", as_file(changed)).status_code == 422
    assert monitor.get()["transfers"] == 1
    assert monitor.send(feed[1:2])[0]["score"] == pytest.approx(whole[feed[1]["id"]])


def test_a_history_with_a_mistyped_year_is_refused(server, flagged, past):
    typo = past.tail(1).with_columns(
        transfer_id=pl.lit("typo"), time=pl.lit("2205-02-01T10:00:00Z")
    )
    history = server.upload(as_file(pl.concat([past, typo])))
    answer = server.post("monitors", model_id=flagged["id"], graph_id=history["id"])
    assert (answer.status_code, "'typo'" in answer.text) == (422, True)


def test_labels_without_dates_follow_the_transfers_that_they_come_with(monitor, future, whole):
    day = future.head(50)
    labels = f"account,label\n{day['source'].drop_nulls()[-1]},1\n"
    files = {"edges": ("edges.csv", as_file(day)), "labels": ("labels.csv", labels)}
    job = monitor.server.http.post(f"{monitor.path}/transfers?wait=600", files=files).json()
    assert job["labels"] == 1
    kept = monitor.get("transfers")["transfers"]
    assert [row["score"] for row in kept] == pytest.approx([whole[row["id"]] for row in kept])


def test_a_late_transfer_is_kept_and_moves_no_clock(monitor, feed):
    first = monitor.send(feed[100:200])
    clock = monitor.get()["clock"]
    assert 0 < monitor.send(feed[:1])[0]["score"] < 1
    assert (monitor.get()["clock"], monitor.get()["transfers"]) == (clock, 101)
    assert monitor.send(feed[100:200]) == first


def test_labels_count_from_when_they_are_known_as_in_the_monitors_graph(
    server, monitor, flagged, feed, whole
):
    monitor.send(feed[:300])
    later = [row for row in feed[300:] if row["time"] > feed[299]["time"]]
    suspect = next(row["source"] for row in later if row["source"])
    assert monitor.post("labels", labels=[{"node": suspect}]).status_code == 200
    assert monitor.post("labels", flags=[{"id": "unknown"}]).status_code == 422
    answers = {row["id"]: row["score"] for row in monitor.send(later)}
    first = next(row["id"] for row in later if row["source"] == suspect)
    assert answers[first] > 1.5 * whole[first]
    graph = server.upload(base=monitor.id)
    again = scores_of(server, flagged, graph)
    assert len(again) == len(whole) - len(feed) + 300 + len(later)
    assert answers == pytest.approx({name: again[name] for name in answers}, abs=1e-9)


def test_a_decision_changes_no_earlier_score_in_the_monitors_graph(server, past):
    history = server.upload(as_file(past, flags=True), edge_label="label", label_delay=1)
    model = server.fit(history, **QUICK)
    monitor = Monitor(server, model_id=model["id"])
    sent = [transfer(f"in-{day}", f"payer-{day}", "mule", 4000, day) for day in range(12)]
    answers = monitor.send(sent)
    assert monitor.post("labels", flags=[{"id": one["id"]} for one in sent]).status_code == 200
    answers += monitor.send([transfer("out", "mule", "payee", 4000, 12)])
    again = scores_of(server, model, server.upload(base=monitor.id))
    assert [row["score"] for row in answers] == pytest.approx([again[row["id"]] for row in answers])


def test_a_challenger_changes_no_answer_until_it_is_promoted(
    server, monitor, flagged, unlabelled, bank, feed, whole
):
    theirs = scores_of(server, unlabelled, server.upload(as_file(bank)))
    monitor.send(feed[:200])
    assert monitor.put("challenger", model_id=unlabelled["id"])["challenger_id"] == unlabelled["id"]
    answers = monitor.send(feed[200:1200])
    assert [row["score"] for row in answers] == pytest.approx([whole[row["id"]] for row in answers])
    sides = monitor.get("challenger")
    assert sides["transfers"] == 1000
    assert sides["champion"]["alerts"] == sum(row["alert"] for row in answers)
    for row in sides["challenger"]["only_here"] + sides["champion"]["only_here"]:
        assert row["challenger_score"] == pytest.approx(theirs[row["id"]])
    assert server.http.delete(f"/v1/models/{unlabelled['id']}").status_code == 409

    cases = monitor.cases()
    changed = monitor.put("model", model_id=unlabelled["id"])
    assert (changed["model_id"], changed["challenger_id"]) == (unlabelled["id"], None)
    assert monitor.cases() == cases
    assert monitor.send(feed[200:1200]) == answers
    answers = monitor.send(feed[1200:])
    assert [row["score"] for row in answers] == pytest.approx(
        [theirs[row["id"]] for row in answers]
    )


def test_reasons_cite_the_log_and_come_again_with_a_resent_id(monitor):
    *earlier, last = deposits("mule")
    monitor.send(earlier)
    (answer,) = monitor.send([last], explain=True)
    (structuring,) = (reason for reason in answer["reasons"] if reason["code"] == "structuring")
    assert structuring["transfers"] == [one["id"] for one in deposits("mule")]
    assert monitor.send([last], explain=True) == [answer]


def test_a_report_to_the_monitor_is_given_as_a_reason(monitor):
    monitor.post("labels", labels=[{"node": "mule", "time": "2025-02-20"}])
    (answer,) = monitor.send(deposits("mule")[:1], explain=True)
    told = [reason["text"] for reason in answer["reasons"]]
    assert "mule has been known to be illicit since 20 February 2025" in told


def test_only_a_timeline_model_can_monitor(server, fusion):
    answer = server.post("monitors", model_id=fusion["id"])
    assert (answer.status_code, "timeline" in answer.text) == (422, True)


def test_a_deleted_monitor_leaves_no_file(server, monitor, feed):
    monitor.send(feed[:5])
    assert server.http.delete(monitor.path).status_code == 204
    assert monitor.post("transfers", transfers=feed[:5]).status_code == 404
    assert not [path for path in server.stored_files() if monitor.id in str(path)]
