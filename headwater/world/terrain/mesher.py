"""The `Mesher` protocol, which hides whether the ground is a lattice, a graph of quads or a density."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, NewType, Protocol

from headwater.arrays import Float32Array, Float64Array, Int64Array, Region
from headwater.components.chunk import Block
from headwater.components.surface import Surface
from headwater.errors import HeadwaterError
from headwater.world.fields.graph import Field
from headwater.world.fields.grids import Samples, sample_points
from headwater.world.fields.nodes import ref
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.lru_cache import LruCache
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.climate.climate import BiomeMap
from headwater.world.terrain.edits.revision import Revision
from headwater.world.terrain.grid import Grid
from headwater.world.terrain.meshing.lattice_patch import HALO_CELLS, Cells
from headwater.world.terrain.paint.mesh_kernels import MeshRegion, PaintedMesh
from headwater.world.terrain.paint.vertex_paint import PaintRules, PaintSources
from headwater.world.terrain.parts import Parts
from headwater.world.terrain.relief.relief import SMOOTH_HEIGHT, Relief
from headwater.world.terrain.shapes.distances import LEVEL
from headwater.world.terrain.shapes.grading import Beneath, grade_shapes, point_by_point
from headwater.world.terrain.shapes.height_effects import CLEARING
from headwater.world.terrain.shapes.shaper import Shaper
from headwater.world.terrain.shapes.volumes import Volume

Valleys = NewType("Valleys", Float64Array)
"""The planes that `WaterNetwork.valley` gives for some samples. It is empty away from rivers and lakes."""
Checkpoints = LruCache | None
"""Where the cells of much-edited chunks are kept, so that the next edit does not replay all before it."""
Hems = Float32Array | None
"""Where a chunk's skirts stop above caves, as in `Surface.hems`."""


class CellData(NamedTuple):
    """The cells, biomes and valleys of a rectangle of samples, with the edits applied."""

    cells: Cells
    biomes: BiomeMap
    valleys: Valleys


@dataclass(frozen=True, eq=False)
class Draft:
    """A chunk's ground between generation and refinement. Only `Terrain.surface` can read it."""

    block: Block
    ground: Any  # in its mesher's own form; or a `Surface`, if that was cached
    samples: Samples  # they may cover neighbouring chunks too
    reach: Region  # the bounding box of every vertex that it can have
    biomes: BiomeMap
    valleys: Valleys
    revision: Revision

    @classmethod
    def of(cls, block: Block, made: "Draft | Surface") -> "Draft":
        """Return a draft as it is, or one that stands for a surface from a cache."""
        unused: Any = None
        return (
            made
            if isinstance(made, Draft)
            else cls(block, made, unused, unused, unused, unused, made.revision)
        )


class Mesher(Protocol):
    """Makes the cells and the triangles of one kind of ground. Its defaults suit a square grid.

    The class methods are called before the land is planned. The rest are pure, for any thread.
    """

    overhangs: ClassVar[bool] = False  # whether there can be ground above ground
    terraced: ClassVar[bool] = False  # whether the recipe's terraces apply
    batches: ClassVar[bool] = (
        False  # whether neighbours are quicker to generate together, and it has `floors`
    )
    level_effect: ClassVar[int] = LEVEL  # what a `SetLevel` brush does to a cell
    level_step: float = 1.0  # metres between levels, where there are no terraces
    spill: float = 1.0  # cells by which a chunk's own triangles may reach past its square
    parts: Parts
    grid: Grid

    def __init__(self, parts: Parts) -> None:
        self.parts, self.grid = parts, parts[Grid]

    @classmethod
    def adapt(cls, blueprint: Blueprint) -> Blueprint:
        """Check a new world's blueprint, and fit its cells to this kind of ground."""
        return blueprint

    @classmethod
    def check(cls, shape: object) -> None:
        """Raise an error if this kind of ground cannot have the shape."""
        if isinstance(shape, Volume):
            raise HeadwaterError(
                f"{shape.error_name} needs ground that can overhang: give the recipe a [density] table"
            )

    @classmethod
    def height_fields(cls, blueprint: Blueprint, nodes: dict[str, Any]) -> dict[str, Field]:
        """Return `SMOOTH_HEIGHT` and any fields of its own. The functions that they call go in `nodes`."""
        return {SMOOTH_HEIGHT: lifted(ref("height"), blueprint)}

    @classmethod
    def complete(cls, blueprint: Blueprint, relief: Relief) -> Blueprint:
        """Add to a blueprint whatever it derives from the relief, so that snapshots keep that."""
        return blueprint

    def grade(self) -> None:
        """Give heights to the roads and landmarks that take theirs from the land."""
        grade_shapes(self.parts[Shaper], self.parts[Settings], self.survey)

    def survey(self, places: Float64Array) -> Beneath:
        """Prepare to read the ground under shapes, at some rows (x, z). By default, `beneath` reads each."""
        return point_by_point(self.beneath, places)

    def beneath(self, x: float, z: float, index: int) -> tuple[float, float]:
        """Return the height under the shape of that index, free of detail: with its walls, and with none."""

    def read(self, samples: Samples, revision: Revision, checkpoints: Checkpoints = None) -> CellData:
        """Return the ground on any lattice, with nothing meshed."""

    def heights(self, samples: Samples, revision: Revision) -> Float64Array:
        """Return only the heights that `read` gives, which may be quicker."""

    def floors(self, cells: Int64Array, points: Float64Array) -> Float64Array:
        """Mesh only the unedited `cells` under some points, and return what `read_floors` does."""

    def generate(self, blocks: Sequence[Block], revision: Revision, checkpoints: Checkpoints) -> list[Draft]:
        """Return a draft for each of some neighbouring blocks of one level and size."""

    def refine(self, draft: Draft, region: MeshRegion, paint: PaintRules) -> tuple[PaintedMesh, Hems]:
        """Return a draft's triangles, with their built-in layers and their water."""

    def edit_margin(self, level: int) -> float:
        """Return the metres past an edit's box within which it can change a chunk of that level."""
        return (HALO_CELLS + CLEARING) * self.grid.spacing(level)

    def edit_box(self, box: Region, has_walls: bool) -> Region:
        """Return the box to index an edit under, given the box of its shape."""
        return box

    def cell_at(self, x: float, z: float) -> tuple[tuple[float, float], float]:
        """Return the middle of the cell at a point, and the radius that a brush needs to take that cell."""
        size, west, north = self.grid.cell_size, self.grid.offset_x, self.grid.offset_z
        middle = west + ((x - west) // size + 0.5) * size, north + ((z - north) // size + 0.5) * size
        return middle, 0.6 * size

    def points_on_ground(self, lattice: Samples, most: int) -> Float64Array:
        """Return a lattice's points; or, if the ground does not fill its bounds, about `most` on it."""
        return sample_points(lattice, 0)


def lifted(height: Field, blueprint: Blueprint) -> Field:
    """Return a height field raised by as much as meets the recipe's `water_fraction`."""
    return height + blueprint.lift if blueprint.lift else height


def paint_sources(draft: Draft) -> PaintSources:
    """Return the arrays from which a draft's vertices are painted."""
    return PaintSources(draft.biomes.looks, draft.biomes.nodes, draft.valleys, draft.samples)
