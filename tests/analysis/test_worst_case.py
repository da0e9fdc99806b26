import numpy as np
import pytest
import xarray as xr

from tsdiff import InputError, worst_case

DELTA = xr.DataArray([1.0, 2, 4, 8, 16], dims="delta")
ALPHA = xr.DataArray([0.5, 1, 2], dims="alpha")


def landscape(peak=(8, 4, 2), height=(1.1, 0.9, 1.0), se=0.0):
    peak, height = (xr.DataArray(list(values), dims="alpha") for values in (peak, height))
    regret = height * DELTA / peak * np.exp(1 - DELTA / peak)
    regret = regret * xr.DataArray([0.5, 1], dims="time")
    figures = {"limit_regret_mean": regret, "limit_regret_se": xr.full_like(regret, se)}
    return xr.Dataset(figures, {"delta": DELTA, "alpha": ALPHA, "time": [0.5, 1]})


def test_interior_peaks_and_the_least_of_them():
    found = worst_case(landscape().isel(delta=[2, 0, 4, 1, 3]))
    assert found.worst_delta.values.tolist() == [8, 4, 2]
    assert found.worst_regret.values == pytest.approx([1.1, 0.9, 1.0])
    assert (found.minimax_alpha, found.minimax_regret) == (1, pytest.approx(0.9))
    assert not found.worst_on_edge.any()
    assert not found.minimax_on_edge
    assert not found.minimax_tied
    assert worst_case(landscape(se=0.04)).minimax_tied


def test_edges_are_flagged():
    found = worst_case(landscape(peak=(1, 16, 2)))
    assert found.worst_on_edge.values.tolist() == [True, True, False]
    assert found.minimax_on_edge
    assert not worst_case(landscape(peak=(16, 4, 2))).minimax_on_edge
    assert worst_case(landscape(height=(1.1, 1.0, 0.9))).minimax_on_edge


def test_an_edge_that_noise_cannot_tell_from_the_peak_is_flagged():
    assert worst_case(landscape(se=0.11)).worst_on_edge.values.tolist() == [True, False, True]


def test_an_unfinished_cell_gives_no_answer():
    partial = landscape()
    partial["limit_regret_mean"].loc[{"alpha": 2, "delta": 16}] = np.nan
    found = worst_case(partial)
    assert np.isnan(found.worst_delta.values).tolist() == [False, False, True]
    assert np.isnan(found.minimax_alpha)


def test_one_alpha_is_enough_but_one_delta_is_not():
    assert worst_case(landscape().sel(alpha=1)).worst_delta == 4
    with pytest.raises(InputError, match="delta axis"):
        worst_case(landscape().sel(delta=1))
