"""Make a recipe's shapes, from its tables and its files."""

import contextlib
import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from headwater.arrays import Region
from headwater.errors import HeadwaterError, HeadwaterWarning, unknown, whole_number
from headwater.world.assembly.drawing_shapes import DrawingShapes
from headwater.world.assembly.imports import joined_credits
from headwater.world.assembly.model_files import ModelFiles
from headwater.world.assembly.registry import Registry
from headwater.world.importers.drawings import read_drawings
from headwater.world.importers.features import ShapeFile, snake_case
from headwater.world.importers.osm import MapContext
from headwater.world.recipes.dataclass_tables import from_table
from headwater.world.recipes.settings import validating
from headwater.world.runtime import suffixes
from headwater.world.runtime.input_files import error_context
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.terrain.grid import ENDLESS
from headwater.world.terrain.scatter.catalogue import TOWN, Catalogue, refuse_other_models
from headwater.world.terrain.shapes.footprints import default_outline
from headwater.world.terrain.shapes.kinds import HeightPoints, Landmark, Shape

KIT = "kit."
"""The prefix of the names of the kit's meshes. A landmark may leave it out."""


def _warn_of_strays(shapes: list[Any], bounds: Region) -> None:
    def is_outside(shape: Shape) -> bool:
        points = shape.plan()
        return bool((points.max(axis=0) < bounds[:2]).any() or (points.min(axis=0) > bounds[2:]).any())

    if strays := [shape for shape in shapes if isinstance(shape, Shape) and is_outside(shape)]:
        others = f", and so do {len(strays) - 1} more shapes" * (len(strays) > 1)
        message = f"{strays[0].error_name} lies outside the world's bounds {bounds}{others}"
        warnings.warn(message, HeadwaterWarning, stacklevel=2)


def _built_in(cls: type, table: dict[str, Any]) -> Shape | None:
    """Return a built-in shape, which checks itself. None leaves any fault for `from_table` to report."""
    with contextlib.suppress(TypeError, HeadwaterError):
        return cls(**table) if issubclass(cls, Shape) else None
    return None


class ShapeFactory:
    """Makes and checks shapes. Meshes that landmarks name by file go into `files` and the catalogue."""

    def __init__(self, registry: Registry, catalogue: Catalogue, files: ModelFiles) -> None:
        self._classes = {kind: saved.cls for kind, saved in registry.shapes.items()}
        self._catalogue, self._files = catalogue, files
        self._footprints: dict[tuple[str, int], Any] = {}

    def completed(
        self, blueprint: Blueprint, bounds: Region, placement: Any, folders: Sequence[Path]
    ) -> Blueprint:
        """Return a blueprint with its shapes. `placement` is its heightmap's; `folders` hold its files."""
        files, settings = {}, blueprint.settings
        for index, entry in enumerate(settings.shapes):
            if self._is_drawing(entry):
                with validating(ShapeFile, f"shapes[{index}]"):
                    files[index] = ShapeFile.model_validate(entry)
        drawings, placement = read_drawings(files, None if bounds == ENDLESS else bounds, placement)
        shapes, loose, biomes = list[Any](), list[Any](), [biome.name for biome in blueprint.biomes]
        for index, entry in enumerate(settings.shapes):
            if index not in files:
                loose.append(self.shape(entry, f"shapes[{index}]"))
                shapes.append(loose[-1])
                continue
            with error_context(files[index].file):
                read = DrawingShapes(
                    files[index],
                    drawings[index],
                    self._classes,
                    MapContext(bounds, biomes, self._catalogue.makers),
                )
                shapes += [
                    self.shape(table, where) if isinstance(table, dict) else table
                    for where, table in read.mapped()
                ]
                loose += (drawn := [self.shape(table, where) for where, table in read.drawn(folders)])
                shapes += drawn
                read.report()
            settings = read.applied_to(settings)
        _warn_of_strays(loose, bounds)
        credit = joined_credits(settings.credit, *(each.credit for each in drawings.values()))
        is_placed = placement and placement.projection.crs
        return blueprint._replace(
            settings=settings.model_copy(update={"credit": credit}),
            shapes=tuple(shapes),
            projection=placement.projection if is_placed else None,
        )

    def _is_drawing(self, entry: Any) -> bool:
        """Return whether an entry names a drawing, and is not a plugin's shape with its own `file`."""
        if not isinstance(entry, Mapping) or "file" not in entry:
            return False
        return "file" not in getattr(self._classes.get(str(entry.get("kind"))), "__dataclass_fields__", ())

    def shape(self, shape: Any, where: str) -> Any:
        """Return a checked shape from a table or a dataclass. `where` names it in errors."""
        if isinstance(shape, Mapping) and isinstance(kind := shape.get("kind"), str):
            cls = self._classes.get(kind) or self._classes.get(snake_case(kind))
            if cls is None:
                raise HeadwaterError(f"{where}: {unknown('kind of shape', kind, self._classes)}")
            table = {key: value for key, value in shape.items() if key != "kind"}
            shape = _built_in(cls, table) or from_table(cls, table, where)
        elif isinstance(shape, type) or not dataclasses.is_dataclass(shape):
            raise HeadwaterError(f"{where} must be a shape, or a table with a kind, not {shape!r:.80}")
        elif type(shape) not in self._classes.values():
            raise HeadwaterError(f"{where}: no plugin has called add_shape({type(shape).__name__})")
        if isinstance(shape, HeightPoints) and not shape.gaps:  # saved, since they differ by GEOS's version
            return dataclasses.replace(shape, gaps=shape.measured_gaps())
        with error_context(where):
            return self._with_mesh(shape) if isinstance(shape, Landmark) else shape

    def _with_mesh(self, landmark: Landmark) -> Landmark:
        """Resolve a landmark's mesh and footprint, so that a later change of mesh moves no saved ground."""
        name, footprint = self._resolve_mesh(landmark.mesh), landmark.footprint
        variant = whole_number("variant", landmark.variant, 0, self._catalogue.makers[name].variants - 1)
        if footprint is None:
            if (name, variant) not in self._footprints:
                self._footprints[name, variant] = default_outline(self._catalogue.variant_of(name, variant))
            footprint = self._footprints[name, variant]
        elif name == landmark.mesh:
            return landmark
        return dataclasses.replace(landmark, mesh=name, footprint=footprint)

    def _resolve_mesh(self, name: str) -> str:
        makers = self._catalogue.makers
        if suffixes.is_model(name):
            return self._files.name_of(name, makers)
        for candidate in (name, KIT + snake_case(name)):
            if candidate in makers:
                return candidate
        refuse_other_models(name)
        known = {each.removeprefix(KIT) for each in makers if not each.startswith(TOWN)}
        raise HeadwaterError(f"{unknown('mesh', name, known)} Or name a .glb file.")
