import pytest

from tsdiff import InputError, Spec

COLUMN = '{ file = "data.csv", column = "spend" }'
COMMA = '{ file = "data.csv", column = "spend", decimal = "," }'


def outcomes(folder, source, data):
    (folder / "data.csv").write_bytes(data.encode())
    (folder / "spec.toml").write_text(f"[model]\noutcomes = {source}\n")
    return Spec.read(folder / "spec.toml").model.outcomes


@pytest.mark.parametrize(
    ("source", "data"),
    [
        ('"data.csv"', "1.5\n-2\n\n3e2"),
        ('"data.csv"', '\ufeff# in euros\r\n"1.5"\r\n−2\r\n300\r\n'),
        (COLUMN, "id,spend\na,1.5\nb,-2\nc,300\n"),
        (COLUMN, 'Orders\n\n Spend ,note\n1.5,"a,\nb"\n,\n-2,\n300,c,,\n'),
        (COLUMN, "id\tspend\na\t1.5\nb\t-2\nc\t300\n"),
        (COMMA, "id;spend\na;1,5\nb;-2\nc;300\n"),
        (COMMA, "spend\n1,5\n-2\n300\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, source, data):
    assert outcomes(tmp_path, source, data) == (1.5, -2, 300)


@pytest.mark.parametrize(
    ("source", "data", "message"),
    [
        ('"data.csv"', "spend\n1\n", "line 1: 'spend' is not a number.*column ="),
        ('"data.csv"', "1\n1,234\n", "line 2: '1,234'.*decimal"),
        ('"data.csv"', "\n", "holds no numbers"),
        ('"other.csv"', "1\n", "Cannot read .*other.csv"),
        ('{ path = "data.csv" }', "1\n", "model.outcomes.file: it is missing"),
        (COLUMN, "id,cost\n1,2\n", "no column 'spend'"),
        (COLUMN, "spend,spend\n1,2\n", "two columns"),
        (COLUMN, "id,spend\na,1\nb,\n", "line 3: '' is not a number"),
        (COLUMN, "id,spend\na,1\nb,NaN\n", "line 3: 'NaN' is not a number"),
        (COLUMN, "id,spend\na,1,5\n", "line 2, has more cells"),
        (COLUMN, "id,spend\na,1\nb,2\nTotal,3\n", "line 4, looks like a summary"),
        (COMMA, "id;spend\na;1.234\n", "line 2: '1.234'"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, source, data, message):
    with pytest.raises(InputError, match=message):
        outcomes(tmp_path, source, data)


def test_files_are_inlined_from_beside_the_spec_for_priors_and_axes(tmp_path):
    (tmp_path / "prior.csv").write_text("mean,density\n-1,0.5\n1,2\n")
    (tmp_path / "a.txt").write_text("1\n2\n")
    (tmp_path / "my study.toml").write_text(
        '[model]\nprior_points = { file = "prior.csv", column = "mean" }\n'
        'prior_density = { file = "prior.csv", column = "density" }\n'
        '[grid]\noutcomes = ["a.txt", [3, 4]]\n'
    )
    spec = Spec.read(tmp_path / "my study.toml")
    assert (spec.model.prior_points, spec.model.prior_density) == ((-1, 1), (0.5, 2))
    assert spec.grid == {"outcomes": ((1, 2), (3, 4))}
    assert spec.name == "my study"
    assert ".csv" not in spec.model_dump_json()
