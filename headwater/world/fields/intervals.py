"""The least and the most that a tape can give for ranges of its inputs, found without computing any noise."""

import math

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.world.fields.tape import BLOCK, Op, Tape, arithmetic, curve, unary
from headwater.world.runtime.kernels import kernel, routine

_HUGE = 1e100  # in the place of infinity, so that nought times it is nought
_NOISE = 1.01  # no noise goes past 1, but for rounding


def bounds(tape: Tape, low: Float64Array, high: Float64Array) -> Float64Array:
    """The rows least and most of its first result. `low` and `high` are (inputs, n)."""
    return _bounds(tape.steps, tape.results[0], tape.numbers, tape.knots, low, high)


@routine
def _product(a: Float64Array, b: Float64Array, op: int, is_square: bool, out: Float64Array) -> None:
    """Each has the rows least and most."""
    for n in range(out.shape[1]):
        a0, a1, b0, b1 = a[0, n], a[1, n], b[0, n], b[1, n]
        ends = (
            (a0 / b0, a0 / b1, a1 / b0, a1 / b1) if op == Op.DIVIDE else (a0 * b0, a0 * b1, a1 * b0, a1 * b1)
        )
        least, most = (-_HUGE, _HUGE) if op == Op.DIVIDE and b0 <= 0 <= b1 else (min(ends), max(ends))
        out[0, n], out[1, n] = (
            min(max(least, 0.0 if is_square else -_HUGE), _HUGE),
            max(min(most, _HUGE), -_HUGE),
        )


@routine
def _widen_to_knots(knots: Float64Array, a: Float64Array, out: Float64Array) -> None:
    """`out` has the curve's values at the ends of each range. It turns only at its knots."""
    for n in range(out.shape[1]):
        least, most = min(out[0, n], out[1, n]), max(out[0, n], out[1, n])
        for knot in range(len(knots)):
            if a[0, n] < knots[knot, 0] < a[1, n]:
                least, most = min(least, knots[knot, 1]), max(most, knots[knot, 1])
        out[0, n], out[1, n] = least, most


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
                    out[end][:] = math.copysign(_NOISE, far) if end or not step[8] else 0.0
                elif Op.ADD <= op <= Op.THRESHOLD:
                    falls = op == Op.SUBTRACT or op == Op.THRESHOLD
                    arithmetic(op, a[end], b[1 - end if falls else end], out[end])
                elif Op.SQRT <= op <= Op.EASE:
                    unary(op, a[end], out[end])
                elif op == Op.CURVE:
                    curve(knots[first : step[5]], a[end], out[end])
            if op == Op.CURVE:
                _widen_to_knots(knots[first : step[5]], a, out)
        for n in range(count):
            found[0, start + n], found[1, start + n] = registers[result, 0, n], registers[result, 1, n]
    return found
