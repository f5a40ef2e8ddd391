import re
from pathlib import Path

import pytest

import oddnodes
from oddnodes.errors import ForbiddenError
from oddnodes.service.access import Call, Caller, Role, UnauditedError, use_case
from oddnodes.service.context import Service
from oddnodes.settings import Settings
from oddnodes.store.store import Store


def test_a_new_use_case_is_for_admins_and_gives_no_answer_unaudited(tmp_path):
    settings = Settings(data_dir=tmp_path, database_url=None)
    service = Service(settings, Store(settings))

    @use_case()
    def careless(call) -> str:
        return "acct-1"

    with pytest.raises(ForbiddenError, match="admin"):
        careless(Call(service, Caller("maria", Role.ANALYST)))
    with pytest.raises(UnauditedError):
        careless(Call(service, Caller("root", Role.ADMIN)))


def test_no_interface_reaches_the_store_through_the_service_object():
    """import-linter sees only imports."""
    package = Path(oddnodes.__file__).parent
    sources = [*package.glob("api/**/*.py"), *package.glob("cli/**/*.py")]
    assert sources and not [path for path in sources if re.search(r"\.store\b", path.read_text())]
