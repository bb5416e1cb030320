"""Hot reloading: rebuild the world when one of its files is saved, and the renderer when a shader is."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headwater.components.daylight import TimeOfDay
from headwater.components.transform import Transform
from headwater.components.viewer import Camera
from headwater.components.walker import Walker
from headwater.errors import HeadwaterError
from headwater.render.console import print_error
from headwater.render.player import start_up
from headwater.render.program import read_shaders, sources
from headwater.render.quality import Quality
from headwater.render.replay import Replay
from headwater.render.rescue import save_rescued
from headwater.world.runtime.file_watcher import FileStamp, Watch, file_stamp
from headwater.world.world import World, replace_state

_TRIAL_SECONDS = 0.6  # for which a rebuilt world streams before it takes over


class _Backup(NamedTuple):
    """A snapshot of the last world that could hold some edits which the present one cannot."""

    path: Path
    stamp: FileStamp
    shapes: list[object]


class Reloader:
    """A watcher of the files of `world`, which `watch` made and which has started up. Close it after use."""

    def __init__(self, world: World, watch: Watch[World]) -> None:
        self._world, self._watch, self._shaders = world, watch, Watch(read_shaders)
        self._replay, self._backups = Replay(world), list[_Backup]()
        self._errors = {"world": "", "shaders": ""}
        self._shaders()

    @property
    def fault(self) -> str:
        """The errors from the last save of a file, or an empty string."""
        return "\n".join(filter(None, (*self._errors.values(), self.waiting)))

    @property
    def waiting(self) -> str:
        """A message about the edits that the recipe cannot hold, if there are any."""
        if not (waiting := self._replay.waiting):
            return ""
        count = "1 edit" if len(waiting) == 1 else f"{len(waiting)} edits"
        files = ", ".join(str(each.path) for each in self._backups)
        return f"This recipe cannot hold {count}, kept in {files} until it can: {waiting[0].fault}"

    def tick(self, dt: float, *, wait: bool = True) -> None:
        self._replay.tick(dt, wait=wait)

    def poll(self, player: int, quality: Quality, redraw: Callable[[], None]) -> bool:
        """Rebuild what has been saved, and return whether there was any. `redraw` makes a new renderer."""
        if self._watch.is_stale():
            self._attempt("world", lambda: self.rebuild(player, quality))
        elif self._shaders.is_stale():
            self._attempt("shaders", lambda: self._recompile(redraw))
        else:
            return False
        return True

    def rebuild(self, player: int, quality: Quality) -> None:
        """Make the world again. The new one takes over only once it has built the ground round the player."""
        world, other = self._world, self._watch()
        try:
            successor = start_up(other, quality)
            replay = self._replay.onto(other)
            _carry_over(world, player, other, successor)
            other.settle(_TRIAL_SECONDS)
            self._back_up(replay)
        except BaseException:
            other.close()
            raise
        replace_state(world, other.state)
        self._replay = replay
        self._drop_backups()

    def close(self) -> None:
        self._shaders.close()
        if self.waiting:
            print_error(self.waiting)

    def _back_up(self, replay: Replay) -> None:
        """Save the world if it is about to lose edits, since no snapshot of the next could hold them."""
        before = {id(entry.thing) for entry in self._replay.waiting}
        if shapes := [entry.thing for entry in replay.waiting if id(entry.thing) not in before]:
            path = save_rescued(self._world)
            self._backups.append(_Backup(path, file_stamp(path), shapes))

    def _drop_backups(self) -> None:
        """Delete each snapshot whose edits are all back, unless someone has written to it since."""
        waiting = {id(entry.thing) for entry in self._replay.waiting}
        needed = []
        for each in self._backups:
            if not waiting.isdisjoint(map(id, each.shapes)):
                needed.append(each)
            elif file_stamp(each.path) == each.stamp:
                with contextlib.suppress(OSError):
                    each.path.unlink()
        self._backups = needed

    def _attempt(self, what: str, work: Callable[[], None]) -> None:
        try:
            work()
            self._errors[what] = ""
            print_error(f"Rebuilt the {what}. {self.waiting}".rstrip())
        except HeadwaterError as error:
            self._errors[what] = str(error)
            print_error(f"headwater: {error}\nKeeping the last good {what}.")

    def _recompile(self, redraw: Callable[[], None]) -> None:
        before = dict(sources)
        try:
            sources.update(self._shaders())
            redraw()
        except HeadwaterError:
            sources.update(before)
            raise


def _carry_over(world: World, player: int, other: World, successor: int) -> None:
    """Copy the player's position and camera, and the hour. Whoever stood on the ground still does."""
    transform, walker = world.get(player, Transform), world.try_get(player, Walker)
    x, y, z = transform.position.tolist()
    ground = other.terrain.sample(x, z)
    other.resource(TimeOfDay).hour = world.resource(TimeOfDay).hour
    if np.isfinite(floor := float(ground.height + ground.water_depth)):
        position = x, floor if walker and not walker.fly else max(y, floor), z
        other.add(successor, Transform(position, transform.rotation), world.get(player, Camera))
        if walker and (new := other.try_get(successor, Walker)):
            new.fly = walker.fly
