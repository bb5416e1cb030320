"""The mouse's cursor, and the ray under it."""

import numpy as np

from headwater.arrays import Float64Array, vector
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.errors import HeadwaterError
from headwater.world.geometry.view import View


class Pointer:
    """Where the player points. While it is `free`, the window shows the cursor and never captures it."""

    def __init__(self) -> None:
        self.free = False
        self.position: tuple[float, float] | None = None  # pixels from the top left; None for the middle
        self.camera: tuple[Transform, Camera] | None = None  # the first, as of the last tick

    @property
    def origin(self) -> Float64Array:
        """Where the ray under the pointer starts, which is the eye."""
        return View.of(*self._seen_by()).eye

    @property
    def direction(self) -> Float64Array:
        """The unit vector along that ray."""
        view, size = View.of(*self._seen_by()), np.array(self._seen_by()[1].viewport)
        across, down = (
            (0, 0) if self.position is None else 2 * vector("position", self.position, 2) / size - 1
        )
        way = across * view.half_width * view.axes[0] - down * view.half_height * view.axes[1] - view.axes[2]
        return way / np.linalg.norm(way)  # type: ignore[no-any-return]

    def _seen_by(self) -> tuple[Transform, Camera]:
        if self.camera is None:
            raise HeadwaterError("the pointer has no ray until an entity has a Transform and a Camera")
        return self.camera
