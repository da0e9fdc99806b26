from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tsdiff.simulation.engines.paths import LEAF
from tsdiff.simulation.statistics import Statistics
from tsdiff.simulation.tree import Merger, cover, is_block


class Brackets(str):
    """Adding these records the order of the additions."""

    def __add__(self, later):
        return Brackets(f"({self} {later})")


def whole(start, stop):
    """The tree, written from the top down."""
    if stop - start <= LEAF:
        return Brackets(start)
    middle = start + 2 ** int(np.log2(stop - start - 1))
    return whole(start, middle) + whole(middle, stop)


def merged(blocks):
    merger = Merger()
    for start, stop in blocks:
        merger.add(start, stop, Statistics({"order": whole(start, stop)}))
    return merger.result().parts["order"]


sizes = st.integers(1, 70 * LEAF) | st.integers(1, 70).map(lambda leaves: leaves * LEAF)


@given(st.integers(0, 70), sizes, sizes)
def test_a_cover_is_made_of_subtrees_that_are_not_too_large(first_leaf, length, largest):
    start = first_leaf * LEAF
    blocks = cover(start, start + length, largest)
    assert (blocks[0][0], blocks[-1][1]) == (start, start + length)
    assert all(earlier[1] == later[0] for earlier, later in pairwise(blocks))
    assert all(is_block(a, b) and b - a <= max(largest, LEAF) for a, b in blocks)


@given(st.integers(0, 70), sizes, sizes, sizes)
def test_any_cover_adds_in_the_order_of_the_one_tree(done, more, largest, later_largest):
    stop = done * LEAF + more
    blocks = cover(0, done * LEAF, largest) + cover(done * LEAF, stop, later_largest)
    assert merged(blocks) == whole(0, stop)


@pytest.mark.parametrize(
    "blocks",
    [[(256, 768)], [(0, 256), (512, 768)], [(0, 768), (768, 1024)], [(0, 256), (0, 256)]],
    ids=["unaligned", "a gap", "after a short block", "twice"],
)
def test_blocks_that_do_not_fit_the_tree_are_refused(blocks):
    with pytest.raises(ValueError, match="subtree"):
        merged(blocks)
