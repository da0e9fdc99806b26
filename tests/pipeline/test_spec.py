import json
import math
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsdiff import InputError, Model, Spec
from tsdiff.pipeline.axes import label
from tsdiff.pipeline.plan import Plan
from tsdiff.pipeline.studies import studies

GAMMA = {"gamma": 0.25}


def axis(setting, given):
    return Spec.of({"grid": {setting: given}}).grid[setting]


def test_ranges_give_the_numbers_that_one_would_type():
    tenths = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
    assert axis("alpha", {"linear": [0.1, 1], "count": 10}) == tenths
    assert axis("alpha", {"linear": [1, 0.1], "step": 0.1}) == tenths
    assert axis("gamma", {"geometric": [0.3, 0.00003], "count": 5}) == (3e-5, 3e-4, 3e-3, 0.03, 0.3)
    assert axis("gamma", {"powers_of_two": [-2, -6], "step": 2}) == (1 / 64, 1 / 16, 1 / 4)
    assert axis("horizon", {"geometric": [1, 10], "count": 7}) == (1, 2, 3, 5, 7, 10)
    spec = Spec.of({"checkpoints": {"geometric": [0.001, 1], "count": 4}})
    assert spec.checkpoints == (0.001, 0.01, 0.1, 1.0)


@given(st.integers(-999, 999), st.integers(1, 99), st.integers(1, 30))
def test_a_linear_range_is_rounded_once(first, step, steps):
    typed = tuple(float(Decimal(first + k * step) / 1000) for k in range(steps + 1))
    assert axis("delta", {"linear": [typed[0], typed[-1]], "step": step / 1000}) == typed


def test_random_instances_are_uniform_seeded_and_kept_as_their_count_grows():
    drawn = {"random": [0.2, 0.6], "arms": 4, "count": 500}
    instances = axis("means", drawn)
    assert axis("means", drawn | {"count": 7}) == instances[:7]
    assert not set(axis("means", drawn | {"seed": 1})) & set(instances)
    assert 0.2 <= np.min(instances) < 0.205 < 0.595 < np.max(instances) <= 0.6
    assert abs(np.mean(instances) - 0.4) < 4 * 0.4 / math.sqrt(12 * 2000)


def test_numbers_ascend_and_other_values_keep_their_order():
    assert axis("delta", np.array([4, 1, 2])) == (1, 2, 4)
    assert axis("policy", ["ucb1", "gaussian"]) == ("ucb1", "gaussian")
    assert list(map(label, axis("sigma", [[2, 0.5], 10]))) == ["2,0.5", "10"]


def test_long_lists_get_short_distinct_labels():
    one, other = label((1.5,) * 5000), label((1.5,) * 4999 + (2.0,))
    assert one != other
    assert len(one) < 60


def test_a_spec_survives_json_with_an_override_to_a_default():
    spec = Spec.of(
        {
            "model": Model(alpha=0.5, sigma=(1, 2)),
            "grid": {"gamma": {"powers_of_two": [-1, -3]}, "gaps": [[0, 1], [0, 2]]},
            "limit": {"alpha": 1},
        }
    )
    again = Spec.of(json.loads(spec.model_dump_json()))
    assert again == spec
    cell = Plan(again).grid.cell(0)
    assert (cell.model.alpha, cell.limit_model.alpha) == (0.5, 1)


def test_the_form_has_a_typed_field_for_each_setting():
    fields = Spec.model_json_schema()["$defs"]["GivenSettings"]["properties"]
    assert fields.keys() == Model.model_fields.keys()
    assert "bootstrap" in json.dumps(fields["policy"])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"replicate": 5}, "did you mean replicates"),
        ({"model": {"Alpha": 5}}, "model: unknown key 'Alpha': did you mean alpha"),
        ({"grid": {"gama": [1]}}, "did you mean gamma"),
        ({"model": {"policy": "Gaussian"}}, "there is no 'Gaussian': did you mean gaussian"),
        ({"model": {"policy": "greedy"}}, "model.policy: should be 'gaussian', "),
        ({"name": "two\nlines"}, "name: holds a line break"),
        ({"gamma": 0.5}, r"move it under \[model\] or \[grid\]"),
        ({"grid": {"replicates": 5}}, "move it to the top"),
        ({"workers": 4}, "move it to the command line, as --workers"),
        ({"model": GAMMA | {"outcomes": [1, 2]}}, "set the policy or rewards that use it"),
        ({"replicates": "100"}, "replicates: should be a number.*unquoted"),
        ({"replicates": True}, "replicates: should be a valid integer"),
        ({"model": {"delta": math.nan}}, "model.delta: should be a finite number"),
        ({"model": {"delta": [1, 2]}}, r"model: delta takes one value.*\[grid\]"),
        ({"grid": {"delta": [1, math.inf]}}, r"grid.delta\[1\]: should be a finite number"),
        ({"grid": {"delta": []}}, "grid.delta: has 0 values"),
        ({"grid": {"delta": [1, 2, 1.0]}}, "grid.delta: 1 is repeated"),
        ({"grid": {"delta": 1}}, "an axis is a list"),
        ({"grid": {"gaps": [0, 1]}}, "itself a list"),
        ({"grid": {"batches": [None, 2]}}, "cannot hold None"),
        ({"grid": {"delta": {"linar": [0, 1]}}}, "did you mean linear"),
        ({"grid": {"delta": {"linear": [0, 1]}}}, "either count or step"),
        ({"grid": {"delta": {"linear": [0, 1], "step": 0.3}}}, "miss 1"),
        ({"grid": {"delta": {"linear": [0, 1], "step": 1e-300}}}, "over 1,000,000 values"),
        ({"grid": {"delta": range(2000), "offset": range(2000)}}, "over 1,000,000 cells"),
        ({"model": {"alpha": 1}, "grid": {"alpha": [1]}}, r"both \[model\] and \[grid\]"),
        ({"model": {"batches": 2, "batch_size": 2}}, "contradict each other"),
        ({"model": GAMMA | {"policy": "ucb1"}, "grid": {"alpha": [1, 2]}}, "grid.alpha: no cell"),
        ({"model": GAMMA | {"trials": 10}}, "model.trials: no cell uses it"),
        ({"model": GAMMA, "limit": {"trials": 3}}, "limit.trials: no cell uses it"),
        ({"model": GAMMA, "limit": {"gamma": 0.5}}, "limit.gamma: cannot differ"),
        ({"model": GAMMA, "limit": {"gaps": [0, 1, 2]}}, "has 3 arms: give 2"),
        ({"model": GAMMA, "keep_paths": True}, "keep_paths has no effect without keep_samples"),
        (
            {"model": GAMMA | {"rewards": "bernoulli"}, "grid": {"delta": [0.5, 4]}},
            "In the cell delta = 4: The mean of arm 1 is -1.5",
        ),
        ({"model": GAMMA | {"outcomes": "/etc/hostname"}}, "only a spec in a TOML file"),
        ({"grid": {"outcomes": [{"file": "a.csv"}]}}, "only a spec in a TOML file"),
        ({"model": {"gamma": 1e-9}, "replicates": 10**12}, "CPU seconds, and the limit is"),
        (
            {"model": GAMMA, "grid": {"delta": range(10**5)}, "keep_samples": 10**5}
            | {"replicates": 10**5},
            "The dataset would take",
        ),
    ],
)
def test_a_bad_spec_gets_its_cause_and_fix(spec, message):
    with pytest.raises(InputError, match=message) as refusal:
        Plan(Spec.of(spec))
    assert len(str(refusal.value)) < 300


def test_shared_and_identical_work_is_planned_once():
    grid = {"gamma": [0.25, 0.125], "policy": ["gaussian", "ucb1"], "alpha": [0.5, 1, 2]}
    plan = Plan(Spec.of({"grid": grid, "exact": False}))
    assert plan.cells == 12
    # UCB ignores α and has no limit.
    assert plan.jobs == {"sampler": 6 + 2, "coupled": 6, "limit": 3}


def test_the_continuous_bootstrap_costs_more_than_in_proportion_to_its_rounds():
    def seconds(policy, gamma):
        plan = Plan(Spec.of({"model": {"policy": policy, "gamma": gamma}}))
        return plan.seconds_by_kind["sampler"]

    assert seconds("bootstrap", 1e-4) / seconds("bootstrap", 1e-3) > 50
    assert seconds("gaussian", 1e-4) / seconds("gaussian", 1e-3) < 11


@pytest.mark.parametrize("name", studies())
def test_each_study_is_a_valid_spec(name):
    assert Plan(Spec.read(studies()[name])).seconds > 0


def test_the_manual_names_every_key():
    page = (Path(__file__).parents[2] / "docs" / "spec.md").read_text(encoding="utf-8")
    keys = (Spec.model_fields | Model.model_fields).keys() - {"model", "grid", "limit"}
    assert [key for key in keys if f"`{key}`" not in page] == []
