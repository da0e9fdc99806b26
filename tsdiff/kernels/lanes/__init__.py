"""Replicates as vector lanes: a numba type that holds one value for each of WIDTH replicates.

Lane code reads like scalar code, and every operation on lanes is a vector instruction, so it
cannot silently fall back to scalars. A scalar beside lanes takes their type and is repeated.
A condition gives a mask: branch on it with `where`, or skip rare work with `any_lane`.
"""

from tsdiff.kernels import WIDTH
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
    in_registers,
    on_stack,
    repeated_rows,
    rows_of,
    scatter_rows,
    scratch,
)
from tsdiff.kernels.lanes.types import FLOATS, WORDS, Lanes, Memory, Rows

__all__ = [
    "FLOATS",
    "WIDTH",
    "WORDS",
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
    "in_registers",
    "ints",
    "lane_numbers",
    "lanes_of",
    "maximum",
    "minimum",
    "on_stack",
    "repeated_rows",
    "rows_of",
    "scatter_rows",
    "scratch",
    "sqrt",
    "where",
    "words",
]
