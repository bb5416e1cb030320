"""The tape: a field graph flattened to register instructions, and the kernel that runs it in blocks."""

import math
from collections.abc import Hashable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.fields.calls import Call
from headwater.world.fields.fractal import PointBlock, Scratch, make_scratch, sum_octaves
from headwater.world.runtime.kernels import acquire_gil, brief_kernel, release_gil_if, routine
from headwater.world.runtime.tick_priority import give_way

_FEW_POINTS = 64  # for which a tape keeps the GIL
BLOCK = 256  # points; small enough that the rows in use stay in the first-level cache


class Op(IntEnum):
    NOTHING = -1
    CONSTANT = 0
    INPUT = 1
    ADD = 2
    SUBTRACT = 3
    MULTIPLY = 4
    DIVIDE = 5
    MIN = 6
    MAX = 7
    THRESHOLD = 8
    MASK = 9
    SQRT = 10
    FLOOR = 11
    EASE = 12
    CURVE = 13
    NOISE = 14
    SKIP = 15


class Step(NamedTuple):
    """A row of `Tape.steps`. Step n writes register n, and reads the registers `a`, `b` and `c`."""

    op: int
    a: int = 0
    b: int = 0
    c: int = 0
    first: int = 0  # a range of `numbers`, `knots` or `octaves`; an input's row; the step to skip to
    last: int = 0
    basis: int = 0
    dimensions: int = 0
    ridged: int = 0


class Tape(NamedTuple):
    """A compiled field graph: its steps, and the tables that they index."""

    steps: Int64Array
    results: Int64Array  # the register of each output
    numbers: Float64Array
    knots: Float64Array  # (n, 3): the input, output and slope of curves' points
    octaves: Float64Array
    # None unless the `opensimplex` basis is used, which spares everyone else the time of compiling it.
    tables: Int64Array | None
    inputs: Sequence[Hashable]
    calls: Sequence[Call] = ()  # each one's result is one more row of input

    def __call__(self, inputs: Float64Array) -> Float64Array:
        """Run the tape on an (inputs, n) array, and return an (outputs, n) array."""
        data, given = (self.numbers, self.knots, self.octaves, self.tables), len(inputs)
        if self.calls:
            inputs = np.concatenate([inputs, np.empty((len(self.calls), inputs.shape[1]))])
        for row, call in enumerate(self.calls, given):
            give_way()
            if call.steps is None:
                inputs[row] = call.result(inputs.take(call.arguments, axis=0))
            else:
                inputs[row] = call.result(_run(call.steps, call.arguments, *data, inputs))
        give_way()
        return _run(self.steps, self.results, *data, inputs)


@routine
def arithmetic(op: int, a: Float64Array, b: Float64Array, out: Float64Array) -> None:
    count = out.size
    if op == Op.ADD:
        for n in range(count):
            out[n] = a[n] + b[n]
    elif op == Op.SUBTRACT:
        for n in range(count):
            out[n] = a[n] - b[n]
    elif op == Op.MULTIPLY:
        for n in range(count):
            out[n] = a[n] * b[n]
    elif op == Op.DIVIDE:
        for n in range(count):
            out[n] = a[n] / b[n]
    elif op == Op.MIN:
        for n in range(count):
            out[n] = b[n] if b[n] < a[n] else a[n]
    elif op == Op.MAX:
        for n in range(count):
            out[n] = b[n] if b[n] > a[n] else a[n]
    elif op == Op.THRESHOLD:
        for n in range(count):
            out[n] = 1.0 if a[n] >= b[n] else 0.0
    else:  # a mask; where it is 0, `b` may never have been computed
        for n in range(count):
            out[n] = 0.0 if a[n] == 0 else a[n] * b[n]


@routine
def unary(op: int, a: Float64Array, out: Float64Array) -> None:
    if op == Op.SQRT:
        for n in range(out.size):
            out[n] = math.sqrt(0.0 if a[n] < 0 else a[n])
    elif op == Op.FLOOR:
        for n in range(out.size):
            out[n] = np.floor(a[n])
    else:
        for n in range(out.size):
            t = 0.0 if a[n] < 0 else 1.0 if a[n] > 1 else a[n]
            out[n] = t * t * (3 - 2 * t)


@routine
def curve(knots: Float64Array, a: Float64Array, out: Float64Array) -> None:
    """Evaluate a Hermite spline. Trying every piece on every point vectorises, where a search would not."""
    for n in range(out.size):
        out[n] = knots[0, 1] + a[n] * 0
    for piece in range(len(knots) - 1):
        start, low = knots[piece, 0], knots[piece, 1]
        width, high = knots[piece + 1, 0] - start, knots[piece + 1, 1]
        leave, arrive, scale = knots[piece, 2] * width, knots[piece + 1, 2] * width, 1 / width
        square, cube = 3 * (high - low) - 2 * leave - arrive, 2 * (low - high) + leave + arrive
        for n in range(out.size):
            t = (a[n] - start) * scale
            inside = low + t * (leave + t * (square + t * cube))
            out[n] = high if t >= 1 else inside if t > 0 else out[n]


@routine
def _copy(source: Float64Array, out: Float64Array) -> None:
    for n in range(out.size):
        out[n] = source[n]


@routine
def _all_zero(values: Float64Array) -> bool:
    nonzero = 0
    for n in range(values.size):
        nonzero += values[n] != 0
    return nonzero == 0


@routine
def _run_block(
    steps: Int64Array,
    rows: tuple[Float64Array, Float64Array],
    tables: Int64Array | None,
    inputs: Float64Array,
    block: tuple[int, int],
    registers: Float64Array,
    scratch: Scratch,
) -> None:
    (knots, octaves), (start, count), index = rows, block, 0
    while index < len(steps):
        step = steps[index]
        op, first, last = step[0], step[4], step[5]
        a, b, out = registers[step[1]][:count], registers[step[2]][:count], registers[index][:count]
        index += 1
        if op == Op.INPUT:
            _copy(inputs[first][start:], out)
        elif Op.ADD <= op <= Op.MASK:
            arithmetic(op, a, b, out)
        elif Op.SQRT <= op <= Op.EASE:
            unary(op, a, out)
        elif op == Op.CURVE:
            curve(knots[first:last], a, out)
        elif op == Op.NOISE:
            at = PointBlock(a, b, registers[step[3]][:count])
            sum_octaves(octaves[first:last], (step[6], step[7], step[8] != 0), tables, at, scratch)
            _copy(scratch.total, out)  # type: ignore[arg-type]
        elif op == Op.SKIP and _all_zero(a):
            index = first


@brief_kernel
def _run(
    steps: Int64Array,
    results: Int64Array,
    numbers: Float64Array,
    knots: Float64Array,
    octaves: Float64Array,
    tables: Int64Array | None,
    inputs: Float64Array,
) -> Float64Array:
    total = inputs.shape[1]
    outputs = np.empty((results.size, total))
    registers = np.empty((len(steps), min(BLOCK, total)))
    scratch = make_scratch(registers.shape[1])
    thread = release_gil_if(total > _FEW_POINTS)
    for index in range(len(steps)):
        if steps[index, 0] == Op.CONSTANT:
            registers[index][:] = numbers[steps[index, 4]]
    for start in range(0, total, BLOCK):
        count = min(BLOCK, total - start)
        _run_block(steps, (knots, octaves), tables, inputs, (start, count), registers, scratch)
        for output in range(results.size):
            _copy(registers[results[output]], outputs[output][start : start + count])
    acquire_gil(thread)
    return outputs
