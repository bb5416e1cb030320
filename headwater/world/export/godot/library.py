"""The files that an export's scenes share: scripts, shaders, materials, textures and meshes."""

import io
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from headwater.arrays import Float64Array
from headwater.components.asset import Asset, Material, Texture
from headwater.components.mesh import Mesh
from headwater.components.surface import LAYER_COLORS
from headwater.world.export.godot.binary_format import resource_file
from headwater.world.export.godot.meshes import MeshSurface, array_mesh, as_bytes, image_texture
from headwater.world.export.godot.resources import External, Resource, color, vector
from headwater.world.export.godot.text_format import resource_text
from headwater.world.export.scene_graph import NamedMesh
from headwater.world.geometry.simplification import simplified
from headwater.world.terrain.paint import textures
from headwater.world.terrain.paint.palette import linear_light, srgb_of

_SOURCES = Path(__file__).with_name("files")
_FOLDER = "headwater"
_PATTERNS: dict[str, Callable[[], Any]] = {
    "mottle": textures.mottle,
    "facets": textures.facets,
    "strata": textures.strata,
}
_WRAP = 4096.0  # metres, after which every pattern repeats
_ERROR = 0.7  # of a coarser form, as a share of the mesh's size over the root of its count of triangles
_FEWEST_TRIANGLES = 60


class Library:
    """Each file is made when it is first asked for. `origin` is the scene's, in the world."""

    def __init__(self, origin: Float64Array, sea_level: float) -> None:
        self._sea_level = float(sea_level)
        self.files, self._shift = dict[str, bytes](), origin * (1, 0, 1) % _WRAP

    def source(self, name: str) -> External:
        """Return one of the scripts or shaders, with whatever it includes."""
        text = (_SOURCES / name).read_text(encoding="utf-8")
        self.files[f"{_FOLDER}/{name}"] = text.encode()
        for included in re.findall(r'#include "(.+)"', text):
            self.source(included)
        return External("Script" if name.endswith(".gd") else "Shader", f"{_FOLDER}/{name}")

    def stored(self, kind: str, folder: str, name: str, make: Callable[[], Resource]) -> External:
        """Return a resource's own file. Names that differ only in case or punctuation get different ones."""
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[-40:]
        path = f"{_FOLDER}/{folder}/{stem}_{zlib.crc32(name.encode('utf-8', 'replace')):08x}.res"
        if path not in self.files:
            self.files[path] = resource_file(make(), path)
        return External(kind, path)

    def listed(self) -> dict[str, Any]:
        """Return a property that names what binary files use, so that a game's build finds it."""
        paths = sorted(path for path in self.files if path.endswith("res") and "/shapes/" not in path)
        return {"metadata/_uses": [External("Resource", path) for path in paths]}

    def pattern(self, name: str) -> External:
        return self.stored("Texture2D", "textures", name, lambda: image_texture(_PATTERNS[name]()))

    def material(self, name: str) -> External:
        """Return the material of the shader "ground", "water", "prop" or "grass"."""
        if (path := f"{_FOLDER}/{name}.tres") not in self.files:
            values: dict[str, Any] = {"shift": vector(self._shift), "mottle": self.pattern("mottle")}
            if name == "ground":
                values["sea_level"] = self._sea_level
                values |= {each: self.pattern(each) for each in ("facets", "strata")}
                layers = zip(
                    ("earth", "rock", "sand", "snow", "path"), linear_light(LAYER_COLORS)[1:], strict=True
                )
                values |= {f"{layer}_color": vector(each) for layer, each in layers}
            properties = {f"shader_parameter/{key}": value for key, value in values.items()}
            material = Resource("ShaderMaterial", {"shader": self.source(f"{name}.gdshader"), **properties})
            self.files[path] = resource_text(material, path)
        return External("Material", path)

    def mesh(self, name: str, variant: int, mesh: Mesh, tint: Any = (1.0, 1.0, 1.0)) -> External:
        def make() -> Resource:
            if isinstance(mesh, Asset):
                return array_mesh([self._of_file(part) for part in NamedMesh.of(name, mesh, tint).primitives])
            return array_mesh([surface_of(forms_of(mesh), self.material("prop"), tint)])

        return self.stored(
            "ArrayMesh", "meshes", f"{name} {variant}" + f" {tint}" * (tint != (1, 1, 1)), make
        )

    def _of_file(self, part: Any) -> MeshSurface:
        shades = as_bytes(np.column_stack([srgb_of(part.colors[:, :3]), part.colors[:, 3]]))
        given = {"colors": shades, "uv": part.uvs, "uv2": part.emissive_uvs}
        attributes = {key: each for key, each in given.items() if each is not None}
        return MeshSurface(
            self._standard(part.material), part.positions, part.normals, part.triangles, attributes
        )

    def _standard(self, material: Material) -> Resource:
        values: dict[str, Any] = {"resource_name": material.name or "model", "roughness": 0.85}
        values |= {"vertex_color_use_as_albedo": True, "vertex_color_is_srgb": True}
        values |= {"cull_mode": 2 * material.two_sided, "shading_mode": 1 - material.unlit}
        values["transparency"] = {"OPAQUE": 0, "MASK": 2, "BLEND": 4}[material.alpha_mode]
        values |= {"alpha_scissor_threshold": float(material.cutoff)} if material.alpha_mode == "MASK" else {}
        values |= {"albedo_texture": self._texture(material.base)} if material.base else {}
        if any(material.emission):
            strength = float(max(*material.emission, 1))
            values |= {
                "emission_enabled": True,
                "emission": color(srgb_of(np.divide(material.emission, strength))),
            }
            values["emission_energy_multiplier"] = strength
            if material.glow:
                values |= {"emission_texture": self._texture(material.glow), "emission_operator": 1}
                values["emission_on_uv2"] = True
        return Resource("StandardMaterial3D", values)

    def _texture(self, given: Texture) -> External:
        def make() -> Resource:
            return image_texture(np.asarray(Image.open(io.BytesIO(given.png)).convert("RGBA")))

        return self.stored("Texture2D", "textures", f"{zlib.crc32(given.png):08x}", make)


def forms_of(mesh: Mesh) -> list[Mesh]:
    """Return a mesh, its far forms, and one or two more that are made by clustering."""
    forms, size = [mesh], float(np.ptp(mesh.positions, axis=0).max())
    while far := forms[-1].far:
        forms.append(far)
    for cubes in (9, 4):
        coarser = len(forms[-1].triangles) > _FEWEST_TRIANGLES and simplified(forms[-1], size / cubes)
        forms += [coarser] if coarser and len(coarser.triangles) < 0.6 * len(forms[-1].triangles) else []
    return forms


def surface_of(forms: list[Mesh], material: Any, tint: Any = 1.0, errors: Any = None) -> MeshSurface:
    """Return one surface whose levels of detail are the forms, with what `prop.gdshader` reads."""

    def joined(name: str) -> Any:
        return np.concatenate([getattr(form, name) for form in forms])

    firsts, size = (
        np.cumsum([0, *(len(form.positions) for form in forms)]),
        np.ptp(forms[0].positions, axis=0).max(),
    )
    first, *others = (form.triangles + start for form, start in zip(forms, firsts, strict=False))
    share = _ERROR * (1.5 if forms[0].glow.any() else 1)  # a house keeps its windows
    errors = errors or [share * size / np.sqrt(len(form.triangles)) for form in forms[1:]]
    tinted = joined("tinted")[:, None]
    attributes = {
        "colors": as_bytes(
            np.hstack([joined("colors") * (1 + (np.array(tint) - 1) * tinted), np.ones_like(tinted)])
        ),
        "uv": np.column_stack([joined("sway"), tinted]),
        "custom0": np.column_stack([joined(name) for name in ("leafy", "bark", "stone", "glow")]),
    }
    lods = list(zip(np.maximum.accumulate(errors).tolist(), others, strict=True))
    return MeshSurface(material, joined("positions"), joined("normals"), first, attributes, lods)
