"""The round loop, which serves every policy and reward family."""

from typing import Any

from tsdiff.kernels.books import Books, record, settle
from tsdiff.kernels.compiler import inline, lane_kernel
from tsdiff.kernels.lanes import (
    WIDTH,
    Lanes,
    Memory,
    doubles,
    floats,
    fma,
    in_registers,
    ints,
    rows_of,
)
from tsdiff.kernels.policies import arm_count, choose, fits_registers, forget, observe, review
from tsdiff.kernels.rewards import draw, reset
from tsdiff.kernels.schedule import Schedule, batch_after, forced_arm
from tsdiff.kernels.streams import Stream, StreamKey, new_stream, restart
from tsdiff.kernels.tally import OWN_FIELDS, SETTLE_EVERY, Tally, add_pulls


@inline
def _pull(
    rule: Any, family: Any, stream: Stream, tally: Tally, pulled: Lanes, start: int, pulls: int
) -> None:
    # Adding to −0 changes nothing, so for one pull LLVM drops the sums.
    total, squares = floats(-0.0), floats(-0.0)
    for pull in range(pulls):
        x = draw(family, stream, pulled)
        observe(rule, tally, pulled, x, start + pull)
        total, squares = total + x, fma(x, x, squares)
    add_pulls(tally, pulled, pulls, total, squares)


@inline
def _round(rule: Any, family: Any, stream: Stream, tally: Tally, now: int, observed: int) -> None:
    _pull(rule, family, stream, tally, choose(rule, stream, tally, observed), now, 1)


_PAIR_ROWS = 2 * OWN_FIELDS
_new_registers = in_registers(_PAIR_ROWS)


@inline
def _play_in_registers(
    rule: Any, family: Any, stream: Stream, tally: Tally, now: int, stop: int, first: int
) -> int:
    """Rounds on a copy of a pair's recent sums, so that no choice waits for memory.

    Two rounds use whole pairs of normals, so LLVM drops the tests for a spare one. Returns the
    first round that is left to play.
    """
    held = _new_registers().rows
    copy = Tally(2, tally.pivot, tally.scale, held, tally.known, held, tally.scores)
    for row in range(_PAIR_ROWS):
        held[row] = tally.recent[row]
    while now + 1 < stop and not stream.has_spare[0]:
        _round(rule, family, stream, copy, now, now - first)
        _round(rule, family, stream, copy, now + 1, now + 1 - first)
        now += 2
    for row in range(_PAIR_ROWS):
        tally.recent[row] = held[row]
    return now


@inline
def play(
    rule: Any,
    family: Any,
    schedule: Schedule,
    books: Books,
    stream: Stream,
    out: Memory,
    group: int,
) -> None:
    """One experiment in each lane. Rounds count from 0, and initial pulls come before that."""
    arms = arm_count(rule, len(books.pivot))
    rows = books.fields * arms
    recent, totals = rows_of(books.singles), rows_of(books.doubles)
    known, zeros, initial = recent + rows, recent + 2 * rows, totals + rows
    fresh = zeros if schedule.batched else recent
    tally = Tally(arms, books.pivot, books.scale, recent, known, fresh, zeros + rows)
    for row in range(rows):
        recent[row], known[row], totals[row], initial[row] = 0.0, 0.0, 0.0, 0.0
    reset(family, stream)
    forget(rule)

    first = -arms * schedule.initial_pulls
    round_ = known_at = batch_end = first
    checkpoint, batch, pulled = 0, 0, ints(0)
    while True:
        starts_batch = round_ == batch_end
        due = round_ % SETTLE_EVERY == 0
        # Outside batches a policy sees `recent` too, so what becomes known must leave it.
        if due or (starts_batch and not schedule.batched):
            settle(recent, totals, rows)
        if starts_batch or (due and not schedule.batched):
            known_at = round_
            for row in range(rows):
                known[row] = floats(totals[row] + doubles(recent[row]))
            review(rule, tally)
        if round_ == 0:
            for row in range(rows):
                initial[row] = totals[row]
        while schedule.checkpoints[checkpoint] == round_:
            record(books, arms, out, checkpoint, group)
            checkpoint += 1
            if checkpoint == len(schedule.checkpoints):
                return

        forced = round_ < schedule.warm_rounds
        if starts_batch and forced:
            batch_end = schedule.warm_rounds
        elif starts_batch and schedule.batched:
            batch_end, batch = batch_after(schedule, round_, batch)
        elif starts_batch:
            batch_end = schedule.checkpoints[-1]
        stop = min(batch_end, schedule.checkpoints[checkpoint], (round_ | (SETTLE_EVERY - 1)) + 1)

        if forced or schedule.commits:
            pulls = 1 if forced else stop - round_
            if starts_batch and not forced:
                pulled = choose(rule, stream, tally, known_at - first)
            for start in range(round_, stop, pulls):
                if forced:
                    pulled = ints(forced_arm(schedule, start))
                _pull(rule, family, stream, tally, pulled, start, pulls)
        else:
            if fits_registers(rule) and not schedule.batched and round_ + 1 < stop:
                round_ = _play_in_registers(rule, family, stream, tally, round_, stop, first)
            for now in range(round_, stop):
                observed = (known_at if schedule.batched else now) - first
                _round(rule, family, stream, tally, now, observed)
        round_ = stop


@lane_kernel
def play_all(
    rule: Any,
    family: Any,
    schedule: Schedule,
    books: Books,
    key: StreamKey,
    first: int,
    count: int,
    out: Memory,
) -> None:
    """Replicates first … first + count − 1, and any more that fill the last group of lanes."""
    stream = new_stream()
    for group in range((count + WIDTH - 1) // WIDTH):
        restart(stream, key, first + group * WIDTH)
        play(rule, family, schedule, books, stream, out, group)
