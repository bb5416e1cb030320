"""Rebuild a window's world when one of its files is saved, and its renderer when a shader is."""

import sys
import warnings
from collections.abc import Callable

import numpy as np

from headwater.components.daylight import TimeOfDay
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.render.player import player_of
from headwater.render.program import read_shaders, sources
from headwater.render.quality import Quality
from headwater.world.editing.editor import Editor
from headwater.world.watching import Watch
from headwater.world.world import World, take_over

_TRIAL = 0.6  # seconds


class Reloader:
    """`worlds` made the world that is showing. `fault` is what is wrong with the last save, if anything."""

    def __init__(self, worlds: Watch[World]) -> None:
        self._worlds, self._shaders = worlds, Watch(read_shaders)
        self._shaders()
        self._faults = {"world": "", "shaders": ""}

    @property
    def fault(self) -> str:
        return "\n".join(filter(None, self._faults.values()))

    def poll(self, world: World, player: int, quality: Quality, redraw: Callable[[], None]) -> bool:
        """`redraw` makes a new renderer. Returns whether anything was tried."""
        if self._worlds.is_stale():
            self._attempt("world", lambda: self._rebuild(world, player, quality))
        elif self._shaders.is_stale():
            self._attempt("shaders", lambda: self._recompile(redraw))
        else:
            return False
        return True

    def _attempt(self, what: str, work: Callable[[], None]) -> None:
        try:
            work()
            self._faults[what] = ""
            print(f"Rebuilt the {what}.", file=sys.stderr, flush=True)
        except HeadwaterError as error:
            self._faults[what] = str(error)
            print(f"headwater: {error}\nKeeping the last good {what}.", file=sys.stderr, flush=True)

    def _recompile(self, redraw: Callable[[], None]) -> None:
        before = dict(sources)
        try:
            sources.update(self._shaders())
            redraw()
        except HeadwaterError:
            sources.update(before)
            raise

    def _rebuild(self, world: World, player: int, quality: Quality) -> None:
        """The new world takes over only once it has built the ground round the player."""
        other = self._worlds()
        try:
            _edit_again(world, other)
            _carry_over(world, player, other, player_of(other, quality))
            other.settle(_TRIAL)
        except BaseException:
            other.close()
            raise
        take_over(world, other)


def _edit_again(world: World, other: World) -> None:
    """What was built is built on the new land, step by step."""
    for step in world.resource(Editor).done:
        with other.stroke():
            for edit in step:
                try:
                    other.edit(edit.thing)
                except HeadwaterError as error:
                    warnings.warn(f"an edit could not be made again: {error}", HeadwaterWarning, stacklevel=2)


def _carry_over(world: World, player: int, other: World, successor: int) -> None:
    """The place, the view and the hour. Whoever stood on the ground still does."""
    transform, walker = world.get(player, Transform), world.try_get(player, Walker)
    x, y, z = transform.position.tolist()
    ground = other.terrain.sample(x, z)
    other.resource(TimeOfDay).hour = world.resource(TimeOfDay).hour
    if np.isfinite(floor := float(ground.height + ground.water_depth)):
        position = x, floor if walker and not walker.fly else max(y, floor), z
        other.add(successor, Transform(position, transform.rotation), world.get(player, Camera))
        if walker and (new := other.try_get(successor, Walker)):
            new.fly = walker.fly
