"""A recipe's density as one function. Terms that do not vary with height are computed once per column."""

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

_GROUND, _NATURAL = "(ground)", "(wild)"  # the height with its shapes; how much of the land they leave alone
_DENSITY = "(density)"
_CRUST, _FILLING = 6.0, 60.0  # metres under authored ground in which hollows are filled; by how much


def density_fields(density: Density, fields: Mapping[str, Field]) -> tuple[dict[str, Field], list[Field]]:
    """Return the fields that a density adds to a recipe's, and its terms that do not vary with height."""
    terms = {f"density.terms.{name}": field for name, field in sorted(density.terms.items())}
    hollows = {f"density.hollows.{name}": field for name, field in sorted(density.hollows.items())}
    named = {**terms, **hollows, "density.depth": ref(_GROUND) - ref("y")}
    uses_y = _DependsOnY({**fields, **named})
    solid, total = [ref(name) for name in terms if uses_y(ref(name))], ref("density.depth")
    if density.smooth and (solid or hollows or density.range):
        raise HeadwaterError(
            "density.smooth moves each vertex to one height, so it allows no 3D term, hollow or range"
        )
    if solid:
        total = total + mask(ref(_NATURAL), add(solid))
    crust = mask(1 - ref(_NATURAL), _FILLING * smoothstep(ref("density.depth"), 2 * _CRUST, _CRUST))
    for name in hollows:
        total = minimum(total, crust - ref(name))
    if density.range:
        total = minimum(maximum(total, density.range[0] - ref("y")), density.range[1] - ref("y"))
    named |= {_DENSITY: total, _GROUND: as_field(0.0), _NATURAL: as_field(1.0)}
    return named, [ref(name) for name in terms if not uses_y(ref(name))]


class _DependsOnY:
    """A memoised test of whether a field changes with height."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self._fields, self._cache = fields, dict[Field, bool]()

    def __call__(self, field: Field) -> bool:
        for each in walk([field]):
            if each not in self._cache:
                self._cache[each] = False  # for a cycle, which compiling reports
                if each.kind != "ref":
                    self._cache[each] = any(self._cache[source] for source in each.inputs)
                elif each.value in self._fields and each.value not in (_GROUND, _NATURAL):
                    self._cache[each] = self(self._fields[each.value])
                else:
                    self._cache[each] = each.value in ("y", _GROUND, _NATURAL)
        return self._cache[field]


class Heights(NamedTuple):
    """The 2D inputs of the density, for each column."""

    ground: Float64Array  # without 3D terms, hollows and volumes
    natural: Float64Array  # how much shapes leave of those terms
    raised: Float64Array  # by shapes and edits


class DensityFunction:
    """A compiled density. `tape` takes the rows that `columns` gives, with y in place of the last."""

    def __init__(self, fields: FieldSet) -> None:
        uses_y, flat, pending, seen = _DependsOnY(fields.fields), [], [fields.fields[_DENSITY]], set()
        while pending:
            if (field := pending.pop()) in seen or field.kind == "constant":
                continue
            seen.add(field)
            if field.kind == "ref":
                pending.extend([fields.fields[field.value]] if field.value in fields.fields else [])
            elif uses_y(field):
                pending.extend(field.inputs[field.kind == "warp" :])  # what is warped is read elsewhere
            else:
                flat.append(field)
        self._per_column = fields.tape(flat)
        self.tape = fields.tape([_DENSITY], ["x", "z", _GROUND, _NATURAL, *flat, "y"])

    def columns(self, points: Float64Array, heights: Heights) -> Float64Array:
        """Return the tape's inputs for each column. The last row is its lift, to be subtracted from y."""
        ground, natural, raised = heights
        lift = np.where(raised > 0, raised, raised * natural)
        require_finite(["density"] * len(self._per_column.results), flat := self._per_column(points), points)
        return np.concatenate([points, [ground - lift, natural], flat, [lift]])
