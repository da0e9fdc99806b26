"""The round loop must stay vector code. This reads the compiled code, and times nothing."""

import re

import pytest

from tsdiff import Model
from tsdiff.kernels.lanes import WIDTH
from tsdiff.kernels.rounds import play_all
from tsdiff.simulation.engines import sampler

from .probes import compiled

ARITHMETIC = r"= (?:fadd|fsub|fmul|fdiv)(?: \w+)*? (<\d+ x )?float"
CALLS = r"call [^@\n]*@\"?([\w.]+)"


@pytest.mark.parametrize(
    "settings",
    [{}, pytest.param({"rewards": "bernoulli", "policy": "conjugate"}, marks=pytest.mark.slow)],
)
def test_rounds_are_played_in_whole_vectors_with_no_library_call(settings, monkeypatch):
    # Code from the disk cache cannot be read, so compile a copy.
    copy = compiled(play_all.py_func)
    monkeypatch.setattr(sampler, "play_all", copy)
    sampler.Sampler(Model(gamma=0.25, **settings), (1.0,), seed=0).warm_up()
    (module,) = copy.inspect_llvm().values()
    loop = re.search(r"^define [^\n]*play_all.*?^}", module, re.MULTILINE | re.DOTALL).group()

    widths = re.findall(ARITHMETIC, loop)
    assert len(widths) > 20
    assert set(widths) == {f"<{WIDTH} x "}
    # The one scalar root is √γ, at a checkpoint.
    assert all(re.match(r"llvm\.|_ZN6tsdiff|sqrt$", name) for name in re.findall(CALLS, loop))
    assert not re.search(r"llvm\.(log|exp|sin|cos|pow)", loop)
