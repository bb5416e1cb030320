"""The kinds of node. Recipes and Python call the same functions, by the same names."""

import functools
import itertools
import os
from collections.abc import Callable, Sequence

from headwater.arrays import as_region, coordinates
from headwater.errors import HeadwaterError, number, unknown, whole_number
from headwater.world.fields.graph import Field, Input, as_field, node
from headwater.world.fields.masks import CHANNELS, IMAGE
from headwater.world.fields.octaves import Fractal
from headwater.world.runtime.quoted_numbers import unquoted
from headwater.world.runtime.seeds import Seed, as_seed


def ref(name: str) -> Field:
    """Refer to another field of the recipe, a numeric setting such as `sea_level`, or `x`, `y` or `z`."""
    return Field("ref", value=name)


def _fractal(fractal: Fractal, y: Input | None, seed: Seed | None) -> Field:
    inputs = () if y is None else (y,)
    return node("noise", *inputs, value=(fractal, None if seed is None else as_seed(seed)))


def _frequency(scale: float | None, frequency: float | None) -> float:
    if scale is not None and frequency is None:
        return 1 / number("scale", scale, 1e-6, 1e9)
    if frequency is None or scale is not None:
        raise HeadwaterError("noise needs one of scale (metres) and frequency (its inverse)")
    return frequency


def fbm(
    scale: float | None = None,
    *,
    frequency: float | None = None,
    octaves: int = 5,
    lacunarity: float = 2.0,
    gain: float = 0.5,
    basis: str = "opensimplex2s",
    y: Input | None = None,
    seed: Seed | None = None,
) -> Field:
    """Return fractal noise from −1 to 1, with features about `scale` metres apart. `y` makes it 3D.

    The pattern comes from the world's seed and `seed`, which defaults to the name of the enclosing field.
    """
    return _fractal(Fractal(basis, octaves, _frequency(scale, frequency), lacunarity, gain), y, seed)


def noise(
    scale: float | None = None,
    *,
    frequency: float | None = None,
    basis: str = "opensimplex2s",
    y: Input | None = None,
    seed: Seed | None = None,
) -> Field:
    """Return one octave of `fbm`."""
    return fbm(scale, frequency=frequency, octaves=1, basis=basis, y=y, seed=seed)


def ridged(
    scale: float | None = None,
    *,
    frequency: float | None = None,
    octaves: int = 5,
    lacunarity: float = 2.0,
    gain: float = 0.5,
    rounding: float = 0.0,
    basis: str = "opensimplex2s",
    y: Input | None = None,
    seed: Seed | None = None,
) -> Field:
    """Return noise of branching ridges, from 0 to 1. `rounding`, from 0 to 1, blunts their crests."""
    fractal = Fractal(basis, octaves, _frequency(scale, frequency), lacunarity, gain, rounding)
    return _fractal(fractal, y, seed)


def warp(field: Input, dx: Input, dz: Input, dy: Input = 0.0) -> Field:
    """Return `field` sampled `dx`, `dy` and `dz` metres away."""
    return node("warp", field, dx, dy, dz)


def mask(weight: Input, field: Input) -> Field:
    """Return `weight * field`, skipping the work of `field` in regions where `weight` is 0."""
    return node("mask", weight, field)


def coarse(field: Input, spacing: float) -> Field:
    """Compute `field` only every `spacing` metres and interpolate: far quicker, if it is smooth."""
    return node("coarse", field, value=number("spacing", spacing, 1, 10_000))


def curve(field: Input, points: Sequence[Sequence[float]]) -> Field:
    """Remap `field` by a smooth curve through [in, out] points. It never overshoots them."""
    table = coordinates("a curve's points", points)
    if table.ndim != 2 or table.shape[1] != 2 or len(table) < 2 or (table[1:, 0] <= table[:-1, 0]).any():
        raise HeadwaterError("a curve needs two or more [in, out] points, in rising order of in")
    pairs = table.tolist()
    secants = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in itertools.pairwise(pairs)]
    # The harmonic mean of the neighbouring slopes keeps each piece monotonic.
    slopes = [2 * a * b / (a + b) if a * b > 0 else 0.0 for a, b in itertools.pairwise(secants)]
    knots = zip(pairs, [secants[0], *slopes, secants[-1]], strict=True)
    return node("curve", field, value=tuple((*pair, slope) for pair, slope in knots))


def threshold(field: Input, at: Input) -> Field:
    """Return 1 where `field` is `at` or more, and 0 elsewhere."""
    return node("threshold", field, at)


def smoothstep(field: Input, start: Input, end: Input) -> Field:
    """Ease from 0 where `field` is `start` to 1 where it is `end`."""
    return node("ease", (as_field(field) - start) / (as_field(end) - start))


def posterise(field: Input, levels: int) -> Field:
    """Round `field` to the nearest multiple of 1 / `levels`."""
    levels = whole_number("levels", levels, 1, 2**24)
    return floor(as_field(field) * levels + 0.5) / levels


def mix(a: Input, b: Input, weight: Input) -> Field:
    """Blend linearly from `a` where `weight` is 0 to `b` where it is 1."""
    return a + (as_field(b) - a) * weight


def clamp(field: Input, low: Input = 0.0, high: Input = 1.0) -> Field:
    return minimum(maximum(field, low), high)


def minimum(a: Input, b: Input) -> Field:
    return node("min", a, b)


def maximum(a: Input, b: Input) -> Field:
    return node("max", a, b)


def add(terms: Sequence[Input]) -> Field:
    """Return the sum of `terms`."""
    if not terms:
        raise HeadwaterError("add needs at least one term")
    return functools.reduce(Field.__add__, map(as_field, terms))


def absolute(field: Input) -> Field:
    return abs(as_field(field))


def floor(field: Input) -> Field:
    return node("floor", field)


def sqrt(field: Input) -> Field:
    """Return the square root, or 0 where `field` is negative."""
    return node("sqrt", field)


def length(a: Input, b: Input) -> Field:
    """Return the length of the vector (a, b): `length(x, z)` is the distance from the origin."""
    return sqrt(as_field(a) ** 2 + as_field(b) ** 2)


def call(name: str, *inputs: Input, **options: object) -> Field:
    """Call a plugin's node. It is given an array for each input, and the options as they are."""
    if not inputs:
        raise HeadwaterError(f"the node {name!r} needs at least one input, such as x")
    return node("call", *inputs, value=(name, options))


def image(file: str, channel: str | None = None, region: Sequence[float] | None = None) -> Field:
    """Read a picture from 0 to 1: its brightness, or its `channel`. By default it covers the world."""
    if not isinstance(file, str | os.PathLike):
        raise HeadwaterError(f"an image's file is a path, not {file!r:.80}")
    names = {name: name[0] for name in (*CHANNELS, "red", "green", "blue", "alpha")}
    if channel is not None and str(channel).strip().lower() not in names:
        raise HeadwaterError(unknown("channel", channel, CHANNELS))
    box = None if region is None else as_region(unquoted(region))
    chosen = channel and names[channel.strip().lower()]
    return call(IMAGE, ref("x"), ref("z"), file=os.fspath(file), channel=chosen, region=box)


_NAMED: tuple[Callable[..., Field], ...] = (
    *(noise, fbm, ridged, warp, mask, coarse, curve, threshold, smoothstep, posterise),
    *(mix, clamp, add, floor, sqrt, length, image),
)
KINDS: dict[str, Callable[..., Field]] = {kind.__name__: kind for kind in _NAMED}
KINDS.update(min=minimum, max=maximum, abs=absolute)
