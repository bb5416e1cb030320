"""The triangles of the ground. Drawing, collision and queries all read these."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import ByteArray, Float32Array, Int32Array
from headwater.components.deflation import Deflated
from headwater.errors import HeadwaterError

LAYERS = ("grass", "earth", "rock", "sand", "snow", "path")
"""The columns of `Surface.layers`."""
_SRGB = {
    "grass": (0, 0, 0),
    "earth": (104, 76, 54),
    "rock": (166, 158, 142),
    "sand": (208, 192, 150),
    "snow": (238, 242, 248),
    "path": (176, 164, 138),
}
LAYER_COLORS = (np.array([_SRGB[name] for name in LAYERS]) / 255).astype(np.float32)
"""Each one's sRGB colour. Grass has none of its own: it takes each vertex's tint."""
_ARRAYS: dict[str, tuple[Any, tuple[int, ...]]] = {
    "positions": (np.float32, (3,)),
    "normals": (np.float32, (3,)),
    "layers": (np.uint8, ()),
    "tints": (np.uint8, (4,)),
    "depths": (np.float32, ()),
    "triangles": (np.int32, (3,)),
    "outline": (np.int32, (2,)),
}


class TriangleIndex(NamedTuple):
    """A surface's triangles, sorted into a square grid of bins over its region."""

    positions: Float32Array
    triangles: Int32Array
    first: Int32Array  # bin b, counted along x first, holds items[first[b] : first[b + 1]]
    items: Int32Array
    origin_x: float  # what `positions` are relative to
    origin_z: float
    corner_x: float  # where the grid starts, in the world
    corner_z: float
    bin_size: float
    bins: int  # along each side

    @property
    def nbytes(self) -> int:
        return self.positions.nbytes + self.triangles.nbytes + self.first.nbytes + self.items.nbytes


class WaterSurface(NamedTuple):
    """The surface of a chunk's rivers and lakes. Triangles after the first `own` are the neighbours'."""

    # (n, 8): x, y and z relative to the origin; depth; flow along x and z; foam from 0 to 2; and a form,
    # which is 0, or 1 on a fall, or −1 and −2 on the sides of a ribbon over ground too coarse for a channel.
    vertices: Float32Array
    triangles: Int32Array
    own: int

    @property
    def nbytes(self) -> int:
        return self.vertices.nbytes + self.triangles.nbytes


@dataclass(frozen=True, eq=False)
class Surface:
    """The ground of one chunk. The arrays are shared between threads, so never write to them.

    Curves move a chunk's border off its square. The triangles after the first `own` are copies of
    the neighbours' that reach into the square, so that one surface can answer for every point of it.
    """

    origin: tuple[float, float, float]
    positions: Float32Array  # (n, 3), relative to `origin`
    normals: Float32Array
    layers: ByteArray  # (n, layers): how much of each of LAYERS, out of 255
    tints: ByteArray  # (n, 4): the sRGB colour of grass, and how open to the sky the vertex is
    depths: Float32Array  # of fresh water over each vertex; negative where it is dry
    triangles: Int32Array  # (m, 3), counter-clockwise seen from the air
    own: int
    outline: Int32Array  # (k, 2): edges to hang skirts from, beside another level of detail
    low: float
    high: float
    relief: float  # the height of the tallest triangle
    water: WaterSurface | None = None
    revision: Any = None  # the edits that it was built with
    # Where the ground may overhang, `outline` names an edge once for each part of it, and this has a row
    # for each. For both ends: how far along the edge it is, and the roof where its skirt stops, or −inf.
    hems: Float32Array | None = None

    def conform(self, layer_count: int) -> None:
        """Convert the arrays to the types that kernels read. Raise an error if they do not fit together."""
        if "_compressed" in vars(self):
            return
        count = len(self.positions)
        for name, (dtype, columns) in _ARRAYS.items():
            array = np.ascontiguousarray(getattr(self, name), dtype)
            if name == "layers" and array.ndim == 2 and array.shape[1] < layer_count:
                array = np.pad(array, [(0, 0), (0, layer_count - array.shape[1])])
            are_indices = dtype is np.int32
            shape = len(array) if are_indices else count, *((layer_count,) if name == "layers" else columns)
            out_of_range = are_indices and array.view(np.uint32).max(initial=0) >= max(count, 1)
            if array.shape != shape or out_of_range:
                wanted = f"the shape {shape}" + f" and indices under {count}" * are_indices
                raise HeadwaterError(f"Surface.{name} must have {wanted}; its shape is {array.shape}")
            object.__setattr__(self, name, array)

    @property
    def colors(self) -> Float32Array:
        """Each vertex's unlit sRGB colour, from 0 to 1: its layers' colours, blended."""
        weights = self.layers / np.float32(255)
        # Plugins' layers take the tint, as grass does.
        tinted = (weights[:, 0] + weights[:, len(LAYERS) :].sum(axis=1))[:, None]
        return weights[:, : len(LAYERS)] @ LAYER_COLORS + tinted * self.tints[:, :3] / np.float32(255)  # type: ignore[no-any-return]

    @property
    def shore(self) -> ByteArray:
        """Each vertex's sand weight, from 0 on grass to 255 on sand: a view of what the shader blends."""
        return self.layers[:, LAYERS.index("sand")]

    @property
    def nbytes(self) -> int:
        return sum(getattr(value, "nbytes", 0) for value in vars(self).values())

    def compressed(self) -> "Surface":
        """Return a copy that takes a quarter of the memory, and unpacks its arrays when they are read.

        Its normals are rounded to the eight bits that are drawn. All else is exact.
        """
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        if not all(array.size for array in arrays.values()):
            return self
        arrays["normals"] = np.round(127 * self.normals).astype(np.int8)
        arrays["triangles"] = self.triangles.astype(np.min_scalar_type(len(self.positions)))
        if self.water:
            arrays["water vertices"], arrays["water triangles"] = self.water[:2]
        kept = {name: value for name, value in vars(self).items() if name not in (*_ARRAYS, "water")}
        deflated = {name: Deflated.of(array) for name, array in arrays.items()}
        other = object.__new__(Surface)
        vars(other).update(kept, _compressed=_Compressed(deflated, self.water.own if self.water else 0))
        return other


@dataclass(frozen=True, eq=False)
class _Compressed:
    arrays: dict[str, Deflated]
    own_water: int

    @property
    def nbytes(self) -> int:
        return sum(len(each.data) for each in self.arrays.values())


@functools.lru_cache(maxsize=8)  # whoever reads one array is about to read the rest
def _unpacked(compressed: _Compressed) -> dict[str, Any]:
    found: dict[str, Any] = {name: each.inflated() for name, each in compressed.arrays.items()}
    normals = found["normals"].astype(np.float32)
    x, y, z = normals.T
    found["normals"] = normals / np.sqrt(np.maximum(x * x + y * y + z * z, 1))[:, None]
    found["triangles"], found["water"] = found["triangles"].astype(np.int32), None
    if "water vertices" in found:
        found["water"] = WaterSurface(found["water vertices"], found["water triangles"], compressed.own_water)
    return found


class _CompressedField:
    """Stands in for a field of a compressed surface. Any other surface's own value hides it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, surface: Surface | None, _: type) -> Any:
        return surface and _unpacked(vars(surface)["_compressed"])[self._name]


for _name in (*_ARRAYS, "water"):
    setattr(Surface, _name, _CompressedField(_name))
