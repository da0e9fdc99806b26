"""A store on a real S3 server: SeaweedFS's `weed`, from conda-forge."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest
import xarray as xr
from zarr.storage import ObjectStore

from tests.pipeline.sweeps import LARGER, SMALL, run_on, tsdiff, wait_until
from tsdiff import InputError, load
from tsdiff.pipeline.run import Run
from tsdiff.pipeline.store.location import Location, StoreError

pytestmark = pytest.mark.services

KEY, SECRET = "test-access-key", "test-secret-key"


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def takes_writes():
    try:
        Location("s3://results/ready").write("file", b"1")
    except StoreError:
        time.sleep(0.5)
        return False
    return True


@pytest.fixture(scope="module", autouse=True)
def server(tmp_path_factory):
    assert shutil.which("weed"), "install seaweedfs, and put weed on the PATH"
    folder = tmp_path_factory.mktemp("s3")
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
    names = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 30,
        "s3": "true",
        "s3.port.iceberg": 0,
        "s3.config": folder / "s3.json",
    }
    command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
    with (
        pytest.MonkeyPatch.context() as patch,
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as weed,
    ):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{ports['s3.port']}")
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        try:
            wait_until(takes_writes, 60)  # An admin's first write makes the bucket.
            yield
        finally:
            weed.kill()


def test_a_store_resumes_grows_and_equals_a_local_one(client, tmp_path, caplog):
    store = "s3://results/some study.zarr"
    run_on(client, SMALL, store).check()
    location = Location(store)
    location.write(location.paths("_tsdiff/blocks")[0], b"damaged")
    run_on(client, LARGER, store)
    assert f"Damaged files of blocks in {store}: 1." in caplog.text
    run_on(client, LARGER, tmp_path)
    for group in (None, "samples"):
        xr.testing.assert_identical(load(store, group), load(tmp_path, group))
    plain = xr.open_zarr(ObjectStore(location.objects, read_only=True))
    xr.testing.assert_identical(plain, xr.open_zarr(tmp_path))
    everything = b"".join(map(location.read, location.paths("")))
    assert KEY.encode() not in everything
    assert SECRET.encode() not in everything
    assert "18 done, 0 failed, 0 pending" in tsdiff("status", store).stdout


def test_a_foreign_prefix_is_left_alone():
    Location("s3://results/theirs").write("deep/data.csv", b"1")
    with pytest.raises(InputError, match="not a tsdiff store"):
        Run(SMALL, "s3://results/theirs")
    Run(SMALL, "s3://results/their").prepare()
    assert Location("s3://results/theirs").paths("") == ["deep/data.csv"]


def test_a_wrong_secret_gets_a_short_message_without_it():
    result = tsdiff("status", "s3://results/x", env=os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong"})
    assert result.returncode == 2
    assert result.stderr == "Error: Cannot read s3://results/x: SignatureDoesNotMatch.\n"
