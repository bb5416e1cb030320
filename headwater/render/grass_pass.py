"""The grass pass. A tile's batches share a buffer, and one call draws the kept blades of all visible ones."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int32Array, Int64Array
from headwater.components.mesh import Mesh
from headwater.components.plants import Cover, GrassColumns, GrassTable, Placements
from headwater.render.buffers import BufferTexture, DrawStats, RepeatedMesh
from headwater.render.context import gl
from headwater.render.program import Program
from headwater.render.prop_store import PropStore
from headwater.render.quality import Quality
from headwater.render.slots import DISSOLVE
from headwater.world.geometry.view import box_distance, boxes_in_frustum
from headwater.world.runtime.kernels import brief_kernel
from headwater.world.terrain.scatter.blades import Thinning

_NEAR_FORM_WITHIN = 0.8  # of the distance at which thinning begins; further off, blades take their far form
_PROP_MARGIN = 6.0  # metres that a small prop may reach from its root, at a scale of 1


class _Tile(NamedTuple):
    blades: BufferTexture
    props: range
    box: list[float]
    added_at: float


class GrassPass:
    def __init__(self, store: PropStore, quality: Quality, tally: DrawStats) -> None:
        self._store, self._quality, self._tally = store, quality, tally
        self._tiles: dict[Cover, _Tile] = {}
        self._covers: list[Cover] | None = None  # the table's, of which these have a row each:
        self._runs, self._boxes, self._grown = np.zeros((0, 4)), np.zeros((0, 6)), list[float]()
        self.forms: list[tuple[Program, RepeatedMesh]] = []

    def shape(self, mesh: Mesh) -> None:
        """Set the mesh of a blade. At `low`, every blade takes its coarsest form, which is one leaf."""
        far = mesh.far or mesh
        for form in (mesh, far) if self._quality.fine else (far.far or far,):
            program = Program("grass", CORNERS=len(form.positions), **self._quality.defines)
            program.set_vectors("shape", np.column_stack([form.positions, form.sway]))
            self.forms.append((program, RepeatedMesh(form.triangles, self._tally)))

    def update(self, table: GrassTable, planes: Float64Array, now: float, still: bool) -> Float64Array:
        """Upload new tiles and free old ones. Return the runs of props on the tiles in view."""
        replaced = {}  # what an edit has replanted does not grow in again
        for cover in self._tiles.keys() - table.first_rows.keys():
            tile = self._tiles.pop(cover)
            replaced[cover.tile] = tile.added_at
            tile.blades.close()
            self._store.remove(tile.props)
        for cover in table.covers:
            if cover not in self._tiles:
                blades, props = BufferTexture("instances", gl.GL_RGBA32UI), self._store.add(cover.props)
                added_at = replaced.get(cover.tile, now)
                self._tiles[cover] = _Tile(blades, props, _bounding_box(cover.props), added_at)
                blades.write(cover.blades, gl.GL_STATIC_DRAW)
        if table.covers is not self._covers:
            self._covers, tiles = table.covers, [self._tiles[cover] for cover in table.covers]
            rows = [(t.props.start, t.props.stop, 0, t.added_at, *t.box) for t in tiles]
            self._runs, self._boxes = map(
                np.ascontiguousarray, np.hsplit(np.array(rows, float).reshape(-1, 10), [4])
            )
        runs = self._runs.copy()
        runs[:, 3] = 1.0 if still else np.minimum((now - runs[:, 3]) / DISSOLVE, 1.0)
        self._grown = runs[:, 3].tolist()
        return runs[boxes_in_frustum(self._boxes, planes)]

    def draw(self, table: GrassTable, eye: Float64Array, thinning: Thinning) -> None:
        near = _NEAR_FORM_WITHIN * thinning.whole if len(self.forms) > 1 else math.inf
        first, kept, calls = _plan_calls(table.columns, len(table.covers), eye, near)
        self._tally.blades += int(kept.sum())
        start, last_form, (eye_x, eye_y, eye_z) = 0, -1, eye.tolist()
        for form, index, end in calls.tolist():
            (program, pattern), cover = self.forms[form], table.covers[index]
            if form != last_form:
                program.use()
                gl.glUniform2f(program.location("thinning"), *thinning)
            self._tiles[cover].blades.bind()
            x, y, z = cover.origin
            gl.glUniform4f(program.location("place"), x - eye_x, y - eye_y, z - eye_z, self._grown[index])
            pattern.draw(first[start:end], kept[start:end])
            start, last_form = end, form

    def close(self) -> None:
        for tile in self._tiles.values():
            tile.blades.close()
        for program, pattern in self.forms:
            program.close()
            pattern.close()


@brief_kernel
def _plan_calls(
    batches: GrassColumns, tiles: int, eye: Float64Array, near: float
) -> tuple[Int32Array, Int32Array, Int64Array]:
    """Return the first blade and the count of each batch to draw, and each call's form, tile and last batch.

    A call has one tile's batches of one form, nearest first. Those within `near` have the first form.
    """
    rows, keys, count = np.empty(batches.kept.size, np.int64), np.empty(batches.kept.size), 0
    for row in range(batches.kept.size):
        if batches.visible[row] and batches.kept[row] > 0:
            distance = box_distance(batches.box[row], eye)
            key, at = (distance > near) * tiles + batches.tile[row] + distance / (distance + 1e3), count
            while at and keys[at - 1] > key:  # an insertion sort, since they are almost in order
                rows[at], keys[at], at = rows[at - 1], keys[at - 1], at - 1
            rows[at], keys[at], count = row, key, count + 1
    first, kept = np.empty(count, np.int32), np.empty(count, np.int32)
    calls, made = np.empty((count, 3), np.int64), 0
    for n in range(count):
        first[n], kept[n], call = batches.first[rows[n]], batches.kept[rows[n]], int(keys[n])
        if n + 1 == count or int(keys[n + 1]) != call:
            calls[made, 0], calls[made, 1], calls[made, 2] = call // tiles, call % tiles, n + 1
            made += 1
    return first, kept, calls[:made]


def _bounding_box(props: Placements) -> list[float]:
    if not len(props.ids):
        return [0.0] * 6
    margin = _PROP_MARGIN * props.scales.max()
    return [*props.positions.min(axis=0) - margin, *props.positions.max(axis=0) + margin]
