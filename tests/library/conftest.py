import pytest

import oddnodes
from tests.monitors import bank_table
from tests.servers import KEY


@pytest.fixture(scope="session")
def ledger():
    """A bank's transfers as pandas holds them: integer ids, a blank end for cash, local times."""
    table = bank_table(people=150, days=60).drop("ring").to_pandas()
    accounts = sorted({*table.source.dropna(), *table.target.dropna()})
    numbers = {account: number for number, account in enumerate(accounts, 1000)}
    return table.assign(
        transfer_id=table.index + 1,
        source=table.source.map(numbers),
        target=table.target.map(numbers),
        time=table.time.astype("datetime64[us, UTC]").dt.tz_convert("Europe/Berlin"),
        type=table.type.astype("category"),
    )


@pytest.fixture(scope="session")
def client(server):
    with oddnodes.Client(server.url, KEY, trust_env=False) as connected:
        yield connected
