import gc
import json
import os
import subprocess
import sys
import tempfile

import networkx as nx
import pandas as pd
import polars as pl
import pytest

import oddnodes
from oddnodes.errors import ConflictError, InvalidInputError, NotFoundError

QUICK = {"detector": "timeline", "trees": 20}


@pytest.fixture(scope="module")
def result(ledger):
    with oddnodes.score(ledger, edge_label="label", **QUICK) as scored:
        yield scored


def test_importing_the_package_loads_no_library():
    code = "import sys, oddnodes; print({'numpy', 'httpx', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_tables_get_the_scores_that_a_server_gives_their_files(server, fusion, payment_files):
    transfers, labels = (pd.read_csv(payment_files[part]) for part in ("edges", "labels"))
    result = oddnodes.score(transfers, labels.set_index("account").label, trees=40)
    expected = pd.DataFrame(server.scores(fusion))
    pd.testing.assert_frame_equal(result.scores, expected, check_dtype=False)
    assert result.metrics.average_precision == fusion["metrics"]["average_precision"]
    assert result.transfers is None and result.cases is None
    known = expected.node[expected.label == 1].iloc[0]
    leads, apart = repr(result).split("Already known to be illicit")
    assert known in apart and f"  {known}  " not in leads


def test_transfers_and_cases_are_the_servers(server, ledger, result):
    graph = server.upload(ledger.convert_dtypes().to_csv(index=False), edge_label="label")
    model = server.fit(graph, detector="timeline", options={"trees": 20})
    expected = server.get(f"/v1/models/{model['id']}/transfers", limit=10_000)["transfers"]
    assert list(result.transfers.score[:10_000]) == [row["score"] for row in expected]
    cases = server.get(f"/v1/models/{model['id']}/cases", limit=10_000)["items"]
    assert cases and list(result.cases.summary) == [case["summary"] for case in cases]
    assert "forward in time" in repr(result).splitlines()[1 + ledger.source.hasnans]


def test_what_is_printed_can_be_read(result):
    lead = result.scores.query("label != 1").node.iloc[0]
    first, second = result.explain(lead).reasons[:2]
    assert f"{first.text} | {second.text}" in repr(result)
    assert result.metrics.curve and "Curve" not in repr(result.metrics)


def test_answers_lead_back_to_the_callers_rows(ledger, result):
    merged = ledger.merge(
        result.transfers, left_on=["transfer_id", "time"], right_on=["id", "time"]
    )
    assert len(merged) == len(ledger)
    case = result.cases.iloc[0]
    cited = ledger[ledger.transfer_id.isin(case.transfers)]
    assert cited.amount.sum() == pytest.approx(case.total_weight)
    assert {*cited.source.dropna(), *cited.target.dropna()} == set(case.accounts)
    top = result.scores.iloc[0]
    why = result.explain(top.node)
    assert (why.id, why.score) == (top.node, top.score)
    assert ledger.transfer_id.isin(why.reasons[0].transfers).any()
    assert result.explain_transfer(result.transfers.id[0]).rank == 1
    with pytest.raises(NotFoundError):
        result.explain(1)  # a transfer has this id, but no account


def test_the_service_picks_the_detector(ledger):
    unlabelled = ledger.drop(columns="label")
    twice = pd.concat([unlabelled, unlabelled]).drop(columns="transfer_id").head(5000)
    assert oddnodes.score(twice).model.detector == "timeline"
    assert oddnodes.score(twice.head(200)).model.detector == "fusion"


def test_users_text_stays_text(tmp_path):
    hostile = "<script>alert(1)</script>\x1b[2J"
    result = oddnodes.score(nx.relabel_nodes(nx.star_graph(5), {0: hostile}), detector="oddball")
    assert isinstance(result.scores, pl.DataFrame)
    why, page = result.explain(hostile), result.report(tmp_path / "report.html").read_text()
    for html in (result._repr_html_(), why._repr_html_(), page):
        assert "&lt;script&gt;" in html and "<script>" not in html
    assert "\x1b" not in repr(result) + repr(why)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"wieght": "paid"}, "Did you mean `weight`"),
        ({"step_seconds": 60}, "timeline"),
        ({"alert_rate": 2}, "alert_rate"),
        ({"detector": "forest"}, "oddball"),
        ({"tables": "excel"}, "pandas"),
    ],
)
def test_a_wrong_keyword_is_told_the_way_out(settings, named):
    with pytest.raises(InvalidInputError, match=named):
        oddnodes.score([("a", "b")], **settings)


def test_files_go_with_the_result_or_the_error(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    rows = {"source": ["a", "b", "c"], "target": ["b", "c", "d"], "paid": [5, 4, 3], "x": [1, 2, 2]}
    with pytest.raises(InvalidInputError) as refusal:
        oddnodes.score(rows)
    assert refusal.value.questions[0].field == "weight" and not any(tmp_path.iterdir())
    with oddnodes.score(rows, weight="paid", detector="oddball") as result:
        assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0]
    assert len(result.scores) == 4 and "4 nodes" in repr(result) and not any(tmp_path.iterdir())
    with pytest.raises(ConflictError, match="closed"):
        result.explain("a")
    oddnodes.score(rows, weight="paid", detector="oddball")
    gc.collect()
    assert not any(tmp_path.iterdir())


SCRIPT = """
import json, logging, os, signal
import lightgbm, polars, sklearn  # these set variables of their own when they are imported

def state():
    handlers = [str(signal.getsignal(each)) for each in (signal.SIGINT, signal.SIGTERM)]
    os.umask(mask := os.umask(0))
    return [dict(os.environ), mask, handlers, str(logging.root.handlers), logging.root.level]

logging.basicConfig(level=logging.INFO)
before = state()
import oddnodes
result = oddnodes.score([(n, n * n % 11, 1.0 + n) for n in range(30)])
print(json.dumps([before, state(), len(result.scores)]))
"""


def test_a_script_needs_no_guard_and_its_process_stays_as_it_was(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    places = {"TMPDIR": str(tmp_path), "ODDNODES_DATA_DIR": str(tmp_path / "data")}
    ran = subprocess.run(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=os.environ | places,
        capture_output=True,
        text=True,
    )
    assert ran.stderr == ""
    before, after, accounts = json.loads(ran.stdout)
    assert after == before and accounts == 30
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]
