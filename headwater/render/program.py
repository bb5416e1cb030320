"""Shader programs, from the files in `shaders/`."""

import ctypes
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headwater.errors import HeadwaterError
from headwater.render.context import gl
from headwater.world.runtime.input_files import read_text

_FOLDER = Path(__file__).parent / "shaders"
FRAME_BINDING = 7
"""The binding point of the `Frame` block. pyglet keeps its own block, which all of its text needs, at 0."""
_SAMPLERS = (
    "mottle",
    "facets",
    "strata",
    "mirror_colors",
    "mirror_depths",
    "shadow_maps",
    "land_light",
    "slots",
    "instances",
    "impostor_colors",
    "impostor_normals",
    "lamps",
    "poses",
    "bones",
    "base_texture",
    "emissive_texture",
)
_INCLUDE = re.compile(r'^#include "(\w+)\.glsl"', re.MULTILINE)


def read_shaders() -> dict[str, str]:
    return {path.stem: read_text(path, 2**20) for path in _FOLDER.glob("*.glsl")}


sources = read_shaders()


def bind_texture(sampler: str, kind: int, texture: int) -> None:
    """Bind a texture to a sampler's texture unit, which is the same in every program."""
    gl.glActiveTexture(gl.GL_TEXTURE0 + _SAMPLERS.index(sampler))
    gl.glBindTexture(kind, texture)


class Program:
    """A program made from `NAME.glsl`, which has `#ifdef VERTEX` and `#ifdef FRAGMENT` and may `#include`."""

    def __init__(self, name: str, **defines: int) -> None:
        self._name, self.id = name, gl.glCreateProgram()
        self._locations: dict[str, int] = {}
        self._defines, self._vectors = {"LAMPS": 0, "TEXTURED": 0} | defines, dict[str, Any]()
        self.link()

    def link(self, captured: Sequence[str] = ()) -> None:
        """Compile and link. `captured` names vertex outputs to read back through transform feedback."""
        shaders = [self._attached(stage) for stage in ("VERTEX", "FRAGMENT")]
        if captured:
            names = _c_strings(captured)
            gl.glTransformFeedbackVaryings(self.id, len(captured), names, gl.GL_INTERLEAVED_ATTRIBS)
        gl.glLinkProgram(self.id)
        for shader in shaders:
            gl.glDetachShader(self.id, shader)
        self._check(self.id, gl.glGetProgramiv, gl.GL_LINK_STATUS, gl.glGetProgramInfoLog)
        self._locations.clear()
        self.use()
        gl.glUniformBlockBinding(self.id, gl.glGetUniformBlockIndex(self.id, b"Frame"), FRAME_BINDING)
        for unit, sampler in enumerate(_SAMPLERS):
            gl.glUniform1i(self.location(sampler), unit)
        for uniform, rows in self._vectors.items():
            self.set_vectors(uniform, rows)

    def use(self) -> None:
        gl.glUseProgram(self.id)

    def location(self, uniform: str) -> int:
        if uniform not in self._locations:
            self._locations[uniform] = gl.glGetUniformLocation(self.id, uniform.encode())
        return self._locations[uniform]

    def set_vectors(self, uniform: str, rows: ArrayLike) -> None:
        """Set a uniform array of vec3 or vec4. It is set again if the program is relinked."""
        array = self._vectors[uniform] = np.array(rows, np.float32, order="C")
        self.use()
        setter = gl.glUniform3fv if array.shape[1] == 3 else gl.glUniform4fv
        setter(self.location(uniform), len(array), np.ctypeslib.as_ctypes(array.ravel()))

    def close(self) -> None:
        gl.glDeleteProgram(self.id)

    def _attached(self, stage: str) -> int:
        """Compile one stage, and attach it. The driver frees it once it is detached."""
        shader: int = gl.glCreateShader(getattr(gl, f"GL_{stage}_SHADER"))
        defines = "".join(f"#define {key} {n:d}\n" for key, n in self._defines.items())
        source = f"#version 330 core\n{defines}#define {stage}\n{_expand_includes(self._name)}"
        gl.glShaderSource(shader, 1, _c_strings([source]), None)
        gl.glCompileShader(shader)
        self._check(shader, gl.glGetShaderiv, gl.GL_COMPILE_STATUS, gl.glGetShaderInfoLog)
        gl.glAttachShader(self.id, shader)
        gl.glDeleteShader(shader)
        return shader

    def _check(self, handle: int, get_status: Any, status: int, read_log: Any) -> None:
        passed, log = gl.GLint(), ctypes.create_string_buffer(4096)
        get_status(handle, status, passed)
        if not passed.value:
            read_log(handle, len(log), None, log)
            text = log.value.decode(errors="replace")
            raise HeadwaterError(f"the shader {self._name}.glsl does not compile on this driver: {text}")


def _c_strings(texts: Sequence[str]) -> Any:
    array = (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))
    return ctypes.cast(array, ctypes.POINTER(ctypes.POINTER(ctypes.c_char)))


def _expand_includes(name: str, parents: tuple[str, ...] = ()) -> str:
    if name not in sources or name in parents:
        raise HeadwaterError(f"{parents[-1]}.glsl includes {name}.glsl, which is missing or includes it back")
    return _INCLUDE.sub(lambda found: _expand_includes(found[1], (*parents, name)), sources[name])
