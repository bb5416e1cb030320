"""Write Godot's .tscn and .tres files, for what an artist may want to read or to compare."""

import posixpath
import re
from typing import Any

import numpy as np

from headwater.world.export.godot.resources import External, Resource, SceneNode, Struct

_PACKED = {"i4": "PackedInt32Array", "i8": "PackedInt64Array", "f4": "PackedFloat32Array"}


def scene_text(root: SceneNode) -> bytes:
    writer, sections = _Writer(""), []
    for _, parent, node in root.walk():
        place = "" if parent is None else f" parent={writer.literal(parent)}"
        kind = f' type="{node.type}"{place}' if isinstance(node.type, str) else place
        instance = "" if isinstance(node.type, str) else f" instance={writer.literal(node.type)}"
        sections.append(
            writer.section(f"node name={writer.literal(node.name)}{kind}{instance}", node.properties)
        )
    return writer.file("gd_scene", sections)


def resource_text(resource: Resource, path: str) -> bytes:
    writer = _Writer(posixpath.dirname(path))
    return writer.file(
        f'gd_resource type="{resource.type}"', [writer.section("resource", resource.properties)]
    )


class _Writer:
    def __init__(self, folder: str) -> None:
        self._folder, self._externals = folder, dict[External, int]()
        self._numbers, self._resources = dict[Resource, int](), list[str]()

    def section(self, heading: str, properties: dict[str, Any]) -> str:
        return f"[{heading}]\n" + "".join(
            f"{key} = {self.literal(each)}\n" for key, each in properties.items()
        )

    def file(self, kind: str, sections: list[str]) -> bytes:
        externals = "".join(
            f'[ext_resource type="{each}" path="{self._relative(path)}" id="{n}"]\n'
            for (each, path), n in self._externals.items()
        )
        return "\n".join([f"[{kind} format=3]\n", externals, *self._resources, *sections]).encode(
            "utf-8", "replace"
        )

    def _relative(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self._folder}")

    def literal(self, value: Any) -> str:
        match value:
            case Struct():
                return f"{value.type}({_numbers(np.array(value.numbers))})"
            case External():
                return f'ExtResource("{self._externals.setdefault(value, len(self._externals) + 1)}")'
            case Resource():
                if value not in self._numbers:
                    body = self.section("", value.properties).partition("\n")[2]  # after those that it holds
                    self._numbers[value] = number = len(self._resources) + 1
                    self._resources.append(f'[sub_resource type="{value.type}" id="r{number}"]\n{body}')
                return f'SubResource("r{self._numbers[value]}")'
            case dict():
                return (
                    "{\n"
                    + ",\n".join(f'"{key}": {self.literal(each)}' for key, each in value.items())
                    + "\n}"
                )
            case list():
                return f"[{', '.join(map(self.literal, value))}]"
            case np.ndarray():
                kind = "PackedVector3Array" if value.ndim == 2 else _PACKED[value.dtype.str[1:]]
                return f"{kind}({_numbers(value)})"
            case bool() | float():
                return str(value).lower()
            case int() if abs(value) < 2**63:
                return str(value)
        text = str(value).replace("\\", "\\\\").replace('"', '\\"')
        return '"' + re.sub(r"[\x00-\x1f]", lambda found: f"\\u{ord(found[0]) or 0xFFFD:04x}", text) + '"'


def _numbers(values: Any) -> str:
    return ", ".join(map("{:.9g}".format, (np.round(values.astype(float), 6) + 0.0).ravel().tolist()))
