"""Field graphs in Python, for a `Recipe`'s `fields`.

>>> from headwater import fields as f
>>> hills = 12 + 10 * f.warp(f.fbm(400, octaves=4), 60 * f.noise(300), 60 * f.noise(300))
"""

from numpy.typing import ArrayLike

from headwater.arrays import Float64Array, stack_args
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.graph import Field
from headwater.world.fields.nodes import (
    add,
    call,
    clamp,
    coarse,
    curve,
    fbm,
    floor,
    image,
    length,
    mask,
    maximum,
    minimum,
    mix,
    noise,
    posterise,
    ref,
    ridged,
    smoothstep,
    sqrt,
    threshold,
    warp,
)
from headwater.world.fields.parsing import parse
from headwater.world.runtime.seeds import Seed, as_seed

__all__ = [
    "Field",
    "add",
    "call",
    "clamp",
    "coarse",
    "curve",
    "evaluate",
    "fbm",
    "floor",
    "image",
    "length",
    "mask",
    "maximum",
    "minimum",
    "mix",
    "noise",
    "posterise",
    "ref",
    "ridged",
    "smoothstep",
    "sqrt",
    "threshold",
    "warp",
    "x",
    "y",
    "z",
]

x, y, z = ref("x"), ref("y"), ref("z")


def evaluate(
    field: Field | str, x: ArrayLike, z: ArrayLike, *, y: ArrayLike = 0.0, seed: Seed = 0
) -> Float64Array:
    """Return the values of a field or a formula, as if it were the `height` of a world with that seed."""
    rows, shape = stack_args(x=x, y=y, z=z)
    return FieldSet({"height": parse(field)}, as_seed(seed)).tape(["height"], "xyz")(rows).reshape(shape)[()]
