"""Shader programs, from the files in `shaders/`."""

import re
from pathlib import Path
from typing import Any

from pyglet.graphics.shader import Shader, ShaderException, ShaderProgram

from headwater.errors import HeadwaterError
from headwater.render.context import gl

_FOLDER = Path(__file__).parent / "shaders"
FRAME_BINDING = 7
"""Where the `Frame` block is bound. pyglet keeps its own block, which all of its text needs, at 0."""
SAMPLERS = ("mottle", "facets")
"""The textures that every program may read, by texture unit."""


class Program:
    """`NAME.glsl` holds both stages, under `#ifdef VERTEX` and `#ifdef FRAGMENT`. It may `#include`."""

    def __init__(self, name: str, **defines: int) -> None:
        header = "#version 330 core\n" + "".join(
            f"#define {key} {value:d}\n" for key, value in defines.items()
        )
        try:
            stages = [
                Shader(f"{header}#define {s.upper()}\n{_source(name)}", s) for s in ("vertex", "fragment")
            ]
            self._program = ShaderProgram(*stages)
        except ShaderException as error:
            raise HeadwaterError(f"the shader {name}.glsl does not compile on this driver: {error}") from None
        self.use()
        gl.glUniformBlockBinding(
            self._program.id, gl.glGetUniformBlockIndex(self._program.id, b"Frame"), FRAME_BINDING
        )
        for unit, sampler in enumerate(SAMPLERS):
            gl.glUniform1i(self.location(sampler), unit)

    def use(self) -> None:
        gl.glUseProgram(self._program.id)

    def location(self, uniform: str) -> Any:
        return gl.glGetUniformLocation(self._program.id, uniform.encode())

    def close(self) -> None:
        self._program.delete()


def _source(name: str) -> str:
    text = (_FOLDER / f"{name}.glsl").read_text(encoding="utf-8")
    return re.sub(r'^#include "(\w+)\.glsl"', lambda found: _source(found[1]), text, flags=re.MULTILINE)
