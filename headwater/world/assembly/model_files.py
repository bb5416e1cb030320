"""The glTF files that are part of the land, as landmarks or in scatter rules."""

from pathlib import Path

from headwater.components.mesh import Mesh
from headwater.world.assembly.assets import Assets
from headwater.world.terrain.scatter.catalogue import MeshMaker


class ModelFiles:
    """Reads each file once, into `models`, which a snapshot stores, and among the meshes' `makers`."""

    def __init__(self, assets: Assets, models: dict[str, Mesh]) -> None:
        self._assets, self.models, self._names = assets, models, dict[Path, str]()

    def name_of(self, file: str, makers: dict[str, MeshMaker]) -> str:
        """Return the name of a file's mesh, which has no folder in it."""
        if (path := self._assets.path_of(file)) not in self._names:
            from headwater.world.importers.gltf.model import read_gltf

            name = path.name if path.name not in makers else f"{path.name}#{len(self.models)}"
            self.models[name] = read_gltf(path)
            self._names[path], makers[name] = name, MeshMaker.of(self.models[name])
        return self._names[path]
