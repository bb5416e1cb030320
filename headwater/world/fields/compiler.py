"""Compile named field graphs to a tape, with common subexpressions computed once."""

import functools
import itertools
import math
from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.errors import HeadwaterError, unknown
from headwater.world.fields.calls import Call
from headwater.world.fields.classic import permutations
from headwater.world.fields.graph import Field
from headwater.world.fields.nodes import KINDS, ref
from headwater.world.fields.octaves import BASES, CLASSIC, COLUMNS, SEED, Fractal, octave_table
from headwater.world.fields.tape import Op, Step, Tape
from headwater.world.runtime.seeds import Seed, derive
from headwater.world.runtime.tick_priority import give_way

MAX_STEPS = 10_000

Coords = tuple[int, int, int]
"""The registers that hold x, y and z. A warp compiles its field with other ones."""


class TapeWriter:
    """A builder of tapes, which reuses the register of an equal step if there is one."""

    def __init__(self, inputs: Sequence[Hashable]) -> None:
        self.inputs = tuple(inputs)
        self.steps: list[Step] = []
        self.memo: ChainMap[Hashable, int] = ChainMap()
        self._numbers: list[float] = []
        self._knots: list[tuple[float, ...]] = []
        self._octaves: list[Float64Array] = []
        self._tables: list[Int64Array] = []
        self._calls: list[Call] = []

    def write(self, step: Step, key: Hashable = None) -> int:
        key = key or step
        if key not in self.memo:
            if len(self.steps) == MAX_STEPS:
                raise HeadwaterError(f"the fields take over {MAX_STEPS} steps: use fewer nodes or warps")
            self.memo[key] = len(self.steps)
            self.steps.append(step)
        return self.memo[key]

    def constant(self, value: float) -> int:
        self._numbers.append(value)
        return self.write(Step(Op.CONSTANT, first=len(self._numbers) - 1), ("constant", value))

    def input(self, name: Hashable) -> int:
        """Return an input's register. An input that this tape lacks is 0, as y is for a map."""
        if name in self.inputs:
            return self.write(Step(Op.INPUT, first=self.inputs.index(name)))
        return self.constant(0.0)

    def origin(self) -> Coords:
        return self.input("x"), self.input("y"), self.input("z")

    def curve(self, source: int, knots: Sequence[tuple[float, ...]]) -> int:
        self._knots.extend(knots)
        return self.write(Step(Op.CURVE, source, first=len(self._knots) - len(knots), last=len(self._knots)))

    def noise(self, fractal: Fractal, seed: Seed, dimensions: int, coords: Coords) -> int:
        table, basis = octave_table(fractal, seed, dimensions).copy(), BASES.index(fractal.basis)
        if basis == CLASSIC:
            table[:, SEED] = len(self._tables)
            self._tables.append(permutations(seed))
        first, ridged = len(self._octaves), fractal.rounding is not None
        self._octaves.extend(table)
        step = Step(Op.NOISE, *coords, first, len(self._octaves), basis, dimensions, ridged)
        return self.write(step, (fractal, seed, dimensions, coords))

    def call(self, name: str, function: Callable[..., Any], options: Any, arguments: Sequence[int]) -> int:
        sources, steps = [self.steps[register] for register in arguments], None
        if all(step.op == Op.INPUT for step in sources):
            arguments = [step.first for step in sources]
        else:
            steps = self._live_steps(arguments)
        self._calls.append(Call(name, function, options, np.array(arguments, np.int64), steps))
        return self.write(Step(Op.INPUT, first=len(self.inputs) + len(self._calls) - 1))

    def _live_steps(self, results: Sequence[int], keep_skips: bool = False) -> Int64Array:
        """Return the steps so far, with those that `results` do not need turned into no-ops."""
        steps, needed = np.array(self.steps, np.int64).reshape(-1, len(Step._fields)), set(results)
        for index, step in reversed(list(enumerate(self.steps))):
            if index in needed or (keep_skips and step.op == Op.SKIP):
                needed.update((step.a, step.b, step.c))
            else:
                steps[index, 0] = Op.NOTHING
        return steps

    def finish(self, results: Sequence[int]) -> Tape:
        return Tape(
            steps=self._live_steps(results, keep_skips=True),
            results=np.array(results, np.int64),
            numbers=np.array(self._numbers, np.float64),
            knots=np.array(self._knots, np.float64).reshape(-1, 3),
            octaves=np.array(self._octaves, np.float64).reshape(-1, COLUMNS),
            tables=np.stack(self._tables) if self._tables else None,
            inputs=self.inputs,
            calls=tuple(self._calls),
        )


@functools.lru_cache(maxsize=256)
def noise_tape(fractal: Fractal, seed: Seed, dimensions: int) -> Tape:
    """Return a tape of one fractal, whose input rows are x, z and, in 3D, y."""
    writer = TapeWriter("xzy"[:dimensions])
    return writer.finish([writer.noise(fractal, seed, dimensions, writer.origin())])


class FieldSet:
    """Named fields that may refer to each other, with the world's seed and the plugins' nodes."""

    def __init__(
        self, fields: Mapping[str, Field], seed: Seed, nodes: Mapping[str, Any] | None = None
    ) -> None:
        self.fields, self.seed, self.nodes = dict(fields), seed, nodes or {}
        self._streams: dict[Field, tuple[Seed, ...]] = {}
        for name in sorted(self.fields):
            self._assign_streams(name)

    def tape(self, outputs: Sequence[str | Field], inputs: Sequence[Hashable] = ("x", "z")) -> Tape:
        """Compile a tape from the rows `inputs` to `outputs`, each a name or a node. It ignores `coarse`."""
        return _Compilation(self, inputs).finish([ref(f) if isinstance(f, str) else f for f in outputs])

    def split_tape(self, outputs: Sequence[str], spacing: float) -> tuple[Tape, list[tuple[float, Tape]]]:
        """Compile a main tape, and one for each pitch of `coarse` field worth interpolating at `spacing`.

        The main tape's inputs are x, z and the results of the others.
        """
        wanted = [ref(name) for name in outputs]
        survey = _Compilation(self, "xz", 2 * spacing)
        survey.finish(wanted)
        found = sorted(survey.coarse, key=lambda field: field.value)
        parts = [
            (pitch, _Compilation(self, "xz").finish(list(group)))
            for pitch, group in itertools.groupby(found, key=lambda field: field.value)
        ]
        return _Compilation(self, ["x", "z", *found]).finish(wanted), parts

    def is_zero(self, field: Field) -> bool:
        """Return whether a field's structure alone shows that it is 0 everywhere."""
        if field.kind == "ref":
            return field.value in self.fields and self.is_zero(self.fields[field.value])
        if field.kind in ("multiply", "mask"):
            return any(map(self.is_zero, field.inputs))
        return field.kind == "constant" and field.value == 0

    def noise_seed(self, noise: Field) -> int:
        return derive(self.seed, "field", *self._streams[noise])

    def _assign_streams(self, name: str) -> None:
        """Seed each noise by its field's name and its order there, so that no other field can change it."""
        pending, seen, order = [self.fields[name]], set(), 0
        while pending:
            field = pending.pop()
            if field in seen:
                continue
            seen.add(field)
            pending.extend(reversed(field.inputs))
            if field.kind == "noise" and field.value[1] is not None:
                self._streams[field] = (field.value[1], 0)
            elif field.kind == "noise":
                self._streams.setdefault(field, (name, order))
                order += 1


class _Compilation:
    def __init__(self, fields: FieldSet, inputs: Sequence[Hashable], min_pitch: float = math.inf) -> None:
        self.fields = fields
        self.writer = TapeWriter(inputs)
        self.path: list[str] = []
        self.coarse: dict[Field, None] = {}  # the unwarped ones with at least `min_pitch`
        self._min_pitch = min_pitch
        self._origin = self.writer.origin()

    def finish(self, outputs: Sequence[Field]) -> Tape:
        try:
            return self.writer.finish([self._register(field, self._origin) for field in outputs])
        except RecursionError:
            raise HeadwaterError(f"the field {self.path[0]!r} is nested too deeply") from None

    def named(self, name: str, coords: Coords) -> int:
        if name in ("x", "y", "z"):
            return coords["xyz".index(name)]
        if name in self.writer.inputs:
            return self.writer.input(name)
        if name in self.path:
            cycle = " → ".join([*self.path[self.path.index(name) :], name])
            raise HeadwaterError(f"the fields form a cycle: {cycle}. A field cannot depend on itself.")
        if name not in self.fields.fields:
            user = f"fields.{self.path[-1]}: " if self.path else ""
            valid = [*filter(str.isidentifier, self.fields.fields), "x", "y", "z"]
            raise HeadwaterError(user + unknown("field", name, valid))
        self.path.append(name)
        register = self._register(self.fields.fields[name], coords)
        self.path.pop()
        return register

    def _register(self, field: Field, coords: Coords) -> int:
        if (field, coords) not in self.writer.memo:
            self.writer.memo[field, coords] = self._compile(field, coords)
        return self.writer.memo[field, coords]

    def _compile(self, field: Field, coords: Coords) -> int:
        give_way()
        writer = self.writer
        match field.kind:
            case _ if coords == self._origin and field in writer.inputs:
                return writer.input(field)
            case "constant":
                return writer.constant(field.value)
            case "ref":
                return self.named(field.value, coords)
            case "coarse" if coords == self._origin and field.value >= self._min_pitch:
                self.coarse[field] = None
                return writer.constant(0.0)
            case "coarse":
                return self._register(field.inputs[0], coords)
            case "unplanned":
                user, used = self.path[-2], self.path[-1]
                raise HeadwaterError(f"fields.{user} uses {used}, but water is planned after it")
            case "mask":
                return self._mask(field, coords)
            case "warp":
                shifts = [self._register(shift, coords) for shift in field.inputs[1:]]
                moved: Any = tuple(writer.write(Step(Op.ADD, *ab)) for ab in zip(coords, shifts, strict=True))
                return self._register(field.inputs[0], moved)
        sources = [self._register(source, coords) for source in field.inputs]
        if field.kind == "noise":
            at = (coords[0], sources[0] if sources else coords[0], coords[2])
            return writer.noise(field.value[0], self.fields.noise_seed(field), 2 + len(sources), at)
        if field.kind == "call":
            name, options = field.value
            if name not in self.fields.nodes:
                fault = unknown("kind of node", name, [*KINDS, *self.fields.nodes])
                raise HeadwaterError(f"{self.path[-1]}: {fault}")
            return writer.call(name, self.fields.nodes[name], options, sources)
        if field.kind == "curve":
            return writer.curve(sources[0], field.value)
        return writer.write(Step(Op[field.kind.upper()], *sources))

    def _mask(self, field: Field, coords: Coords) -> int:
        writer = self.writer
        weight = self._register(field.inputs[0], coords)
        skip = writer.write(Step(Op.SKIP, weight), ("skip", len(writer.steps)))
        writer.memo = writer.memo.new_child()  # steps that may be skipped are not reused afterwards
        masked = self._register(field.inputs[1], coords)
        writer.memo = writer.memo.parents
        writer.steps[skip] = Step(Op.SKIP, weight, first=len(writer.steps))
        return writer.write(Step(Op.MASK, weight, masked), ("mask", skip))
