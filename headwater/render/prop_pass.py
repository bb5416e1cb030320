"""The prop pass: one draw call for each nearby mesh, and one for the impostors of all the rest."""

import math
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import ByteArray, Float64Array
from headwater.components.asset import Asset, Part
from headwater.components.mesh import Mesh
from headwater.render.buffers import BufferTexture, DrawStats, MeshPool, MeshRange, RepeatedMesh
from headwater.render.context import gl
from headwater.render.impostors import SIDE, Impostors
from headwater.render.model_pass import Batch, ModelPass, default_sway
from headwater.render.program import Program
from headwater.render.prop_store import FORMS, KIND, PropStore, PropView
from headwater.render.quality import Quality
from headwater.render.slots import DISSOLVE
from headwater.world.geometry.simplification import simplified
from headwater.world.runtime.workers import Workers
from headwater.world.streaming.viewers import PlantViewer
from headwater.world.terrain.scatter.catalogue import Catalogue

_LAYOUT = (("f4", 4), ("i1", 4), ("u1", 4), ("u1", 4))
"""Position and sway; normal, and leafy less glow; colour and tinted; bark, stone, strata, gait."""
_DISSOLVE_DISTANCE = 5.0  # metres of travel in which forms finish dissolving, however quickly it is covered
_SHADOW_DETAIL = 0.45  # shadows make do with coarser forms
_ROOM_TO_MOVE = 2.0  # how far clips may take a model, in radii of its rest pose
_CLUSTERINGS = (7.0, 2.0)  # cubes across the radius of a landmark's or a model's two farthest forms


class PropPass:
    def __init__(self, catalogue: Catalogue, quality: Quality, tally: DrawStats) -> None:
        self._catalogue, self._quality, self._tally = catalogue, quality, tally
        self.store = PropStore(catalogue)
        self._kinds, self._meshes = np.zeros(len(self.store.kinds), KIND), dict[int, MeshRange]()
        self.pool, self._instances = MeshPool(_LAYOUT, tally), BufferTexture("instances")
        self._impostors = Impostors(self.store.scattered, quality.fine)
        self._quads = RepeatedMesh(np.array([[0, 1, 2], [2, 1, 3]], np.int32), tally)
        self.programs = {
            (name, casting): Program(name, CASTING=casting, **quality.defines)
            for name in ("prop", "impostor")
            for casting in (False, True)
        }
        self.models: ModelPass | None = None  # until models from files are needed
        self._loaded = 0
        self._mesh_jobs: dict[int, Future[Mesh]] = {}
        self._before = self._after = np.zeros(3)
        self._view = PropView(self._after, np.zeros((0, 4)), 0.0, self._before, self._after, 1.0, 1.0, 0.0)

    @property
    def extents(self) -> Float64Array:
        """How far each kind reaches from its origin."""
        return np.abs(self._kinds["middle"]) + self._kinds["radius"]  # type: ignore[no-any-return]

    def prepare_models(self) -> ModelPass:
        """Return the pass for models from files. Its shaders are compiled on the first call."""
        self.models = self.models or ModelPass(self._quality, self._tally)
        return self.models

    def load(self, workers: Workers, still: bool) -> int:
        """Upload newly needed meshes, and return how many are loaded.

        A still loads all of them, and any frame those of entities. Workers make the rest, one for a frame.
        """
        if added := len(self.store.kinds) - len(self._kinds):
            self._kinds = np.concatenate([self._kinds, np.zeros(added, KIND)])
        has_loaded = False
        for kind in np.flatnonzero(self.store.wanted & (self._kinds["forms"] == 0)).tolist():
            if still or kind in self.store.urgent:
                self._mesh_jobs.pop(kind, None)
                self._load(kind, self._mesh_of(kind))
            elif kind not in self._mesh_jobs:
                self._mesh_jobs[kind] = workers.submit(partial(self._mesh_of, kind))
            elif self._mesh_jobs[kind].done() and not has_loaded:
                job, has_loaded = self._mesh_jobs.pop(kind), True
                self._load(kind, self._mesh_of(kind) if job.cancelled() else job.result())
        return self._loaded

    def update(self, viewer: PlantViewer, dt: float | None) -> None:
        """Advance the dissolve between forms."""
        eye, last = np.array(viewer.eye, np.float64), self._view
        progress = last.progress + max((dt or 0.0) / DISSOLVE, math.dist(eye, last.eye) / _DISSOLVE_DISTANCE)
        if dt is None or progress >= 2:
            self._before, self._after, progress = eye, eye, 0.0
        elif progress >= 1:
            self._before, self._after, progress = self._after, eye, 0.0
        plants, focal = float(viewer.plants), viewer.focal_pixels
        self._view = PropView(eye, last.planes, plants, self._before, self._after, progress, focal, 0.0)

    def runs_of(self, slots: NDArray[Any]) -> Float64Array:
        """Return the runs of some chunks' props, without those that are too far from the eye to be seen."""
        return self.store.runs_in_reach(slots, self._view)

    def draw(self, runs: Float64Array, planes: Float64Array, texels: float = 0.0) -> None:
        """Draw the runs' props that are inside the planes. `texels` a metre, if given, means a shadow map."""
        view, casting = self._view._replace(planes=planes, texels=texels * _SHADOW_DETAIL), texels > 0
        instances, poses, starts = self.store.choose(runs, self._kinds, view)
        if not len(instances):
            return self.models.draw([], instances, poses, casting) if self.models else None
        self._tally.props += 0 if casting else len(instances)
        self._instances.write(instances)
        program, counts = self.programs["prop", casting], starts[1:] - starts[:-1]
        program.use()
        widths, batches = self._kinds["half_width"].tolist(), list[Batch]()
        first, buckets = program.location("first_and_half_width"), np.flatnonzero(counts[:-1])
        for bucket, start, count in np.column_stack([buckets, starts[buckets], counts[buckets]]).tolist():
            if bucket in self._meshes:
                gl.glUniform2f(first, start, widths[bucket // FORMS])
                self.pool.draw(self._meshes[bucket], count)
            else:
                batches.append(Batch(bucket // FORMS, start, count, widths[bucket // FORMS]))
        if self.models:
            self.models.draw(batches, instances, poses, casting)
        if counts[-1]:
            self.programs["impostor", casting].use()
            self._impostors.bind()
            if self._quality.samples and not casting:
                gl.glEnable(gl.GL_SAMPLE_ALPHA_TO_COVERAGE)
            self._quads.draw(starts[-2:-1].astype(np.int32), counts[-1:].astype(np.int32))
            gl.glDisable(gl.GL_SAMPLE_ALPHA_TO_COVERAGE)
        return None

    def draw_blended(self) -> None:
        """Draw what the last `draw` left for after the land: the parts of models that can be seen through."""
        if self.models:
            self._instances.bind()
            self.models.draw_blended()

    def close(self) -> None:
        for part in (self.pool, self._instances, self._impostors, self._quads):
            part.close()
        if self.models:
            self.models.close()
        for program in self.programs.values():
            program.close()

    def _mesh_of(self, kind: int) -> Mesh:
        """Return a kind's mesh. Once it is on the GPU, nothing needs that of a scattered one."""
        read = self._catalogue.uncached if kind < self.store.scattered else self._catalogue.variant_of
        return read(*self.store.kinds[kind])

    def _load(self, kind: int, finest: Mesh) -> None:
        forms = [finest]
        while (far := forms[-1].far) and len(forms) < FORMS - len(_CLUSTERINGS):
            forms.append(far)
        points, record = forms[0].positions.astype(np.float64), self._kinds[kind]
        low, high = points[:, 1].min(), points[:, 1].max()
        middle, half_height = (low + high) / 2, max(high - low, 1e-3) / 2
        bounds = middle, max(np.hypot(points[:, 0], points[:, 2]).max(), 1e-3), half_height
        record["middle"], record["half_width"], record["half_height"] = bounds
        record["radius"] = max(np.linalg.norm(points - (0, middle, 0), axis=1).max(), 1e-3)
        asset = forms[0] if isinstance(forms[0], Asset) else None
        record["radius"] *= _ROOM_TO_MOVE if asset and asset.skin else 1.0
        least = [math.sqrt(len(mesh.triangles) * self._quality.triangle_pixels) for mesh in forms]
        least[-1] = min(least[-1], 0.7 * SIDE)
        is_plain = not asset or (asset.is_opaque and not asset.skin and not any(map(_shines, asset.parts)))
        for cubes in _CLUSTERINGS if kind >= self.store.scattered and is_plain else ():
            far = simplified(forms[-1], float(record["radius"]) / cubes)
            if far and len(far.triangles) < 0.6 * len(forms[-1].triangles):
                least[-1] = cubes * (1.0 if self._quality.fine else 2.0)  # the pixels across a cube
                forms, least = [*forms, far], [*least, 0.0]
        record["forms"], record["pixels"][: len(least)] = len(forms), least
        self._loaded += 1
        for form, mesh in list(enumerate(forms))[bool(asset) :]:
            triangles = np.ascontiguousarray(mesh.triangles)
            self._meshes[kind * FORMS + form] = self.pool.add(_pack_vertices(mesh), triangles)
        if asset:
            self._load_asset(kind, asset, bounds)
        elif kind < self.store.scattered:
            self._impostors.render_views(kind, bounds, partial(self.pool.draw, self._meshes[kind * FORMS]))

    def _load_asset(self, kind: int, asset: Asset, bounds: tuple[float, float, float]) -> None:
        models = self.prepare_models()
        sways = (rule.sway for rule in self._catalogue.rules if rule.drawn_as == self.store.kinds[kind][0])
        models.load(kind, asset, next((each for each in sways if each is not None), default_sway(asset)))
        if kind < self.store.scattered:
            self._impostors.render_views(kind, bounds, partial(models.draw_portraits, kind), models.portrait)


def _shines(part: Part) -> bool:
    return part.material.unlit or any(part.material.emission)


def _pack_vertices(mesh: Mesh) -> ByteArray:
    material = mesh.colors, mesh.tinted, mesh.bark, mesh.stone, mesh.strata, (128 + 127 * mesh.gait) / 255
    parts = (
        np.column_stack([mesh.positions, mesh.sway]).astype(np.float32),
        np.round(127 * np.column_stack([mesh.normals, np.where(mesh.glow, -mesh.glow, mesh.leafy)])).astype(
            np.int8
        ),
        np.round(255 * np.column_stack(material)).astype(np.uint8),
    )
    return np.ascontiguousarray(np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts]))
