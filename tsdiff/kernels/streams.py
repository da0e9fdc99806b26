"""One random stream for each replicate.

The generator is xoshiro128 (Blackman and Vigna, 2021). Its state comes from Philox4x32-10
(Salmon, Moraes, Dror and Shaw, 2011) of the seed, the kind of job, its γ or horizon and the
replicate's number, so that a replicate depends on nothing else.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

from numba import int64

from tsdiff.kernels.compiler import inline
from tsdiff.kernels.lanes import (
    FLOATS,
    WORDS,
    Lanes,
    Rows,
    high_product,
    ints,
    lane_numbers,
    on_stack,
    where,
    words,
)


class Purpose(IntEnum):
    SAMPLER = 0
    SDE = 1
    ODE = 2
    COUPLED = 3


class StreamKey(NamedTuple):
    seed: int
    purpose: int
    scale: int

    @classmethod
    def of(cls, seed: int, purpose: Purpose, pilot: bool, scale: float = 0.0) -> "StreamKey":
        return cls(seed, 2 * purpose + pilot, *struct.unpack("q", struct.pack("d", scale)))


class Stream(NamedTuple):
    state: Rows
    # Normals come in pairs, and the second waits here.
    spare: Rows
    has_spare: Rows


new_stream = on_stack(Stream, (4, WORDS), (1, FLOATS), (1, int64))


@inline
def philox(counter: tuple[Lanes, ...], key: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    a, b, c, d = counter
    low, high = words(key), words(key >> 32)
    for _ in range(10):
        a, b, c, d = (
            high_product(c, 0xCD9E8D57) ^ b ^ low,
            c * 0xCD9E8D57,
            high_product(a, 0xD2511F53) ^ d ^ high,
            a * 0xD2511F53,
        )
        low, high = low + 0x9E3779B9, high + 0xBB67AE85
    return a, b, c, d


@inline
def restart(stream: Stream, key: StreamKey, first: int) -> None:
    """Begin the streams of replicates first, first + 1, …, where WIDTH divides first."""
    counter = (
        words(lane_numbers()) + first,
        words((first >> 32) | (key.purpose << 16)),
        words(key.scale),
        words(key.scale >> 32),
    )
    state = stream.state
    state[0], state[1], state[2], state[3] = philox(counter, key.seed)
    stream.spare[0], stream.has_spare[0] = 0.0, 0


@inline
def _advance(stream: Stream, active: Lanes) -> tuple[Lanes, Lanes]:
    """Only active lanes advance, so one lane's retry does not move the others."""
    state = stream.state
    a, b, c, d = state[0], state[1], state[2], state[3]
    mixed = d ^ b
    state[0] = where(active, a ^ mixed, a)
    state[1] = where(active, b ^ c ^ a, b)
    state[2] = where(active, c ^ a ^ (b << 9), c)
    state[3] = where(active, (mixed << 11) | (mixed >> 21), d)
    return a, d


@inline
def next_word(stream: Stream, active: Lanes) -> Lanes:
    """32 random bits: xoshiro128++."""
    a, d = _advance(stream, active)
    total = a + d
    return ((total << 7) | (total >> 25)) + a


@inline
def next_for_float(stream: Stream, active: Lanes) -> Lanes:
    """xoshiro128+, its authors' choice for floats: it is quicker, but its low 4 bits are weak."""
    a, d = _advance(stream, active)
    return ints(a + d)
