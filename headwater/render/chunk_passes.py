"""The passes that draw chunks' ground and fresh water."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from headwater.components.surface import LAYER_COLORS
from headwater.render.context import gl
from headwater.render.program import Program
from headwater.render.quality import Quality
from headwater.render.scene import Scene
from headwater.world.terrain.paint.palette import linear_light

_DISTANT = 45.0  # metres; at `low`, chunks further off are shaded at their vertices


class ChunkPasses:
    """The programs that draw chunks, each given a selection of the scene's slots.

    At `low`, rock has a pass of its own, since a software renderer runs both sides of every branch.
    """

    def __init__(self, scene: Scene, quality: Quality) -> None:
        self._scene, self._fine = scene, quality.fine
        self._programs: dict[tuple[str, bool, bool], Program] = {}
        for name in ("ground",) if quality.fine else ("ground", "distant"):
            for rock, dissolving in ((False, False), (True, False), (True, True))[quality.fine :]:
                program = Program(name, ROCK=rock, DISSOLVING=dissolving, **quality.defines)
                program.set_vectors("layer_colors", linear_light(LAYER_COLORS))
                self._programs[name, rock, dissolving] = program
        self._water = Program("water", **quality.defines)
        self._wireframe, self._shadow_caster = Program("outline", WIRES=1), Program("outline", WIRES=0)

    def draw_ground(self, slots: NDArray[Any], wireframe: bool) -> None:
        first, soil_end, ground_end, skirt_end, base = slots["ground"].T
        end = np.where(slots["floor"] == np.inf, ground_end, skirt_end)
        whole = np.diff(slots["shows"])[:, 0] == 1
        distant = slots["distance"] > (np.inf if self._fine else _DISTANT)
        for (name, rock, dissolving), program in self._programs.items():
            chosen = (whole != dissolving) & (distant == (name == "distant"))
            start = soil_end if rock and not (self._fine or dissolving) else first
            self._draw(program, start, (end if rock else soil_end) * chosen, base)
            if not self._fine:
                gl.glFlush()
        if wireframe:
            gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_LINE)
            self._draw(self._wireframe, first, ground_end * (slots["row"] > 0), base)
            gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_FILL)

    def cast_shadows(self, slots: NDArray[Any]) -> None:
        first, _, ground_end, _, base = slots["ground"].T
        self._draw(self._shadow_caster, first, ground_end, base)

    def draw_water(self, slots: NDArray[Any]) -> None:
        self._water.use()
        self._scene.water.draw_many(*slots["water"].T)

    def close(self) -> None:
        for program in (*self._programs.values(), self._water, self._wireframe, self._shadow_caster):
            program.close()

    def _draw(self, program: Program, first: NDArray[Any], end: NDArray[Any], base: NDArray[Any]) -> None:
        program.use()
        self._scene.ground.draw_many(first, end, base)
