"""The colour that plants give the ground from afar, so that woods and drifts show beyond their reach."""

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Float64Array
from headwater.components.surface import LAYERS, Surface
from headwater.world.fields.grids import Samples, bilinear, bilinear_cell, x_of, z_of
from headwater.world.geometry.hash_noise import patch_share
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.scatter.placement import Conditions
from headwater.world.terrain.scatter.tables import Rules


def wash_over(surface: Surface, rules: Rules, conditions: Conditions, nodes: Samples) -> ByteArray:
    """Return each vertex's wash as RGBA. `conditions` holds the fields at `nodes`."""
    chances = _chances(rules, conditions, nodes)
    return _at_vertices(chances, nodes, rules, surface.positions, surface.layers, surface.origin)


@brief_kernel
def _chances(rules: Rules, given: Conditions, nodes: Samples) -> Float64Array:
    out = np.zeros((nodes.rows, nodes.columns, len(rules)))
    for n in range(nodes.rows * nodes.columns):
        row, column = divmod(n, nodes.columns)
        x, z = x_of(nodes, column), z_of(nodes, row)
        cell = bilinear_cell(given.nodes, x, z)
        for which in range(len(rules)):
            rule, density = rules[which], min(max(given.fields[which, n], 0.0), 1.0)
            if rule.water_distance[0] <= given.fields[-1, n] <= rule.water_distance[1]:
                patch = patch_share(given.patches, rule.seed, x, z, rule.patch_size, rule.patch_cover)
                # Patches smaller than the lattice would alias, so they count as their average.
                patch = rule.patch_cover if rule.patch_size < 1.5 * nodes.spacing else patch
                out[row, column, which] = density * patch * bilinear(given.biomes, cell, which)
    return out


@brief_kernel
def _at_vertices(
    chances: Float64Array,
    nodes: Samples,
    rules: Rules,
    positions: Float32Array,
    layers: ByteArray,
    origin: tuple[float, float, float],
) -> ByteArray:
    out = np.zeros((len(positions), 4), np.uint8)
    for vertex in range(len(out)):
        cell = bilinear_cell(nodes, positions[vertex, 0] + origin[0], positions[vertex, 2] + origin[2])
        red = green = blue = amount = 0.0
        for which in range(len(rules)):
            rule = rules[which]
            if rule.height[0] <= positions[vertex, 1] + origin[1] <= rule.height[1]:
                share = (1 - amount) * rule.wash_strength * min(max(bilinear(chances, cell, which), 0.0), 1.0)
                for layer in range(len(LAYERS), layers.shape[1]):  # it would hide a field's own colour
                    share *= 1 - (1 - rule.layers[layer]) * layers[vertex, layer] / 255
                red, green = red + share * rule.wash[0], green + share * rule.wash[1]
                blue, amount = blue + share * rule.wash[2], amount + share
        out[vertex, 0], out[vertex, 1] = int(red + 0.5), int(green + 0.5)
        out[vertex, 2], out[vertex, 3] = int(blue + 0.5), int(255 * amount + 0.5)
    return out
