"""The paint's stages: plugins' layers and painted shapes go over a mesh's built-in layers."""

from functools import partial
from typing import NamedTuple

import numpy as np

from headwater.arrays import BoolArray, Float64Array
from headwater.world.fields.compiler import FieldSet
from headwater.world.fields.grids import require_finite
from headwater.world.fields.tape import Tape
from headwater.world.recipes.layer import Layer, apply_layers
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.climate.climate import Climate
from headwater.world.terrain.mesher import Draft
from headwater.world.terrain.meshing.builder import TOP
from headwater.world.terrain.paint.mesh_kernels import MeshRegion, PaintedMesh
from headwater.world.terrain.paint.vertex_paint import PaintRules
from headwater.world.terrain.shapes.shaper import Shaper


class LayerFields(NamedTuple):
    """The layers that plugins have added, and the tape that gives their weights."""

    layers: tuple[Layer, ...]
    names: list[str]
    tape: Tape | None  # None if every weight is zero


def compile_paint(blueprint: Blueprint, fields: FieldSet) -> tuple[PaintRules, LayerFields]:
    """Prepare the rules of the built-in layers, and compile the weights of plugins' layers."""
    ground, sea, layers = blueprint.settings.ground, blueprint.settings.sea_level, blueprint.layers
    heights = sea + ground.shore_height, sea + ground.snow_height
    rules = PaintRules(*heights, ground.rock_gradient, sea, len(blueprint.layer_colors))
    names = [f"layers.{layer.name}.weight" for layer in layers]
    unused = all(fields.is_zero(layer.weight) for layer in layers)
    tape = None if unused else fields.tape(names, ("x", "z", "water_distance"))
    return rules, LayerFields(layers, names, tape)


def overlay_layers(
    added: LayerFields, climate: Climate, region: MeshRegion, painted: PaintedMesh
) -> PaintedMesh:
    """Paint plugins' layers over the built-in ones."""
    if added.tape and len(painted.mesh.positions):
        weights = added.tape(climate.with_water(points := _vertices(painted, region)[0]))
        require_finite(added.names, weights, points)
        apply_layers(added.layers, weights, *painted.looks)
    return painted


def paint_shapes(shaper: Shaper, draft: Draft, region: MeshRegion, painted: PaintedMesh) -> PaintedMesh:
    """Apply the paint of the recipe's shapes, and then that of edits."""
    vertices = partial(_vertices, painted, region)
    draft.revision.paint(shaper, draft.reach, draft.samples.spacing, vertices, painted.looks)
    return painted


def _vertices(painted: PaintedMesh, region: MeshRegion) -> tuple[Float64Array, BoolArray]:
    """Return the vertices as columns (x, z), and which of them are not on walls."""
    points = painted.mesh.positions[:, ::2] + np.array(region.origin)
    return np.ascontiguousarray(points.T), painted.mesh.part == TOP
