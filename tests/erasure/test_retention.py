from dataclasses import replace

from oddnodes.service import graphs, holds, models, retention
from oddnodes.service.monitoring import cases, changeovers, journal, monitors, transfers
from oddnodes.service.monitoring.specs import MonitorSpec, TransfersSpec
from oddnodes.service.specs import parse_model_spec
from tests.erasure.conftest import as_admin, finish, open_service, upload
from tests.monitoring.conftest import deposits, transfer
from tests.monitors import as_calls, as_file, bank_table

AT_ONCE = 1e-9  # days


def expire(service, **settings):
    retention.expire(replace(service, settings=service.settings.model_copy(update=settings)))


def hold(service, *nodes):
    holds.place(as_admin(service), "court", holds.NodesSpec(nodes=list(nodes)))


def trail(service):
    return [text for batch in service.store.erasures.audit_details() for text in batch.values()]


def ids(service):
    return {resource.id for resource in service.store.erasures.resources()}


def test_nothing_expires_by_default_or_before_its_time(format_1):
    before = ids(format_1), trail(format_1)
    expire(format_1)
    expire(format_1, keep_audit_days=36_500, keep_jobs_days=36_500)
    assert (ids(format_1), trail(format_1)) == before


def test_audit_entries_expire_unless_they_name_a_held_account(tmp_path):
    service = open_service(tmp_path)
    for node in ("AC1", "AC17"):
        service.store.audit.record([as_admin(service).entry("read", "g", {"node": node})])
    hold(service, "AC1")
    expire(service, keep_audit_days=AT_ONCE)
    read, held, expiry = trail(service)
    assert read == '{"node":"AC1"}' and "court" in held and "before" in expiry


def test_finished_jobs_expire_unless_named_needed_or_held(tmp_path):
    service = open_service(tmp_path)

    def graph_and_model(node, **name):
        graph = finish(service, upload(service, f"source,target\n{node},b\nb,c\nc,d\nb,d\n"))
        spec = parse_model_spec({"graph_id": graph.id, "detector": "oddball", **name})
        return {graph.id, finish(service, models.create(as_admin(service), spec)).id}

    named, held, idle = (
        graph_and_model("n", name="prod"),
        graph_and_model("h"),
        graph_and_model("i"),
    )
    queued = upload(service, "source,target\na,b\n")
    hold(service, "h")
    expire(service, keep_jobs_days=AT_ONCE)
    assert ids(service) == named | held | {queued.id}
    assert not any(path.name in idle for path in tmp_path.rglob("*"))


def test_old_transfers_expire_and_the_monitor_goes_on(tmp_path):
    service, bank = open_service(tmp_path), bank_table(80, 40)
    admin, graph = as_admin(service), finish(service, upload(service, as_file(bank[:-40])))
    spec = parse_model_spec(
        {"graph_id": graph.id, "detector": "timeline", "options": {"trees": 10}}
    )
    model = finish(service, models.create(admin, spec))
    monitor = finish(
        service, monitors.create(admin, MonitorSpec(model_id=model.id, cases_per_day=0.1))[0]
    )

    def send(*sent, **more):
        return transfers.send(admin, monitor.id, TransfersSpec(transfers=sent, **more)).scores

    def kept():
        return {one.id for one in journal.page(admin, monitor.id, 0, 100).transfers if one.weight}

    def open_cases():
        return cases.of_monitor(admin, monitor.id, "open", None, None, 0, 100).items

    old = as_calls(bank[-40:])
    first = send(*old)
    send(*deposits("smurf"))
    send(transfer("recent", "p", "q", 20, 120))
    in_cases = {id for case in open_cases() for id in case.transfers}
    node = next(one["source"] for one in old if one["id"] not in in_cases and one["source"])
    held = {one["id"] for one in old if node in (one["source"], one["target"])}
    hold(service, node)
    expire(service, keep_transfers_days=30, keep_jobs_days=AT_ONCE)
    assert kept() == {"recent"} | held | in_cases and len(kept()) < 40
    again = send(*old, explain=True)
    assert [row["score"] for row in again] == [row["score"] for row in first]

    holds.lift(admin, "court")
    expire(service, keep_transfers_days=30)
    assert kept() == {"recent"} | in_cases
    before = open_cases()
    for role in ("challenger", "champion"):  # each replays the log
        asked = changeovers.ChangeoverRequest(monitor.id, role, model.id)
        finish(service, changeovers.create(admin, asked))
    assert open_cases() == before
    (smurf,) = (case for case in before if "smurf-5" in case.transfers)
    assert send(*deposits("smurf", 121))[-1]["case_id"] == smurf.id
    whole = graphs.load(service, finish(service, upload(service, None, base=monitor.id)).id)
    assert len(whole.transfers) == graph.summary["transactions"] + len(kept())
