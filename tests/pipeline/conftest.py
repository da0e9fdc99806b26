import pytest

from tests.clusters.clients import connect
from tests.pipeline.sweeps import SMALL, run_on


@pytest.fixture(scope="module")
def client():
    with connect(workers=2) as client:
        yield client


@pytest.fixture(scope="module")
def finished(client, tmp_path_factory):
    """The store of SMALL. Copy it before changing it."""
    store = tmp_path_factory.mktemp("finished") / "small.zarr"
    run_on(client, SMALL, store).check()
    return store
