"""The nodes that an artist may move: landmarks, entities' models and lights, paths and markers.

A name comes from a thing's kind, its own name and its place in the world, so it outlasts other changes.
"""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwater.components.asset import Asset
from headwater.components.light import Light, check_light
from headwater.components.model import Collider
from headwater.components.transform import Transform
from headwater.components.walker import Walker
from headwater.world.export.features import GeoFeature
from headwater.world.export.godot.library import Library
from headwater.world.export.godot.meshes import concave_shape
from headwater.world.export.godot.resources import Resource, SceneNode, color, transform, vector
from headwater.world.export.models import models_in
from headwater.world.export.scene import ExportScene
from headwater.world.recipes.settings import as_color
from headwater.world.terrain.paint.palette import srgb_of
from headwater.world.terrain.queries.landmarks import collision_soup

_GROUPS = {
    "river": "rivers",
    "road": "roads",
    "site": "sites",
    "settlement": "settlements",
    "place": "places",
}
_SMALL_FACE = 2.0  # square metres: a stretched mesh has a shape of its own, which leaves out its trimmings


def name_for(kind: str, name: object, position: Any) -> str:
    return " ".join(
        filter(None, (kind, str(name or "")[:60], f"({round(position[0])}, {round(position[2])})"))
    )


def thing_nodes(scene: ExportScene, features: list[GeoFeature], library: Library) -> list[SceneNode]:
    groups = {
        "landmarks": _landmarks(scene, library),
        "models": _models(scene, library),
        "lights": _lights(scene),
    }
    groups |= {name: _marks(scene, [f for f in features if f.kind == kind]) for kind, name in _GROUPS.items()}
    return [
        SceneNode(name, children=sorted(nodes, key=lambda each: each.name)) for name, nodes in groups.items()
    ]


def _landmarks(scene: ExportScene, library: Library) -> Iterator[SceneNode]:
    for each, mesh in scene.footprints():
        soup, uniform = collision_soup(mesh)[0], len(set(each.scales)) == 1
        if uniform:
            label = f"{each.mesh} {each.variant}"
            shape: Any = library.stored("Shape3D", "shapes", label, functools.partial(concave_shape, soup))
        else:  # physics engines take only a uniform scale
            soup = soup * each.scales
            areas = np.linalg.norm(np.cross(soup[:, 1] - soup[:, 0], soup[:, 2] - soup[:, 0]), axis=1) / 2
            shape = concave_shape(soup[areas > _SMALL_FACE] if each.mesh.startswith("town.") else soup)
        sized = {"transform": transform((0, 0, 0), scale=each.scales)}
        children = [
            SceneNode("mesh", "MeshInstance3D", sized | {"mesh": library.mesh(each.mesh, each.variant, mesh)})
        ]
        children += [
            SceneNode("shape", "CollisionShape3D", (sized if uniform else {}) | {"shape": shape})
        ] * bool(len(soup))
        about = {"metadata/name": each.name, "metadata/mesh": each.mesh}
        place = {"transform": transform(each.position - scene.origin, each.rotation)}
        name = name_for(each.mesh.removeprefix("kit.").partition(".")[0], each.name, each.position)
        yield SceneNode(name, "StaticBody3D", place | about, children)


def _models(scene: ExportScene, library: Library) -> Iterator[SceneNode]:
    entities = scene.terrain.entities
    for model in models_in(scene.terrain, scene.region):
        mesh = library.mesh(model.name, model.variant, model.mesh, tuple(model.tint))
        place = transform(model.position - scene.origin, model.rotation, model.scale)
        collider, bodies = entities.component(model.entity, Collider), []
        if collider and entities.component(model.entity, Walker) is None:
            bodies.append(SceneNode("body", "StaticBody3D", {}, [_shape_of(scene, collider)]))
        stem = model.name.replace("\\", "/").rpartition("/")[2]
        name = name_for(
            stem.rpartition(".")[0] if isinstance(model.mesh, Asset) else stem, "", model.position
        )
        yield SceneNode(name, "MeshInstance3D", {"transform": place, "mesh": mesh}, bodies)


def _shape_of(scene: ExportScene, collider: Collider) -> SceneNode:
    (wide, high, deep), middle = map(float, collider.size), np.array(collider.offset, float)
    if collider.mesh:
        shape = concave_shape(collision_soup(scene.terrain.meshes(collider.mesh)[collider.variant])[0])
    elif collider.shape == "cylinder":
        shape = Resource("CylinderShape3D", {"height": high, "radius": max(wide, deep) / 2})
    else:
        shape = Resource("BoxShape3D", {"size": vector(collider.size)})
    middle[1] += 0 if collider.mesh else high / 2
    return SceneNode("shape", "CollisionShape3D", {"transform": transform(middle), "shape": shape})


def _lights(scene: ExportScene) -> Iterator[SceneNode]:
    x0, z0, x1, z1 = scene.region
    for _, place, light in scene.terrain.entities.shared(Transform, Light):
        if x0 <= place.position[0] < x1 and z0 <= place.position[2] < z1:
            check_light(light)
            is_text = isinstance(light.color, str)
            tone = np.divide(as_color(light.color), 255) if is_text else srgb_of(np.array(light.color, float))
            values = {"transform": transform(place.position - scene.origin), "light_color": color(tone)}
            sizes = {
                "light_energy": 1.7 * light.intensity,
                "omni_range": float(light.range),
                "omni_attenuation": 0.6,
            }
            yield SceneNode(name_for("light", "", place.position), "OmniLight3D", values | sizes)


def _marks(scene: ExportScene, features: list[GeoFeature]) -> Iterator[SceneNode]:
    for feature in features:
        points, given = feature.points(), feature.properties
        name = name_for(given.get("category", feature.kind), given.get("name"), feature.source or points[0])
        about = {
            f"metadata/{key}": each for key, each in given.items() if key.isascii() and key.isidentifier()
        }
        if len(points) == 1:
            yield SceneNode(name, "Marker3D", {"transform": transform(points[0] - scene.origin)} | about)
            continue
        handles = np.pad(points - scene.origin, ((0, 0), (6, 0))).reshape(-1, 3)
        data = {"points": handles, "tilts": np.zeros(len(points), np.float32)}
        yield SceneNode(
            name,
            "Path3D",
            {"curve": Resource("Curve3D", {"_data": data, "point_count": len(points)})} | about,
        )
