"""Places where an id is not spelled as it is in a graph."""

import pytest

from oddnodes.errors import InvalidInputError
from oddnodes.service import resources
from tests.erasure.conftest import ask_to_erase, finish, open_service, upload
from tests.erasure.traces import traces


@pytest.fixture
def service(tmp_path):
    return open_service(tmp_path)


def test_a_statements_account_goes_and_is_not_handed_down(service, tmp_path):
    statement = "date,counterparty,debit,credit\n2025-01-0{},shop,5,\n"
    first = finish(service, upload(service, statement.format(1), account="marguerite"))
    finish(service, ask_to_erase(service, "marguerite"))
    assert traces(tmp_path, "marguerite") == set()
    with pytest.raises(InvalidInputError, match="last was 'erased-"):
        finish(service, upload(service, statement.format(2), base=first.id))


def test_capitals_beyond_ascii_go_from_other_accounts_transfers(service, tmp_path):
    edges = "source,target,type\nJürgen Müller,b,wire\nc,d,FOR JÜRGEN MÜLLER\n"
    finish(service, upload(service, edges))
    assert traces(tmp_path, "MÜLLER")
    finish(service, ask_to_erase(service, "Jürgen Müller"))
    assert traces(tmp_path, "MÜLLER", "Müller") == set()


@pytest.mark.parametrize("node", ["marguerite" + 9 * "5f0c2a", "north\\marguerite"])
def test_an_id_that_an_error_cut_short_or_escaped_goes(service, tmp_path, node):
    failed = upload(service, f"source,target,amount\na,b,1\na,c,{node}\n", weight="amount")
    with pytest.raises(InvalidInputError, match="marguerite") as refusal:
        finish(service, failed)
    resources.fail(service, failed.id, refusal.value)
    finish(service, ask_to_erase(service, node))
    assert traces(tmp_path, "marguerite") == set()
