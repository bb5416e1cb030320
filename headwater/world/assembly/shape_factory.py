"""Make a recipe's shapes, from its tables and its files."""

import dataclasses
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from headwater.arrays import Region
from headwater.errors import HeadwaterError, HeadwaterWarning, unknown, whole_number
from headwater.world.assembly.model_files import ModelFiles
from headwater.world.assembly.registry import Registry
from headwater.world.importers.drawings import ShapeFile, read_drawings
from headwater.world.importers.features import Drawing, snake_case
from headwater.world.importers.raster import Placement
from headwater.world.importers.shape_tables import ShapeTables
from headwater.world.recipes.dataclass_tables import from_table
from headwater.world.recipes.paths import anchored_shape, names_file
from headwater.world.recipes.settings import Settings, validating
from headwater.world.runtime import suffixes
from headwater.world.runtime.confinement import is_within
from headwater.world.runtime.input_files import error_context
from headwater.world.terrain.grid import ENDLESS
from headwater.world.terrain.scatter.catalogue import Catalogue, refuse_other_models
from headwater.world.terrain.shapes.footprints import default_outline
from headwater.world.terrain.shapes.kinds import Landmark, Shape

KIT = "kit."
"""The prefix of the names of the kit's meshes. A landmark may leave it out."""
_MAX_LISTED = 8  # skipped features that a warning names for one reason


def _warn_of_strays(shapes: list[Any], bounds: Region) -> None:
    def is_outside(shape: Shape) -> bool:
        points = shape.plan()
        return bool((points.max(axis=0) < bounds[:2]).any() or (points.min(axis=0) > bounds[2:]).any())

    if strays := [shape for shape in shapes if isinstance(shape, Shape) and is_outside(shape)]:
        others = f", and so do {len(strays) - 1} more shapes" * (len(strays) > 1)
        message = f"{strays[0].error_name} lies outside the world's bounds {bounds}{others}"
        warnings.warn(message, HeadwaterWarning, stacklevel=2)


class ShapeFactory:
    """Makes and checks shapes. Meshes that landmarks name by file go into `files` and the catalogue."""

    def __init__(self, registry: Registry, catalogue: Catalogue, files: ModelFiles) -> None:
        self._classes = {kind: saved.cls for kind, saved in registry.shapes.items()}
        self._catalogue, self._files = catalogue, files
        self._footprints: dict[tuple[str, int], Any] = {}

    def shapes(
        self, settings: Settings, bounds: Region, placement: Placement | None, folders: Sequence[Path]
    ) -> tuple[Any, ...]:
        """Return a recipe's shapes. `placement` is its heightmap's, and `folders` hold its files."""
        files = {}
        for index, entry in enumerate(settings.shapes):
            if self._is_drawing(entry):
                with validating(ShapeFile, f"shapes[{index}]"):
                    files[index] = ShapeFile.model_validate(entry)
        drawings, shapes = read_drawings(files, None if bounds == ENDLESS else bounds, placement), list[Any]()
        for index, entry in enumerate(settings.shapes):
            if index in files:
                with error_context(files[index].file):
                    shapes.extend(self._from_drawing(files[index], drawings[index], folders))
            else:
                shapes.append(self.shape(entry, f"shapes[{index}]"))
        _warn_of_strays(shapes, bounds)
        return tuple(shapes)

    def _is_drawing(self, entry: Any) -> bool:
        """Return whether an entry names a drawing, and is not a plugin's shape with its own `file`."""
        if not isinstance(entry, Mapping) or "file" not in entry:
            return False
        return "file" not in getattr(self._classes.get(str(entry.get("kind"))), "__dataclass_fields__", ())

    def _from_drawing(self, source: ShapeFile, drawing: Drawing, folders: Sequence[Path]) -> Iterator[Any]:
        folder = Path(source.file).parent
        # The recipe's own paths are anchored first, so that any that are still text are the drawing's.
        trusted = anchored_shape({**(source.model_extra or {}), "layers": source.layers}, folder)
        tables = ShapeTables(source.model_copy(update=trusted), self._classes)
        for where, table in tables.of(drawing):
            anchored = anchored_shape(table, folder)
            for key, name in table.items():
                if names_file(key, name) and not is_within(anchored[key], [folder, *folders]):
                    raise HeadwaterError(
                        f"{where}: it names {name!r:.80}, which is not in or under the drawing's folder or "
                        f"the recipe's: move the file there, or give {key} in the recipe"
                    )
            yield self.shape(anchored, where)
        unused = sorted(tables.unused)
        drawing.skipped.extend(("of the recipe's layers, which it does not have", n) for n in unused)
        reasons: dict[str, list[str]] = {}
        for reason, where in drawing.skipped:
            reasons.setdefault(reason, []).append(where)
        lines = [
            f"\n  {len(places)} {reason}: {', '.join(places[:_MAX_LISTED])}"
            + " and more" * (len(places) > _MAX_LISTED)
            for reason, places in reasons.items()
        ]
        if "with no kind" in reasons:
            lines.append(f"\nA layer's name, a label or the recipe gives a kind: {', '.join(self._classes)}.")
        if lines:
            warnings.warn(f"{source.file}: skipped{''.join(lines)}", HeadwaterWarning, stacklevel=2)

    def shape(self, shape: Any, where: str) -> Any:
        """Return a checked shape from a table or a dataclass. `where` names it in errors."""
        if isinstance(shape, Mapping) and isinstance(kind := shape.get("kind"), str):
            cls = self._classes.get(kind) or self._classes.get(snake_case(kind))
            if cls is None:
                raise HeadwaterError(f"{where}: {unknown('kind of shape', kind, self._classes)}")
            shape = from_table(cls, {key: value for key, value in shape.items() if key != "kind"}, where)
        elif isinstance(shape, type) or not dataclasses.is_dataclass(shape):
            raise HeadwaterError(f"{where} must be a shape, or a table with a kind, not {shape!r:.80}")
        elif type(shape) not in self._classes.values():
            raise HeadwaterError(f"{where}: no plugin has called add_shape({type(shape).__name__})")
        with error_context(where):
            return self._with_mesh(shape) if isinstance(shape, Landmark) else shape

    def _with_mesh(self, landmark: Landmark) -> Landmark:
        """Resolve a landmark's mesh and footprint, so that a later change of mesh moves no saved ground."""
        name, footprint = self._resolve_mesh(landmark.mesh), landmark.footprint
        variant = whole_number("variant", landmark.variant, 0, self._catalogue.makers[name].variants - 1)
        if footprint is None:
            if (name, variant) not in self._footprints:
                self._footprints[name, variant] = default_outline(self._catalogue.meshes(name)[variant])
            footprint = self._footprints[name, variant]
        elif name == landmark.mesh:
            return landmark
        return dataclasses.replace(landmark, mesh=name, footprint=footprint)

    def _resolve_mesh(self, name: str) -> str:
        makers = self._catalogue.makers
        if suffixes.is_model(str(Path(name))):
            return self._files.name_of(name, makers)
        for candidate in (name, KIT + snake_case(name)):
            if candidate in makers:
                return candidate
        refuse_other_models(name)
        raise HeadwaterError(
            f"{unknown('mesh', name, {each.removeprefix(KIT) for each in makers})} Or name a .glb file."
        )
