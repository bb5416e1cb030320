"""Write a Godot 4 folder: the land as a GLB, and a scene with materials, MultiMeshes, paths and markers."""

import re
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.components.asset import Material as ModelMaterial
from headwater.world.export.features import GeoFeature
from headwater.world.export.gltf import Gltf
from headwater.world.export.ground import texture
from headwater.world.export.navmesh import navmesh_of
from headwater.world.export.output import File
from headwater.world.export.scene import ExportScene
from headwater.world.export.scene_graph import MATERIALS, InstanceSet, NamedMesh, Node, Primitive
from headwater.world.terrain.paint.palette import srgb_of

_MAX_COVER = 150_000
_NOT_IN_NAMES = re.compile(r'[.:@/"%\\\x00-\x1f]')
_GROUPS = {
    "river": "rivers",
    "road": "roads",
    "site": "sites",
    "settlement": "settlements",
    "place": "places",
}
# Levels of detail and compression would each move a chunk's border away from its neighbour's.
_IMPORT = """[remap]

importer="scene"
importer_version=1
type="PackedScene"

[params]

meshes/generate_lods=false
meshes/force_disable_compression=true
"""


def godot_files(
    scene: ExportScene, features: list[GeoFeature], about: dict[str, Any], props: bool, grass: bool
) -> Iterator[File]:
    land, text = scene.land(), _SceneText()
    metadata = {f"metadata/{key}": _literal(about[key]) for key in ("recipe", "seed", "origin")}
    text.node("World", None, 'type="Node3D"', **metadata)
    text.node("land", ".", f"instance={text.external('PackedScene', 'land.glb')}")
    for group in land:
        for index, node in enumerate(group.children):
            node.name = _NOT_IN_NAMES.sub("_", node.name)
            surfaces = enumerate(node.form.primitives if node.form else ())
            materials = {f"surface_material_override/{n}": text.material(p.material) for n, p in surfaces}
            text.node(node.name, f"land/{group.name}", f'index="{index}"', **materials)
            node.name += "" if group.name in ("water", "models") else "-col"
    if not scene.lod and len((navmesh := navmesh_of(scene.terrain, scene.region, scene.origin)).triangles):
        land.append(Node("navigation-navmesh", form=NamedMesh("navigation", [navmesh])))
    yield "land.glb", Gltf("land", land, about, instancing=False).binary()
    yield "land.glb.import", _IMPORT.encode()
    yield from _add_props(text, scene.props(props, _MAX_COVER * grass))
    _add_features(text, features, scene.origin)
    yield from text.textures.items()
    yield "world.tscn", text.encode()


def _add_props(text: "_SceneText", rules: list[Node]) -> Iterator[File]:
    text.node("props", ".", 'type="Node3D"')
    sets = ((child.name, child.copies) for rule in rules for child in rule.children if child.copies)
    parts = ((name, copies, part) for name, copies in sets for part in copies.form.primitives)
    for number, (name, copies, part) in enumerate(parts):
        path = f"meshes/{number}_{re.sub(r'[^a-z0-9]+', '_', name.lower()).strip('_')[:60]}.obj"
        yield path, _wavefront(part)
        multimesh = {
            "transform_format": "1",
            "use_colors": "false",
            "instance_count": str(len(copies.positions)),
            "mesh": text.external("ArrayMesh", path),
            "buffer": f"PackedFloat32Array({_numbers(_matrices(copies))})",
        }
        settings = {"material_override": text.material(part.material)}
        settings["multimesh"] = text.resource("MultiMesh", **multimesh)
        text.node(name, "props", 'type="MultiMeshInstance3D"', **settings)


def _add_features(text: "_SceneText", features: list[GeoFeature], origin: Float64Array) -> None:
    for kind, group in _GROUPS.items():
        text.node(group, ".", 'type="Node3D"')
        for number, feature in enumerate((each for each in features if each.kind == kind), 1):
            points, name = feature.points() - origin, f"{feature.properties.get('name') or kind} ({number})"
            metadata = {
                f"metadata/{key}": _literal(value)
                for key, value in feature.properties.items()
                if key.isascii() and key.isidentifier()
            }
            if len(points) == 1:
                transform = f"Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, {_numbers(points)})"
                text.node(name, group, 'type="Marker3D"', transform=transform, **metadata)
                continue
            handles, tilts = _numbers(np.pad(points, ((0, 0), (6, 0)))), _numbers(np.zeros(len(points)))
            data = f'{{\n"points": PackedVector3Array({handles}),\n"tilts": PackedFloat32Array({tilts})\n}}'
            curve = text.resource("Curve3D", _data=data, point_count=str(len(points)))
            text.node(name, group, 'type="Path3D"', curve=curve, **metadata)


class _SceneText:
    """A builder of the text of a .tscn file."""

    def __init__(self) -> None:
        self._external, self._resources, self._nodes = list[str](), list[str](), list[str]()
        self._materials, self._names, self.textures = (
            dict[object, str](),
            set[tuple[Any, str]](),
            dict[str, bytes](),
        )

    def external(self, kind: str, path: str) -> str:
        number = len(self._external) + 1
        self._external.append(f'[ext_resource type="{kind}" path="{path}" id="{number}"]\n')
        return f'ExtResource("{number}")'

    def resource(self, kind: str, /, **settings: str) -> str:
        name = f"{kind}_{len(self._resources) + 1}"
        self._resources.append(_section(f'sub_resource type="{kind}" id="{name}"', settings))
        return f'SubResource("{name}")'

    def node(self, name: str, parent: str | None, kind: str, /, **settings: str) -> None:
        name = _NOT_IN_NAMES.sub("_", name)
        while (parent, name) in self._names:
            name += "+"
        self._names.add((parent, name))
        place = "" if parent is None else f" parent={_literal(parent)}"
        heading = f"{kind}{place}" if kind.startswith("type") else f"{place.strip()} {kind}"
        self._nodes.append(_section(f"node name={_literal(name)} {heading}", settings))

    def material(self, material: str | ModelMaterial) -> str:
        if material not in self._materials:
            settings = (
                self._own_material(material) if isinstance(material, str) else self._model_material(material)
            )
            self._materials[material] = self.resource("StandardMaterial3D", **settings)
        return self._materials[material]

    def _own_material(self, name: str) -> dict[str, str]:
        material = MATERIALS[name]
        settings = {"resource_name": _literal(name), "vertex_color_use_as_albedo": "true"}
        settings |= {"transparency": "1"} if material.clear else {}
        settings |= {"cull_mode": "2"} if material.two_sided else {}
        if material.texture:
            settings["albedo_texture"] = self._texture(f"{material.texture}.png", texture(material.texture))
        return settings | {"roughness": str(material.roughness)}

    def _model_material(self, material: ModelMaterial) -> dict[str, str]:
        settings = self._own_material("prop") | {"resource_name": _literal(material.name or "model")}
        settings["cull_mode"], settings["shading_mode"] = str(2 * material.two_sided), str(1 - material.unlit)
        settings["transparency"] = {"OPAQUE": "0", "MASK": "2", "BLEND": "4"}[material.alpha_mode]
        settings |= {"alpha_scissor_threshold": str(material.cutoff)} if material.alpha_mode == "MASK" else {}
        for key, given in (("albedo_texture", material.base), ("emission_texture", material.glow)):
            if given:
                settings[key] = self._texture(f"textures/{zlib.crc32(given.png):08x}.png", given.png)
        if any(material.emission):
            color = _numbers(srgb_of(np.divide(material.emission, strength := max(*material.emission, 1))))
            settings |= {"emission_enabled": "true", "emission": f"Color({color}, 1)"}
            settings |= {
                "emission_energy_multiplier": str(strength),
                "emission_operator": str(int(bool(material.glow))),
            }
        return settings

    def _texture(self, path: str, png: bytes) -> str:
        self.textures[path] = png
        return self.external("Texture2D", path)

    def encode(self) -> bytes:
        heading = f"[gd_scene load_steps={len(self._external) + len(self._resources) + 1} format=3]\n"
        parts = heading, "".join(self._external), *self._resources, *self._nodes, '[editable path="land"]\n'
        return "\n".join(parts).encode("utf-8", "replace")


def _section(heading: str, settings: dict[str, str]) -> str:
    return f"[{heading}]\n" + "".join(f"{key} = {value}\n" for key, value in settings.items())


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"Vector3({', '.join(map(repr, value))})"
    if isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 2**63):
        return repr(value).lower()
    text = str(value).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(r"[\x00-\x1f]", lambda found: f"\\u{ord(found[0]) or 0xFFFD:04x}", text) + '"'


def _numbers(values: Float64Array) -> str:
    return ", ".join(map("{:.9g}".format, (np.round(values, 4) + 0.0).ravel().tolist()))


def _matrices(copies: InstanceSet) -> Float64Array:
    """Return each instance's 3 × 4 transform, row by row."""
    x, y, z, w = copies.rotations.T
    rotations = np.array(
        [
            [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
        ]
    )
    bases = 2 * rotations.transpose(2, 0, 1) * copies.scales[:, None]
    return np.concatenate([bases, copies.positions[..., None]], axis=2)


def _wavefront(part: Primitive) -> bytes:
    """Return an OBJ file, which Godot imports as the mesh that a MultiMesh needs. A GLB would be a scene."""
    normals, colors = np.asarray(part.normals), np.asarray(part.colors)[:, :3]
    vertices = np.hstack([part.positions, colors]).tolist()
    lines = ["v {:.4f} {:.4f} {:.4f} {:.4f} {:.4f} {:.4f}".format(*row) for row in vertices]
    lines += ["vn {:.3f} {:.3f} {:.3f}".format(*row) for row in normals.tolist()]
    lines += [] if part.uvs is None else [f"vt {u:.5f} {1 - v:.5f}" for u, v in part.uvs.tolist()]
    corner = "{0}//{0}" if part.uvs is None else "{0}/{0}/{0}"
    lines += ["f " + " ".join(map(corner.format, face)) for face in (part.triangles + 1).tolist()]
    return "\n".join([*lines, ""]).encode()
