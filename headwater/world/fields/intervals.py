"""Interval arithmetic: bound a tape's result for ranges of its inputs, without computing any noise."""

import math

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.fields.tape import BLOCK, Op, Tape, arithmetic, curve, unary
from headwater.world.runtime.kernels import kernel, routine

_HUGE = 1e100  # in the place of infinity, so that 0 times it is 0
_NOISE_BOUND = 1.01  # no noise goes past 1, but for rounding


def bounds(tape: Tape, low: Float64Array, high: Float64Array) -> Float64Array:
    """Return the (2, n) lower and upper bounds of a tape's first result. `low` and `high` are (inputs, n)."""
    return _bounds(tape.steps, tape.results[0], tape.numbers, tape.knots, low, high)


@routine
def _product(a: Float64Array, b: Float64Array, op: int, is_square: bool, out: Float64Array) -> None:
    """Multiply or divide intervals. Each array has a row of lower bounds and a row of upper ones."""
    for n in range(out.shape[1]):
        a0, a1, b0, b1 = a[0, n], a[1, n], b[0, n], b[1, n]
        divides = op == Op.DIVIDE
        ends = (a0 / b0, a0 / b1, a1 / b0, a1 / b1) if divides else (a0 * b0, a0 * b1, a1 * b0, a1 * b1)
        lower, upper = (-_HUGE, _HUGE) if divides and b0 <= 0 <= b1 else (min(ends), max(ends))
        out[0, n] = min(max(lower, 0.0 if is_square else -_HUGE), _HUGE)
        out[1, n] = max(min(upper, _HUGE), -_HUGE)


@routine
def _widen_to_knots(knots: Float64Array, a: Float64Array, out: Float64Array) -> None:
    """Widen `out`, a curve's values at the ends of each range, by the knots within. It turns only there."""
    for n in range(out.shape[1]):
        lower, upper = min(out[0, n], out[1, n]), max(out[0, n], out[1, n])
        for knot in range(len(knots)):
            if a[0, n] < knots[knot, 0] < a[1, n]:
                lower, upper = min(lower, knots[knot, 1]), max(upper, knots[knot, 1])
        out[0, n], out[1, n] = lower, upper


@kernel
def _bounds(
    steps: Int64Array,
    result: int,
    numbers: Float64Array,
    knots: Float64Array,
    low: Float64Array,
    high: Float64Array,
) -> Float64Array:
    total = low.shape[1]
    found, registers = np.empty((2, total)), np.zeros((len(steps), 2, min(BLOCK, total)))
    for start in range(0, total, BLOCK):
        count = min(BLOCK, total - start)
        for index in range(len(steps)):
            step, out = steps[index], registers[index]
            op, first, a, b = step[0], step[4], registers[step[1]], registers[step[2]]
            if op == Op.MULTIPLY or op == Op.DIVIDE or op == Op.MASK:
                _product(a, b, op, op != Op.DIVIDE and step[1] == step[2], out)
                continue
            for end in range(2):
                far = _HUGE if end else -_HUGE
                if op == Op.INPUT and first < len(low):
                    given = (high if end else low)[first]
                    for n in range(count):
                        out[end, n] = given[start + n]
                elif op == Op.INPUT or op == Op.CONSTANT:  # nothing is known of a plugin's node
                    out[end][:] = far if op == Op.INPUT else numbers[first]
                elif op == Op.NOISE:
                    out[end][:] = math.copysign(_NOISE_BOUND, far) if end or not step[8] else 0.0
                elif Op.ADD <= op <= Op.THRESHOLD:
                    decreasing = op == Op.SUBTRACT or op == Op.THRESHOLD
                    arithmetic(op, a[end], b[1 - end if decreasing else end], out[end])
                elif Op.SQRT <= op <= Op.EASE:
                    unary(op, a[end], out[end])
                elif op == Op.CURVE:
                    curve(knots[first : step[5]], a[end], out[end])
            if op == Op.CURVE:
                _widen_to_knots(knots[first : step[5]], a, out)
        for n in range(count):
            found[0, start + n], found[1, start + n] = registers[result, 0, n], registers[result, 1, n]
    return found
