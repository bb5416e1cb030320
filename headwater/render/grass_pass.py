"""The grass pass. A tile's batches share a buffer, and one call draws the kept blades of all visible ones."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.mesh import Mesh
from headwater.components.plants import Cover, GrassTable, Placements
from headwater.render.buffers import BufferTexture, DrawStats, RepeatedMesh
from headwater.render.context import gl
from headwater.render.program import Program
from headwater.render.prop_store import PropStore
from headwater.render.quality import Quality
from headwater.render.slots import DISSOLVE
from headwater.world.geometry.view import boxes_in_frustum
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
        self._grown: list[float] = []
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
        tiles = [self._tiles[cover] for cover in table.covers]
        self._grown = [1.0 if still else min((now - tile.added_at) / DISSOLVE, 1.0) for tile in tiles]
        runs = [(t.props.start, t.props.stop, 0, grown) for t, grown in zip(tiles, self._grown, strict=True)]
        boxes = np.array([tile.box for tile in tiles]).reshape(-1, 6)
        return np.array(runs, np.float64).reshape(-1, 4)[boxes_in_frustum(boxes, planes)]

    def draw(self, table: GrassTable, eye: Float64Array, thinning: Thinning) -> None:
        batches = table.columns
        rows = np.flatnonzero(batches.visible & (batches.kept > 0))
        if not rows.size:
            return
        self._tally.blades += int(batches.kept[rows].sum())
        boxes, tiles = batches.box[rows], batches.tile[rows]
        distances = np.linalg.norm(np.clip(eye, boxes[:, :3], boxes[:, 3:]) - eye, axis=1)
        forms = (distances > _NEAR_FORM_WITHIN * thinning.whole) * (len(self.forms) - 1)
        calls = forms * len(table.covers) + tiles
        order = np.lexsort((distances, calls))
        calls, first, kept = calls[order], batches.first[rows[order]], batches.kept[rows[order]]
        ends = (np.flatnonzero(calls[1:] != calls[:-1]) + 1).tolist()
        for start, end in zip([0, *ends], [*ends, rows.size], strict=True):
            form, index = divmod(int(calls[start]), len(table.covers))
            (program, pattern), cover = self.forms[form], table.covers[index]
            program.use()
            self._tiles[cover].blades.bind()
            gl.glUniform2f(program.location("thinning"), *thinning)
            gl.glUniform4f(program.location("place"), *(cover.origin - eye).tolist(), self._grown[index])
            pattern.draw(first[start:end], kept[start:end])

    def close(self) -> None:
        for tile in self._tiles.values():
            tile.blades.close()
        for program, pattern in self.forms:
            program.close()
            pattern.close()


def _bounding_box(props: Placements) -> list[float]:
    if not len(props.ids):
        return [0.0] * 6
    margin = _PROP_MARGIN * props.scales.max()
    return [*props.positions.min(axis=0) - margin, *props.positions.max(axis=0) + margin]
