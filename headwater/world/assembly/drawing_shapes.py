"""The tables of one drawing's shapes, and the report of what it skipped."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.importers import osm_tags
from headwater.world.importers.features import Drawing, Feature, ShapeFile, snake_case
from headwater.world.importers.layer_choice import LayerChoice
from headwater.world.importers.osm import MapContext, OsmShapes
from headwater.world.importers.shape_tables import ShapeTables
from headwater.world.recipes.paths import anchored_shape, names_file
from headwater.world.recipes.settings import Settings
from headwater.world.runtime.confinement import is_within
from headwater.world.terrain.shapes.kinds import Landmark

_MAX_LISTED = 8  # skipped features that a warning names for one reason
_MOST_STRETCH = 1000
_GUESSES = {"polygons": "coastline", "lines": "river"}

Tables = Iterator[tuple[str, dict[str, Any]]]
"""Each shape's place in its file, and its table."""


class DrawingShapes:
    def __init__(
        self, source: ShapeFile, drawing: Drawing, classes: Mapping[str, type], context: MapContext
    ) -> None:
        self._file, self._classes, self._folder = source.file, classes, Path(source.file).parent
        layers = (_GUESSES if source.guess and not drawing.is_osm else {}) | source.layers
        # The recipe's own paths are anchored first, so that any that are still text are the drawing's.
        trusted = anchored_shape({**(source.model_extra or {}), "layers": layers}, self._folder)
        self._tables = ShapeTables(source.model_copy(update=trusted), classes)
        with_kinds = {snake_case(n) for n, each in layers.items() if isinstance(each, str) or "kind" in each}

        def is_mapped(feature: Feature) -> bool:
            is_named = with_kinds and any(snake_case(label.title) in with_kinds for label in feature.labels)
            return drawing.is_osm and not is_named and "kind" not in feature.labels[-1].settings

        choice = LayerChoice(source.only, source.skip)
        mapped, others = list[Feature](), list[Feature]()
        for feature in drawing.features:
            (mapped if is_mapped(feature) else others).append(feature)
        self._map = OsmShapes(mapped, context, choice) if mapped else None
        drawn = [each for each in others if choice.takes(each)]
        hidden = [name for why, where in drawing.skipped if why == "hidden" for name in where.split(" / ")]
        choice.check([*hidden, *(osm_tags.LAYERS if mapped else ())])
        kept = [
            (why, where) for why, where in drawing.skipped if why != "hidden" or choice(*where.split(" / "))
        ]
        if self._map:
            self._map.skipped.update(why for why, _ in kept)
            kept = []
        self._drawing = drawing._replace(features=drawn, skipped=kept)

    def mapped(self) -> Iterator[tuple[str, Landmark | dict[str, Any]]]:
        """Yield OpenStreetMap's shapes. A house that the recipe leaves alone needs no check."""
        for item, table in self._map.tables() if self._map else ():
            adjusted = self._tables.adjusted(table, item.names)
            if adjusted is table and item.names[0] == "buildings" and max(table["stretch"]) < _MOST_STRETCH:
                yield item.where, Landmark.unchecked({key: table[key] for key in table if key != "kind"})
            else:
                yield item.where, adjusted

    def drawn(self, folders: Sequence[Path]) -> Tables:
        """Yield the other shapes. A file that one names must be in the drawing's folder or in `folders`."""
        for where, table in self._tables.of(self._drawing):
            anchored = anchored_shape(table, self._folder)
            for key, name in table.items():
                if names_file(key, name) and not is_within(anchored[key], [self._folder, *folders]):
                    raise HeadwaterError(
                        f"{where}: it names {name!r:.80}, which is not in or under the drawing's folder or "
                        f"the recipe's: move the file there, or give {key} in the recipe"
                    )
            yield where, anchored

    def applied_to(self, settings: Settings) -> Settings:
        """Return the settings as a map changes them: it has the rivers, and paved streets to start in."""
        if not self._map:
            return settings
        changes: dict[str, Any] = {}
        if settings.rivers.count == "all":
            changes["rivers"] = settings.rivers.model_copy(update={"count": 0})
        changes["ground"] = settings.ground.model_copy(update={"paving": "everywhere"})
        if settings.start is None and (start := self._map.start()):
            changes |= {
                "start": start[0],
                "start_yaw": start[1] if settings.start_yaw is None else settings.start_yaw,
            }
        return settings.model_copy(update=changes)

    def report(self) -> None:
        """Warn of what was skipped, once the shapes have been read."""
        if self._map and (counts := (+self._map.skipped).most_common()):
            listed = ", ".join(f"{count:,} {what}" for what, count in counts)
            total = sum(count for _, count in counts)
            features = "feature" + "s" * (total > 1)
            warnings.warn(
                f"{self._file}: skipped {total:,} {features}: {listed}.",
                HeadwaterWarning,
                stacklevel=2,
            )
        reasons: dict[str, list[str]] = {}
        unused = sorted(self._tables.unused - set(osm_tags.LAYERS if self._map else ()))
        for reason, where in (
            *self._drawing.skipped,
            *(("of the recipe's layers, which it does not have", n) for n in unused),
        ):
            reasons.setdefault(reason, []).append(where)
        lines = [
            f"\n  {len(places)} {reason}: {', '.join(places[:_MAX_LISTED])}"
            + " and more" * (len(places) > _MAX_LISTED)
            for reason, places in reasons.items()
        ]
        if "with no kind" in reasons:
            lines.append(f"\nA layer's name, a label or the recipe gives a kind: {', '.join(self._classes)}.")
        if lines:
            warnings.warn(f"{self._file}: skipped{''.join(lines)}", HeadwaterWarning, stacklevel=2)
