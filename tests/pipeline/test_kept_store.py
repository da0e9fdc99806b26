import shutil

import numpy as np
import pytest
import xarray as xr

from tests.pipeline.kept_store import KEPT
from tsdiff import InputError, load
from tsdiff.kernels import REVISION


@pytest.fixture
def kept(tmp_path):
    shutil.unpack_archive(KEPT, tmp_path)
    return tmp_path


def test_the_kept_store_opens(kept):
    summary = load(kept)
    xr.testing.assert_identical(summary, xr.open_zarr(kept))
    assert summary.status.values.tolist() == [["done"], ["done"]]
    assert summary.gaps.values.tolist() == ["0,1"]
    # With a gap of 1, regret is the worse arm's occupation.
    np.testing.assert_allclose(summary.regret_mean, summary.occupation_mean.sel(arm=1))
    assert load(kept, "samples").regret.shape == (2, 1, 3, 1)


def test_its_blocks_still_give_its_dataset(kept):
    """This fails if a job's key or the bytes of a block change without a new kernel revision."""
    published = load(kept)
    (kept / "zarr.json").unlink()
    if published.attrs["kernel_revision"] != REVISION:
        with pytest.raises(InputError, match="kernel revision"):
            load(kept)
        return
    names = ["regret_mean", "regret_std", "limit_regret_mean", "bias"]
    xr.testing.assert_allclose(load(kept)[names], published[names])
