"""Draw grass. A tile's batches share a buffer, and one call draws the kept blades of all that are visible."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.mesh import Mesh
from headwater.components.plants import Cover, GrassTable
from headwater.render.buffers import Pattern, Tally, Texels
from headwater.render.context import gl
from headwater.render.program import Program
from headwater.render.prop_store import PropStore
from headwater.render.quality import Quality
from headwater.render.scene import DISSOLVE
from headwater.world.scatter.blades import Thinning

_JOINTED_WITHIN = 0.8  # of the distance at which thinning begins; further off, blades take their far form


class _Tile(NamedTuple):
    blades: Texels
    props: range
    since: float


class GrassPass:
    def __init__(self, store: PropStore, quality: Quality, tally: Tally) -> None:
        self._store, self._quality, self._tally = store, quality, tally
        self._tiles: dict[Cover, _Tile] = {}
        self._grown: list[float] = []
        self.forms: list[tuple[Program, Pattern]] = []

    @property
    def nbytes(self) -> int:
        return sum(tile.blades.nbytes for tile in self._tiles.values())

    def shape(self, mesh: Mesh) -> None:
        """At `low`, every blade takes its far form."""
        far = mesh.far or mesh
        for form in (mesh, far) if self._quality.fine else (far,):
            program = Program("grass", FINE=self._quality.fine, CORNERS=len(form.positions))
            program.set_vectors("shape", np.column_stack([form.positions, form.sway]))
            self.forms.append((program, Pattern(form.triangles, self._tally)))

    def update(self, table: GrassTable, now: float, still: bool) -> Float64Array:
        """Returns the runs of the tiles' props."""
        for cover in self._tiles.keys() - table.first_rows.keys():
            tile = self._tiles.pop(cover)
            tile.blades.close()
            self._store.remove(tile.props)
        for cover in table.covers:
            if cover not in self._tiles:
                self._tiles[cover] = _Tile(
                    Texels("instances", gl.GL_RGBA32UI), self._store.add(cover.props), now
                )
                self._tiles[cover].blades.write(cover.blades, gl.GL_STATIC_DRAW)
        tiles = [self._tiles[cover] for cover in table.covers]
        self._grown = [1.0 if still else min((now - tile.since) / DISSOLVE, 1.0) for tile in tiles]
        runs = [(t.props.start, t.props.stop, 0, grown) for t, grown in zip(tiles, self._grown, strict=True)]
        return np.array(runs, np.float64).reshape(-1, 4)

    def draw(self, table: GrassTable, eye: Float64Array, thinning: Thinning) -> None:
        batches = table.columns
        rows = np.flatnonzero(batches.visible & (batches.kept > 0))
        if not rows.size:
            return
        self._tally.blades += int(batches.kept[rows].sum())
        boxes = batches.box[rows]
        distances = np.linalg.norm(np.maximum(np.maximum(boxes[:, :3] - eye, eye - boxes[:, 3:]), 0), axis=1)
        order = np.argsort(distances)
        far = np.searchsorted(distances[order], _JOINTED_WITHIN * thinning.whole)
        for (program, pattern), chosen in zip(
            self.forms, np.split(rows[order], [far][: len(self.forms) - 1]), strict=True
        ):
            program.use()
            gl.glUniform2f(program.location("thinning"), *thinning)
            tiles = batches.tile[chosen]
            for index in dict.fromkeys(tiles.tolist()):
                cover, own = table.covers[index], chosen[tiles == index]
                self._tiles[cover].blades.bind()
                gl.glUniform4f(program.location("place"), *(cover.origin - eye).tolist(), self._grown[index])
                pattern.draw(batches.first[own], batches.kept[own])

    def close(self) -> None:
        for tile in self._tiles.values():
            tile.blades.close()
        for program, pattern in self.forms:
            program.close()
            pattern.close()
