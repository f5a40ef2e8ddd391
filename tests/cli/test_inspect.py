import subprocess
import sys

from oddnodes.ingest.report import EdgesRead
from oddnodes.library.wording import remarks
from tests.ingest.files import read
from tests.servers import run_command


def test_inspect_shows_the_rows_and_the_fields_to_set_and_leaves_nothing(tmp_path):
    (tmp_path / "a.csv").write_text("Account,Counterparty,Amount\n[bold]me,\x1b[2Jx,100\n")
    (tmp_path / "b.csv").write_text("Account,Counterparty,Amount\n[bold]me,y,-90\n")
    printed = run_command(tmp_path, "inspect", "a.csv", "b.csv").stdout
    assert "source = Account" in printed and "--map direction=sign or" in printed
    assert printed.index("[2Jx") < printed.index("[bold]me") and "\x1b" not in printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


def test_inspect_loads_no_compiler():
    code = "import sys, oddnodes.cli.inspecting; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_blanks_and_rows_left_out_are_remarked_on():
    edges = "from,to,amount,time,status\na,b,,1,ok\na,b,5,,ok\nb,c,1,,ok\nb,c,1,2,failed\n"
    assert list(remarks(EdgesRead(**read(edges)[1]["edges"]))) == [
        "1 of 3 rows have a blank amount, which adds 0.",
        "2 of 3 rows have a blank time.",
        "Rows left out as failed or pending: 1.",
    ]
