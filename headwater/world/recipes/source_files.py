"""The files that a world was made from, which no output may replace."""

import contextlib
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from headwater.errors import HeadwaterError
from headwater.world.recipes.recipe import Recipe
from headwater.world.runtime.input_files import on_reading


class SourceFiles:
    """The resource that lists a world's recipes, heightmaps, drawings, models, plugins and snapshot."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()
        self._snapshots: set[Path] = set()

    def add(self, path: Path, snapshot: bool = False) -> None:
        (self._snapshots if snapshot else self._paths).add(path.absolute())

    def add_recipe(self, recipe: object) -> None:
        """Add the files of a recipe and its bases that were read before the world was begun."""
        while isinstance(recipe, Recipe):
            if recipe.path:
                self.add(recipe.path)
            recipe = recipe.base

    def add_plugins(self, plugins: Iterable[Any]) -> None:
        for plugin in plugins:
            with contextlib.suppress(TypeError, OSError):  # it may have no file
                self.add(Path(inspect.getfile(plugin)))

    def update(self, other: "SourceFiles") -> None:
        self._paths |= other._paths
        self._snapshots |= other._snapshots

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """Add each file that is read in this block. Any earlier `on_reading` callback is still called."""
        previous = on_reading.get()

        def record(path: Path) -> None:
            self.add(path)
            if previous:
                previous(path)

        token = on_reading.set(record)
        try:
            yield
        finally:
            on_reading.reset(token)

    def holds(self, path: Path, snapshot: bool = False) -> bool:
        """Return whether a path is a source file, by any name. With `snapshot`, snapshots do not count."""
        for source in self._paths if snapshot else self._paths | self._snapshots:
            with contextlib.suppress(OSError, ValueError):
                if path.samefile(source):
                    return True
        return False

    def protect(self, path: Path, snapshot: bool = False) -> None:
        """Raise an error if writing to a path would replace a source file."""
        if self.holds(path, snapshot):
            raise HeadwaterError(f"{path} is a file that this world is made from: write to another name")
