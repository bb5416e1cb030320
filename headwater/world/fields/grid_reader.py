"""Evaluate fields on a grid of points. `coarse` ones are computed on a sparser grid and interpolated."""

from collections.abc import Sequence

from headwater.arrays import Float64Array
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.tape import Tape
from headwater.world.fields.windows import Sampled


class GridReader:
    """An evaluator of some fields of a `FieldSet` on any `Samples` or `Windows`."""

    def __init__(self, fields: FieldSet, outputs: Sequence[str]) -> None:
        self._fields, self._outputs = fields, outputs
        self._plans: dict[float, tuple[Tape, list[tuple[float, Tape]]]] = {}

    def __call__(self, samples: Sampled) -> Float64Array:
        """Return the values as [field, row, column]."""
        plan = self._plans.get(samples.spacing)
        if plan is None:
            plan = self._plans[samples.spacing] = self._fields.split_tape(self._outputs, samples.spacing)
        tape, coarse = plan
        inputs, row = samples.points(len(tape.inputs) - 2), 2
        for pitch, part in coarse:
            nodes = samples.nodes(pitch)
            samples.upsample(part(nodes.points()), nodes, False, inputs[row:])
            row += len(part.results)
        return tape(inputs).reshape(-1, samples.rows, samples.columns)
