import pytest

from tests.report.datasets import GAMMAS, known
from tsdiff.analysis.tables import convergence_rows
from tsdiff.cli.terminal import print_convergence


@pytest.mark.parametrize(("width", "tables"), [(80, 2), (200, 1)])
def test_every_figure_is_printed_whole(monkeypatch, capsys, width, tables):
    monkeypatch.setenv("COLUMNS", str(width))
    data = known(gamma=GAMMAS, delta=[1.0, 2.0], alpha=[0.5, 1.0])
    print_convergence(data)
    output = capsys.readouterr().out
    header, rows, _ = convergence_rows(data, 24)
    assert [text for row in (header, *rows) for text in row if text not in output] == []
    assert output.count("delta") == tables
    assert sum("±" in line for line in output.splitlines()) == 16 + 4 * (tables - 1)


def test_a_very_narrow_terminal_loses_columns_before_it_breaks_a_number(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "40")
    data = known(gamma=GAMMAS)
    print_convergence(data)
    output = capsys.readouterr().out
    header, rows, _ = convergence_rows(data, 24)
    assert "regret" not in output
    assert all(row[header.index("bias")] in output for row in rows)
