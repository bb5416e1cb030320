"""Where a landmark stands. It describes the terrain; changing one moves nothing."""

from dataclasses import dataclass

from headwater.arrays import Float64Array


@dataclass(frozen=True, eq=False, repr=False)
class Footprint:
    outline: Float64Array  # (n, 3): once round the claimed ground
    position: tuple[float, float, float]  # of the mesh's origin
    rotation: tuple[float, float, float, float]  # an xyzw quaternion: its yaw, and then any lean
    yaw: float
    scale: float
    mesh: str  # a name for `terrain.meshes`
    variant: int
    name: str
    stretch: tuple[float, float, float] = (1.0, 1.0, 1.0)  # multiplies `scale` along each of the mesh's axes

    @property
    def scales(self) -> list[float]:
        return [self.scale * each for each in self.stretch]

    def __repr__(self) -> str:
        return f"Footprint({self.name or self.mesh!r}, position={self.position})"
