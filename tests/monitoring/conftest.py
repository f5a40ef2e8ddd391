from datetime import UTC, datetime, timedelta

import pytest

from tests.monitors import Monitor, as_calls, as_file, bank_table

QUICK = {"detector": "timeline", "options": {"trees": 20}}


@pytest.fixture(scope="session")
def bank():
    return bank_table(people=150, days=60)


@pytest.fixture(scope="session")
def past(bank):
    return bank.head(len(bank) * 2 // 3)


@pytest.fixture(scope="session")
def future(bank, past):
    return bank.tail(-len(past))


@pytest.fixture(scope="session")
def feed(future):
    return as_calls(future)


@pytest.fixture(scope="session")
def flagged(server, past):
    return server.fit(server.upload(as_file(past, flags=True), edge_label="label"), **QUICK)


@pytest.fixture(scope="session")
def unlabelled(server, past):
    return server.fit(server.upload(as_file(past)), **QUICK)


@pytest.fixture
def monitor(server, flagged):
    return Monitor(server, model_id=flagged["id"])


def transfer(name, source, target, weight, day, **more):
    """So many days after 1 March 2025, by when the bank's history has ended."""
    time = datetime(2025, 3, 1, 10, tzinfo=UTC) + timedelta(days=day)
    return {
        "id": name,
        "source": source,
        "target": target,
        "weight": weight,
        "time": time.isoformat(),
        **more,
    }


def deposits(account, first_day=0):
    return [
        transfer(f"{account}-{day}", None, account, 9100 + 70 * (day - first_day), day)
        for day in range(first_day, first_day + 12)
    ]
