import re
import subprocess
import sys

import polars as pl
import pytest

from tests.monitors import bank_table
from tests.servers import run_command

HOSTILE = "source,target,paid,fee\n[bold]a,\x1b[2Jb,5,1\n\x1b[2Jb,=c,4,1\n=c,d,3,1\n"


def test_help_loads_no_numeric_library():
    code = (
        "import sys, oddnodes.cli.main; print({'numpy', 'fastapi', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_score_gives_the_servers_scores_and_leaves_nothing(
    tmp_path, server, payments, payment_files
):
    edges, labels = payment_files["edges"], payment_files["labels"]
    options = ["--labels", labels, "--detector", "gloda", "--out", "scores.parquet"]
    printed = run_command(tmp_path, "score", edges, *options).stdout
    expected = server.scores(server.fit(payments, detector="gloda"))
    assert pl.read_parquet(tmp_path / "scores.parquet").to_dicts() == expected
    assert expected[0]["node"] in printed and "typical" in printed and "base rate" in printed
    assert [path.name for path in tmp_path.iterdir()] == ["scores.parquet"]
    assert edges.exists()


def test_timeline_takes_options_and_leads_with_its_forward_figure(tmp_path):
    bank = bank_table(people=150, days=60).drop("ring")
    hours = pl.col("time").str.to_datetime(time_zone="UTC").dt.epoch("s") // 3600
    bank.with_columns(time=hours - hours.min()).write_csv(tmp_path / "e.csv")
    options = ["--option", "step_seconds=3600", "--option", "trees=20", "--map", "edge_label=label"]
    printed = run_command(tmp_path, "score", "e.csv", "--detector", "timeline", *options).stdout
    figures = re.findall("Average precision [^:]*", printed)
    assert "scored by timeline" in printed and figures == ["Average precision forward in time"]


@pytest.mark.parametrize(("out", "expected"), [("o.csv", "'=c,"), ("o.html", "[bold]a")])
def test_ids_stay_text_in_the_terminal_and_in_files(tmp_path, out, expected):
    (tmp_path / "e.csv").write_text(HOSTILE)
    printed = run_command(tmp_path, "score", "e.csv", "--map", "weight=paid", "--out", out).stdout
    assert "[bold]a" in printed and "\x1b" not in printed
    assert expected in (tmp_path / out).read_text()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ([], "--map"),
        (["--map", "wieght=paid"], "wieght"),
        (["--detector", "forest"], "oddball"),
        (["--option", "step_seconds=60"], "timeline"),
        (["--out", "e.csv"], "overwrite"),
        (["--out", "o.txt"], ".parquet"),
    ],
)
def test_a_wrong_call_is_told_the_way_out(tmp_path, options, named):
    (tmp_path / "e.csv").write_text(HOSTILE)
    result = run_command(tmp_path, "score", "e.csv", *options)
    assert result.returncode == 1 and named in result.stderr and "Traceback" not in result.stderr


def test_a_port_in_use_is_named(tmp_path, server):
    port = re.search(r"\d+$", server.url)[0]
    assert "--port" in run_command(tmp_path, "serve", "--port", port).stderr
