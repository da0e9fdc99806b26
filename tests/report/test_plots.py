import io
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text
from scipy.stats import norm

from tests.report.datasets import GAMMAS, known, unfinished
from tsdiff.errors import InputError
from tsdiff.report import plots
from tsdiff.report.plots.sheet import MOST_LINES, SAMPLE_PANELS

Z = norm.ppf(0.975)

pytestmark = pytest.mark.filterwarnings("error")
TIMES = np.array([0.25, 0.5, 0.75, 1])


def points(axes, gid):
    """The finite points of each line of one kind."""
    lines = [line.get_xydata() for line in axes.lines if line.get_gid() == gid]
    return [xy[np.isfinite(xy).all(axis=1)] for xy in lines]


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def test_the_bias_is_drawn_with_its_interval_and_fitted_slope():
    figure = plots.bias(known(gamma=GAMMAS, delta=[1.0, 2.0], alpha=[0.5, 1.0]))
    assert [axes.get_title() for axes in figure.axes] == ["Δ = 1", "Δ = 2"]
    axes, gamma = figure.axes[1], np.array(GAMMAS)
    for gid in ("above the limit", "fit"):
        assert points(axes, gid)[0] == pytest.approx(np.c_[gamma, 0.4 * gamma])
    bars = np.array(axes.collections[0].get_segments())
    assert np.ptp(bars[:, :, 1], axis=1) == pytest.approx(2 * Z * gamma / 500)
    assert axes.get_legend().get_texts()[0].get_text().startswith("slope 1.00")


def test_the_sign_of_a_bias_shows_and_noise_is_only_a_bound():
    data = known(gamma=GAMMAS).drop_vars("rate")
    data["bias"].values[:] = [-0.001, -0.016, -0.017, 0.021]
    data["bias_se"].values[:] = 0.001
    (axes,) = plots.bias(data).axes
    assert points(axes, "above the limit")[0].tolist() == [[2**-4, 0.021]]
    assert points(axes, "below the limit")[0].tolist() == [[2**-8, 0.016], [2**-6, 0.017]]
    assert points(axes, "in the noise: at most this")[0][0] == pytest.approx(
        [2**-10, 0.001 * (1 + Z)]
    )
    assert not points(axes, "fit")


def test_a_bias_of_exactly_zero_is_said_in_words():
    data = known(gamma=GAMMAS)
    assert "The bias is exactly zero." in texts(
        plots.bias(data.assign(bias=0 * data["bias"], bias_se=0 * data["bias"]))
    )


def test_regret_is_the_median_in_its_band_beside_the_limit():
    data = known(gamma=GAMMAS).sel(gamma=2**-4)
    data["regret_mean"] = 2 * data["regret_mean"]
    figure = plots.regret(data)
    (axes,) = figure.axes
    end = 1 / 3 + 1 / 80
    assert points(axes, "middle")[0] == pytest.approx(np.c_[TIMES, end * TIMES])
    assert points(axes, "limit")[0] == pytest.approx(np.c_[TIMES, TIMES / 3])
    band = axes.collections[0].get_paths()[0].vertices
    at_end = band[band[:, 0] == 1, 1]
    assert [at_end.min(), at_end.max()] == pytest.approx(end * (1 + np.array([-1, 1]) * 0.3203879))
    assert figure.get_suptitle() == "γ = 2⁻⁴"


def test_without_quantiles_the_label_says_what_the_band_is():
    (axes,) = plots.regret(known().drop_dims("probability")).axes
    assert "mean ± deviation" in axes.get_ylabel()


def test_bounds_are_drawn_against_rounds_where_they_are_present():
    data = known(alpha=[0.5, 1.0]).assign_coords(round=("time", 100 * TIMES))
    data.attrs["spec"] = '{"model": {"horizon": 100}}'
    data["bound_4_3"] = (1000 * data["regret_mean"]).where(data["alpha"] < 1)
    axes, unbounded = plots.regret(data).axes
    assert not points(unbounded, "bound_4_3")
    (bound,) = points(axes, "bound_4_3")
    assert bound[:, 0].tolist() == [25, 50, 75, 100]
    assert (axes.get_xlabel(), axes.get_yscale()) == ("round", "log")
    assert "γ" not in axes.get_ylabel()
    assert not points(plots.regret(data, bounds=False).axes[0], "bound_4_3")


def test_occupation_is_each_arms_share():
    (axes,) = plots.occupation(known()).axes
    for gid in ("middle", "limit"):
        assert [xy[:, 1].mean() for xy in points(axes, gid)] == pytest.approx([2 / 3, 1 / 3])


def test_laws_are_drawn_against_the_one_limit():
    data = known(gamma=GAMMAS)
    (axes,) = plots.distribution(data).axes
    (limit,) = points(axes, "limit")
    assert limit[2] == pytest.approx([1 / 3, 0.5])
    assert axes.lines[3].get_xydata()[2] == pytest.approx([1 / 3 + 1 / 80, 0.5])
    (axes,) = plots.qq(data).axes
    assert axes.lines[3].get_xydata()[2] == pytest.approx([1 / 3, 1 / 3 + 1 / 80])


def test_the_landscape_and_the_map_put_delta_across():
    data = known(alpha=[0.25, 0.5, 0.75, 1.0], delta=[1.0, 2.0, 4.0])
    regret = np.array([1, 2, 4]) * (1 / 3 + 1 / 80)
    (axes,) = plots.landscape(data).axes
    assert axes.lines[0].get_xydata() == pytest.approx(np.c_[[1, 2, 4], regret])
    image = plots.heatmap(data).axes[0].images[0].get_array()
    assert image.data == pytest.approx(np.tile(regret, (4, 1)))


def test_a_large_grid_is_thinned_to_finished_cells_and_says_so():
    data = known(delta=np.arange(1.0, 101).tolist(), alpha=np.arange(1.0, 51).tolist())
    figure = plots.regret(unfinished(data, (data["delta"] > 60).values[:, None]))
    assert len(figure.axes) == SAMPLE_PANELS
    assert (figure.axes[0].get_title(), figure.axes[-1].get_title()) == ("Δ = 61", "Δ = 100")
    assert len(points(figure.axes[0], "middle")) == MOST_LINES
    assert "8 of 50 values of α and 6 of 40 panels" in figure.get_suptitle()


@pytest.mark.parametrize("name", ["bias", "landscape", "heatmap"])
def test_text_is_not_read_as_mathematics(name):
    labels = [r"$\nonsense{$", r"_a\$b$ $"]
    figure = getattr(plots, name)(known(gamma=GAMMAS[:1], policy=labels, outcomes=labels))
    figure.savefig(io.BytesIO(), format="svg")
    assert any("nonsense" in text for text in texts(figure))


def test_a_wrong_name_is_refused_with_the_choices():
    data = known(gamma=GAMMAS, delta=[1.0, 2.0])
    with pytest.raises(InputError, match=r"'gamma' is not an axis.*\['delta'\]"):
        plots.bias(data, hue="gamma")
    with pytest.raises(InputError, match="no numeric variable 'verdict'"):
        plots.landscape(data, "verdict")


AXES = {"gamma": GAMMAS, "delta": [0.0, 1.0, 2.0], "policy": ["gaussian", "moss"]}


@settings(max_examples=6)
@given(st.data())
def test_any_axes_selection_and_progress_give_a_figure(source):
    names = source.draw(st.lists(st.sampled_from(list(AXES)), unique=True))
    data = known(**{name: AXES[name][: source.draw(st.integers(1, 2))] for name in names})
    cells = data["status"]
    done = source.draw(st.lists(st.booleans(), min_size=cells.size, max_size=cells.size))
    data = unfinished(data, np.reshape(done, cells.shape))
    data = data.isel(dict.fromkeys(source.draw(st.sets(st.sampled_from([*names, "time"]))), -1))
    before = data.copy(deep=True)
    for name in plots.__all__:
        figure = getattr(plots, name)(data)
        assert figure.axes or texts(figure)[0].startswith("No ")
        if name in ("regret", "occupation", "landscape", "qq"):
            assert bool(figure.axes) == (data["status"] == "done").any()
    assert data.identical(before)


@pytest.mark.slow
def test_pyplot_is_left_alone():
    script = "import sys, tsdiff.report.html; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_sweep_of_the_limit_alone_draws_the_limit():
    data = known(delta=[1.0, 2.0])
    data = data[[name for name in data if name.startswith("limit_")]]
    (axes,) = plots.regret(data).axes
    assert points(axes, "middle")[1] == pytest.approx(np.c_[TIMES, 2 * TIMES / 3])
    assert axes.get_ylabel().startswith("regret of the limit")
    assert all(plot(data).axes for plot in (plots.landscape, plots.distribution, plots.occupation))


def test_the_lai_robbins_curve_alone_does_not_flatten_the_regret():
    data = known(alpha=[0.5, 1.0]).assign_coords(round=("time", 100 * TIMES), horizon=100)
    (axes,) = plots.regret(data.assign(lai_robbins=1000 * data["regret_mean"])).axes
    assert points(axes, "lai_robbins")
    assert (axes.get_yscale(), axes.get_ylim()[1] < 1) == ("linear", True)


def test_a_single_cell_whose_gamma_is_not_an_axis_has_its_bias_drawn():
    (axes,) = plots.bias(known().assign_attrs(spec='{"model": {"gamma": 0.0625}}')).axes
    assert points(axes, "above the limit")[0].tolist() == [[1 / 16, 1 / 80]]


def test_labels_too_long_for_ticks_give_way_to_positions():
    (axes,) = plots.landscape(known(means=[f"0.{k}1,0.22,0.33,0.44,0.55" for k in range(3)])).axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "1", "2"]
    assert axes.get_xlabel() == "means (position on the axis)"


def test_a_solved_law_is_drawn_from_its_distribution_function():
    law = xr.Dataset({"cdf": ("outcome", [0, 0, 0.7, 1])}, {"regret": ("outcome", [0, 1, 2, 3])})
    (axes,) = plots.distribution(law).axes
    assert axes.lines[0].get_xydata().tolist() == [[0, 0], [1, 0], [2, 0.7], [3, 1]]


def test_a_title_breaks_between_settings_and_not_inside_a_list():
    data = known(policy=["conjugate", "uniform"], means=["0.04,0.04", "0.04,0.05"], alpha=[0.5, 1])
    assert plots.regret(data).axes[0].get_title() == "policy = conjugate,\nmeans = [0.04, 0.04]"


@pytest.mark.parametrize("name", plots.__all__)
def test_a_lazy_dataset_as_from_open_zarr_gives_the_same_figure(name):
    data = known(gamma=GAMMAS, delta=[1.0, 2.0])
    lazy, loaded = (getattr(plots, name)(given) for given in (data.chunk(), data))
    assert lazy.axes
    assert texts(lazy) == texts(loaded)
