import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.report.datasets import GAMMAS, known, unfinished
from tsdiff.errors import InputError
from tsdiff.report.export import to_csv

SWEEP = known(gamma=GAMMAS, delta=[1.0, 2.0])


def exported(data, folder, by=()):
    with to_csv(data, folder / "out.csv", by).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_row_is_a_cell_at_its_end(tmp_path):
    rows = exported(SWEEP, tmp_path)
    assert len(rows) == 8
    for row in rows:
        cell = SWEEP.sel(gamma=float(row["gamma"]), delta=float(row["delta"]), time=1)
        for name in ("regret_mean", "limit_regret_mean", "bias", "rate"):
            assert float(row[name]) == cell[name]
        assert row["verdict_note"] == cell["verdict_note"]
        assert (row["study"], row["replicates"]) == ("known", "1000")


def test_more_dimensions_give_more_rows_and_only_their_variables(tmp_path):
    rows = exported(SWEEP, tmp_path, ["arm", "time"])
    assert len(rows) == 8 * 2 * 4
    assert "bias" not in rows[0]
    for row in rows:
        share = {"0": 2 / 3, "1": 1 / 3}[row["arm"]]
        assert float(row["occupation_mean"]) == share * float(row["time"])


@pytest.mark.parametrize("by", [["gamma"], ["arm", "probability"]])
def test_a_table_that_does_not_exist_is_refused(tmp_path, by):
    with pytest.raises(InputError, match=by[0]):
        to_csv(SWEEP, tmp_path / "out.csv", by)
    assert not list(tmp_path.iterdir())


def test_an_unfinished_cell_is_empty_not_zero(tmp_path):
    rows = exported(unfinished(SWEEP, [True, False]), tmp_path)
    assert {(row["status"], bool(row["regret_mean"])) for row in rows} == {
        ("done", True),
        ("pending", False),
    }


def test_rows_stay_in_step_across_chunks(tmp_path):
    rows = exported(known(delta=np.arange(1.0, 1201).tolist()), tmp_path, ["time"])
    assert len(rows) == 4800
    for row in rows:
        assert float(row["limit_regret_mean"]) == float(row["delta"]) / 3 * float(row["time"])


@given(st.lists(st.floats(allow_nan=False), min_size=8, max_size=8))
def test_numbers_read_back_bit_for_bit(tmp_path_factory, numbers):
    data = SWEEP.assign(bias=SWEEP["bias"].copy(data=np.reshape(numbers, (4, 2))))
    rows = exported(data, tmp_path_factory.getbasetemp())
    assert [float(row["bias"]).hex() for row in rows] == [number.hex() for number in numbers]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("=1+1", "'=1+1"),
        ("-1,0", "'-1,0"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" +1", "' +1"),
        ("a;=1+1", "a;'=1+1"),
        ('γ-sweep, "a=1"; b', 'γ-sweep, "a=1"; b'),
    ],
)
def test_text_cannot_become_a_formula(tmp_path, text, written):
    (row,) = exported(known(text, gaps=[text], offset=[-1.5]), tmp_path)
    assert (row["study"], row["gaps"], row["offset"]) == (written, written, "-1.5")
