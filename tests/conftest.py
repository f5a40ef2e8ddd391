import os

import pytest
from hypothesis import settings

from tests.servers import Server

# Tests run side by side, and OpenMP's threads spin while they wait for a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", deadline=None, derandomize=True, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that neither stop it nor need settings of their own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def payment_files(tmp_path_factory):
    from tests.payments import write_files

    folder = tmp_path_factory.mktemp("payments")
    return {part: folder / part for part in write_files(folder, accounts=600)}


@pytest.fixture(scope="session")
def payments(server, payment_files):
    return server.upload(**payment_files)


@pytest.fixture(scope="session")
def fusion(server, payments):
    return server.fit(payments, options={"trees": 40})
