import threading
from contextlib import nullcontext

import pytest

from oddnodes.service.context import Service
from oddnodes.settings import Settings
from oddnodes.store.part_users import PartUsers
from tests.postgres import postgres_url


@pytest.mark.parametrize("database", [nullcontext, postgres_url])
def test_nobody_claims_a_part_while_its_last_user_removes_it(tmp_path, database):
    with database() as url:
        store = Service.open(Settings(data_dir=tmp_path, database_url=url)).store
        users = PartUsers(store.database)
        users.add("g_old", {"own", "shared"})
        users.add("g_other", {"shared"})
        claim = threading.Thread(target=users.add, args=("g_new", {"own"}))
        with users.releasing("g_old", {"own", "shared"}) as unused:
            claim.start()
            claim.join(0.2)
            assert unused == {"own"} and claim.is_alive()
        claim.join()
        assert (users.of("g_old"), users.of("g_new")) == ([], ["own"])
        store.database.engine.dispose()
