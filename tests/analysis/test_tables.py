import numpy as np
import pytest

from tests.analysis.ladders import ladders
from tsdiff import diagnose
from tsdiff.analysis.tables import convergence_rows
from tsdiff.analysis.verdicts import with_error

GAMMA = np.array([1 / 256, 1 / 64, 0.07])


@pytest.fixture
def dataset():
    bias = np.array([0.05 * GAMMA, 0.05 + 0 * GAMMA, np.nan * GAMMA])
    status = [["done"] * 3, ["done"] * 3, ["pending", "failed", "pending"]]
    made = ladders(GAMMA, bias, 1e-5, status=status, regret_mean=0.8 + bias, regret_se=1e-3)
    return diagnose(made.assign(limit_regret_se=0.0))


def test_a_row_for_each_cell_and_a_verdict_for_each_ladder(dataset):
    header, rows, left_out = convergence_rows(dataset.transpose(), 9)
    table = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert header == ["case", "gamma", "regret", "limit", "bias", "rate", "verdict"]
    assert table["case"] == tuple("000111222")
    assert table["gamma"] == ("0.07", "1/64", "1/256") * 3
    assert table["bias"][:2] == ("0.003500 ± 0.000010", "0.000781 ± 0.000010")
    assert table["regret"][5:] == ("0.8500 ± 0.0010", "pending", "failed", "pending")
    assert table["verdict"] == ("", "", "converged", "", "", "stalled", "", "", "incomplete")
    assert left_out == 0


def test_a_long_table_keeps_the_verdicts(dataset):
    _, rows, left_out = convergence_rows(dataset, 2)
    assert [(row[1], row[-1]) for row in rows] == [("1/256", "converged"), ("1/256", "stalled")]
    assert left_out == 7


def test_a_single_cell(dataset):
    header, rows, left_out = convergence_rows(diagnose(dataset.isel(case=0, gamma=0)), 5)
    assert (header[0], rows[0][0], rows[0][-1], left_out) == ("gamma", "1/256", "unresolved", 0)


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (0.81649, 0.0012, "0.8165 ± 0.0012"),
        (1234.5678, 25.0, "1235 ± 25"),
        (-1e-7, 0.001, "0.0000 ± 0.0010"),
        (0.80417242, 1e-9, "0.804172"),
        (0.0, 0.0, "0"),
        (np.nan, 0.1, ""),
    ],
)
def test_digits_follow_the_error(value, se, text):
    assert with_error(value, se) == text
