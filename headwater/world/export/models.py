"""The models of a region's entities, in their rest pose."""

from collections.abc import Iterator

import numpy as np

from headwater.arrays import Float64Array, Region
from headwater.components.asset import Asset
from headwater.components.model import Model, yaw_of
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.export.scene_graph import NamedMesh, Node, safe_name
from headwater.world.geometry.quaternions import about_y, product
from headwater.world.recipes.scatter_rule import as_tint
from headwater.world.runtime.input_files import error_context
from headwater.world.terrain.terrain import Terrain


def model_nodes(terrain: Terrain, region: Region, origin: Float64Array) -> Iterator[Node]:
    forms, (x0, z0, x1, z1), count = dict[object, NamedMesh](), region, 0
    for entity, transform, model in terrain.entities.shared(Transform, Model):
        if not (model.visible and x0 <= transform.position[0] < x1 and z0 <= transform.position[2] < z1):
            continue
        with error_context(f"the Model of entity {entity}"):
            mesh, tint = (
                terrain.planter.scatterer.catalogue.variant_of(model.mesh, model.variant),
                as_tint(model.tint),
            )
            yaw = yaw_of(
                model, isinstance(mesh, Asset), terrain.entities.component(entity, Walker) is not None
            )
        name, count = model.mesh.replace("\\", "/").rpartition("/")[2], count + 1
        if (mesh, tint) not in forms:
            forms[mesh, tint] = NamedMesh.of(safe_name(f"{name} ({model.variant})"), mesh, np.array(tint))
        rotation = product(transform.rotation[None], about_y(np.array([yaw])))[0]
        place = {
            "translation": (transform.position - origin).tolist(),
            "rotation": (rotation / np.linalg.norm(rotation)).tolist(),
            "scale": transform.scale.tolist(),
        }
        yield Node(safe_name(f"{name} ({count})"), form=forms[mesh, tint], place=place, extras={"mesh": name})
