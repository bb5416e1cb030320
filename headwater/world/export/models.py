"""The models of a region's entities, in their rest pose."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.asset import Asset
from headwater.components.mesh import Mesh
from headwater.components.model import Model, yaw_of
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.export.scene_graph import NamedMesh, Node, safe_name
from headwater.world.geometry.quaternions import about_y, product
from headwater.world.recipes.scatter_rule import as_tint
from headwater.world.runtime.input_files import error_context
from headwater.world.terrain.terrain import Terrain


class PlacedModel(NamedTuple):
    entity: int
    name: str
    variant: int
    mesh: Mesh
    tint: Any
    position: Float64Array
    rotation: Float64Array
    scale: Float64Array


def models_in(terrain: Terrain, region: Region) -> Iterator[PlacedModel]:
    x0, z0, x1, z1 = region
    for entity, transform, model in terrain.entities.shared(Transform, Model):
        if model.visible and x0 <= transform.position[0] < x1 and z0 <= transform.position[2] < z1:
            with error_context(f"the Model of entity {entity}"):
                mesh, tint = (
                    terrain.planter.scatterer.catalogue.variant_of(model.mesh, model.variant),
                    as_tint(model.tint),
                )
                yaw = yaw_of(
                    model, isinstance(mesh, Asset), terrain.entities.component(entity, Walker) is not None
                )
            turn = product(transform.rotation[None], about_y(np.array([yaw])))[0]
            pose = np.array(transform.position), turn / np.linalg.norm(turn), np.array(transform.scale)
            yield PlacedModel(entity, model.mesh, model.variant, mesh, tint, *pose)


def model_nodes(terrain: Terrain, region: Region, origin: Float64Array) -> Iterator[Node]:
    forms = dict[object, NamedMesh]()
    for count, model in enumerate(models_in(terrain, region), 1):
        name, key = model.name.replace("\\", "/").rpartition("/")[2], (model.mesh, model.tint)
        if key not in forms:
            forms[key] = NamedMesh.of(
                safe_name(f"{name} ({model.variant})"), model.mesh, np.array(model.tint)
            )
        pose = (model.position - origin).tolist(), model.rotation.tolist(), model.scale.tolist()
        place = dict(zip(("translation", "rotation", "scale"), pose, strict=True))
        yield Node(safe_name(f"{name} ({count})"), form=forms[key], place=place, extras={"mesh": name})
