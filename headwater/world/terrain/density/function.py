"""A recipe's density as one function. What does not change with height is worked out once for each column."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.graph import Field, as_field, walk
from headwater.world.fields.grids import require_finite
from headwater.world.fields.nodes import add, mask, maximum, minimum, ref, smoothstep
from headwater.world.recipes.settings import Density

_GROUND, _WILD = "(ground)", "(wild)"  # the height with its shapes; how much of the land they leave alone
_DENSITY = "(density)"
_CRUST, _FILLING = 6.0, 60.0  # metres under authored ground in which hollows are filled; by how much


def density_fields(density: Density, fields: Mapping[str, Field]) -> tuple[dict[str, Field], list[Field]]:
    """The fields that a density adds to a recipe's, and its terms that are the same at every height."""
    terms = {f"density.terms.{name}": field for name, field in sorted(density.terms.items())}
    hollows = {f"density.hollows.{name}": field for name, field in sorted(density.hollows.items())}
    named = {**terms, **hollows, "density.depth": ref(_GROUND) - ref("y")}
    rising = _Rising({**fields, **named})
    solid, total = [ref(name) for name in terms if rising(ref(name))], ref("density.depth")
    if density.smooth and (solid or hollows or density.range):
        raise HeadwaterError(
            "density.smooth moves each vertex to one height, so it allows no 3D term, hollow or range"
        )
    if solid:
        total = total + mask(ref(_WILD), add(solid))
    crust = mask(1 - ref(_WILD), _FILLING * smoothstep(ref("density.depth"), 2 * _CRUST, _CRUST))
    for name in hollows:
        total = minimum(total, crust - ref(name))
    if density.range:
        total = minimum(maximum(total, density.range[0] - ref("y")), density.range[1] - ref("y"))
    named |= {_DENSITY: total, _GROUND: as_field(0.0), _WILD: as_field(1.0)}
    return named, [ref(name) for name in terms if not rising(ref(name))]


class _Rising:
    """Says whether a field changes with height."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self._fields, self._known = fields, dict[Field, bool]()

    def __call__(self, field: Field) -> bool:
        for each in walk([field]):
            if each not in self._known:
                self._known[each] = False  # for a cycle, which compiling reports
                if each.kind != "ref":
                    self._known[each] = any(self._known[source] for source in each.inputs)
                elif each.value in self._fields and each.value not in (_GROUND, _WILD):
                    self._known[each] = self(self._fields[each.value])
                else:
                    self._known[each] = each.value in ("y", _GROUND, _WILD)
        return self._known[field]


class Heights(NamedTuple):
    ground: Float64Array  # without 3D terms, hollows and volumes
    wild: Float64Array  # how much shapes leave of those terms
    raised: Float64Array  # by shapes and edits


class DensityFunction:
    """`tape` takes the rows that `columns` gives, with y for the last."""

    def __init__(self, fields: FieldSet) -> None:
        rising, level, pending, seen = _Rising(fields.fields), [], [fields.fields[_DENSITY]], set()
        while pending:
            if (field := pending.pop()) in seen or field.kind == "constant":
                continue
            seen.add(field)
            if field.kind == "ref":
                pending.extend([fields.fields[field.value]] if field.value in fields.fields else [])
            elif rising(field):
                pending.extend(field.inputs[field.kind == "warp" :])  # what is warped is read elsewhere
            else:
                level.append(field)
        self._level = fields.tape(level)
        self.tape = fields.tape([_DENSITY], ["x", "z", _GROUND, _WILD, *level, "y"])

    def columns(self, points: Float64Array, heights: Heights) -> Float64Array:
        """With a last row of how far each is lifted, which is to be taken from y."""
        ground, wild, raised = heights
        lift = np.where(raised > 0, raised, raised * wild)
        require_finite(["density"] * len(self._level.results), level := self._level(points), points)
        return np.concatenate([points, [ground - lift, wild], level, [lift]])
