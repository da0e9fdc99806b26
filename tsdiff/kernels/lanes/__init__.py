"""Replicates as vector lanes: a numba type that holds one value for each of WIDTH replicates.

Lane code reads like scalar code, and every operation on lanes is a vector instruction, so it
cannot silently fall back to scalars. A scalar beside lanes takes their type and is repeated.
A condition gives a mask: branch on it with `where`, or skip rare work with `any_lane`.
"""

from tsdiff.kernels.lanes import operators as operators
from tsdiff.kernels.lanes.functions import (
    any_lane,
    bits_of,
    doubles,
    every_lane,
    floats,
    floor,
    fma,
    from_bits,
    high_product,
    ints,
    lane_numbers,
    lanes_of,
    maximum,
    minimum,
    sqrt,
    where,
    words,
)
from tsdiff.kernels.lanes.memory import (
    gather,
    gather_rows,
    rows_of,
    scatter_rows,
    scratch,
    stack_rows,
)
from tsdiff.kernels.lanes.types import WIDTH, Lanes, Memory, Rows

__all__ = [
    "WIDTH",
    "Lanes",
    "Memory",
    "Rows",
    "any_lane",
    "bits_of",
    "doubles",
    "every_lane",
    "floats",
    "floor",
    "fma",
    "from_bits",
    "gather",
    "gather_rows",
    "high_product",
    "ints",
    "lane_numbers",
    "lanes_of",
    "maximum",
    "minimum",
    "rows_of",
    "scatter_rows",
    "scratch",
    "sqrt",
    "stack_rows",
    "where",
    "words",
]
