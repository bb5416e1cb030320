"""Turn a drawing's features into the tables that a recipe would list."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, unknown
from headwater.world.importers.features import Drawing, Feature, Label, ShapeFile, snake_case
from headwater.world.importers.outline_joins import chains_of
from headwater.world.runtime.input_files import error_context
from headwater.world.terrain.shapes import kinds
from headwater.world.terrain.shapes.rings import TooFewPoints, even_odd_area, rings_of, tidy_rings

_ALIASES = {
    "coast": "coastline",
    "cliff_band": "cliff",
    "river_course": "river",
    "biome": "biome_area",
    "heights": "height_points",
    "height_point": "height_points",
}
_COPY_SUFFIX = re.compile(r"(_copy)?_?\d*$")
_METRES = re.compile(r"(?<=[\d.])\s*m$")
_GEOMETRY = ("points", "holes", "position", "at")
_HOLE_OVERLAP = 0.95  # the share of a ring that must lie in another for it to be a hole
_STROKE = 4.0  # metres, where a painted line gives no width


class _Classified(NamedTuple):
    """A feature, with the kind and the settings that its labels and the recipe give it."""

    feature: Feature
    kind: str | None
    settings: dict[str, Any]


class ShapeTables:
    """A converter of drawings to shape tables. `classes` holds the class of each kind of shape."""

    def __init__(self, source: ShapeFile, classes: Mapping[str, type]) -> None:
        self._classes = classes
        self._fields = {kind: [f.name for f in dataclasses.fields(cls)] for kind, cls in classes.items()}
        self._names = _ALIASES | {snake_case(kind): kind for kind in classes}
        self._defaults = {**(source.model_extra or {}), **({"kind": source.kind} if source.kind else {})}
        self.unused = set(map(snake_case, source.layers)) - {"points", "lines", "polygons", *self._names}
        self._layers = {
            snake_case(name): {"kind": each} if isinstance(each, str) else each
            for name, each in source.layers.items()
        }
        valid_keys = {"kind", *(key for keys in self._fields.values() for key in keys)}
        for table in (self._defaults, *self._layers.values()):
            for key in table.keys() - valid_keys:
                raise HeadwaterError(unknown("key", key, {*valid_keys, *ShapeFile.model_fields}))
            if "kind" in table and not self._kind_named(str(table["kind"])):
                raise HeadwaterError(unknown("kind of shape", table["kind"], classes))

    def of(self, drawing: Drawing) -> list[tuple[str, dict[str, Any]]]:
        """Return (place in the file, table) for each shape, and add the rest to the drawing's `skipped`.

        All of a layer's height points make one shape.
        """
        tables, gathered = list[tuple[str, dict[str, Any]]](), dict[str, dict[str, Any]]()
        classified = []
        for feature in drawing.features:
            with error_context(feature.where):
                classified.append(_Classified(feature, *self._settings(feature)))
        for feature, kind, settings in self._joined(classified):
            try:
                if kind is None:
                    drawing.skipped.append(("with no kind", feature.where))
                elif issubclass(self._classes[kind], kinds.HeightPoints):
                    layer = feature.where.rpartition(" / ")[0]
                    if layer not in gathered:
                        gathered[layer] = {**settings, "kind": kind, "name": "", "points": [], "height": []}
                        tables.append((layer or "its height points", gathered[layer]))
                    _add_height_points(gathered[layer], feature, settings)
                else:
                    geometries = self._geometries(kind, feature, settings)
                    tables.extend((feature.where, {**each, "kind": kind}) for each in geometries)
            except TooFewPoints:
                drawing.skipped.append(("with too few points", feature.where))
            except HeadwaterError as error:
                raise HeadwaterError(f"{feature.where}: {error}") from None
        return tables

    def adjusted(self, table: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
        """Return a map's table with the recipe's defaults, and then its `layers` of these names."""
        if not (self._defaults or self._layers):
            return table
        self.unused -= {*(names := [*map(snake_case, names)])}
        given = [self._layers[name] for name in (snake_case(table["kind"]), *names) if name in self._layers]
        own = {key: value for each in given for key, value in each.items()}
        if "mesh" in own:  # which has a size and variants of its own
            table = {
                key: value for key, value in table.items() if key not in ("variant", "stretch", "footprint")
            }
        kind = self._kind_named(str(own.get("kind", table["kind"]))) or ""
        merged = table | self._defaults | own
        return {"kind": kind} | {key: value for key, value in merged.items() if key in self._fields[kind]}

    def _joined(self, classified: list[_Classified]) -> list[_Classified]:
        """Join each outline that is in pieces, into the feature of its first piece.

        A coast's pieces join wherever they meet. Those of other areas must agree, and close a ring.
        """
        groups: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for number, (feature, kind, settings) in enumerate(classified):
            if kind and feature.geometry == "lines" and self._is_outline(kind, feature, settings):
                is_coast = issubclass(self._classes[kind], kinds.Coastline)
                unnamed = (item for item in settings.items() if item[0] != "name")
                signature = "" if is_coast else repr(sorted(unnamed))
                unclosed = [n for n, part in enumerate(feature.parts) if (part[0] != part[-1])[:2].any()]
                groups.setdefault((kind, signature), []).extend((number, n) for n in unclosed)
        parts = [dict(enumerate(each.feature.parts)) for each in classified]
        for (_, signature), places in groups.items():
            for chain in chains_of([parts[number][n] for number, n in places]):
                if len(chain.pieces) > 1 and (chain.closed or not signature):
                    (first, place), *others = sorted(places[piece] for piece in chain.pieces)
                    parts[first][place] = chain.points
                    for number, n in others:
                        del parts[number][n]
        return [
            each._replace(feature=each.feature._replace(parts=list(kept.values())))
            for each, kept in zip(classified, parts, strict=True)
            if kept
        ]

    def _is_outline(self, kind: str, feature: Feature, settings: Mapping[str, Any]) -> bool:
        """Return whether a feature encloses an area. An open path of paint is a stroke instead."""
        cls = self._classes[kind]
        is_stroke = settings.get("width") or (issubclass(cls, kinds.Paint) and feature.geometry == "lines")
        return issubclass(cls, kinds.Area) and not is_stroke

    def _kind_named(self, title: str) -> str | None:
        """Return the kind of shape that a title names, allowing for plurals and numbered copies."""
        bare = _COPY_SUFFIX.sub("", snake_case(title))
        spellings = snake_case(title), bare, bare[:-1] * (bare[-1:] == "s")
        return next((self._names[name] for name in spellings if name in self._names), None)

    def _settings(self, feature: Feature) -> tuple[str | None, dict[str, Any]]:
        """Return a feature's kind and settings. The innermost label wins, even over its `layers` entry."""
        labels = [Label("", self._layers.get(feature.geometry, {}), False)]
        for label in feature.labels:
            kind = self._kind_named(str(label.settings.get("kind", label.title)))
            if "kind" in label.settings and label.strict and not kind:
                raise HeadwaterError(unknown("kind of shape", label.settings["kind"], self._classes))
            self.unused -= {snake_case(label.title), snake_case(str(label.settings.get("kind")))}
            own = {key: value for key, value in label.settings.items() if key != "kind"}
            if kind and own.get("name") == label.title:
                del own["name"]
            labels += [
                Label("", {"kind": kind} if kind else {}, False),
                Label(
                    "", self._layers.get(snake_case(str(label.settings.get("kind", label.title))), {}), False
                ),
                label._replace(settings=own),
            ]
        named_kinds = (label.settings["kind"] for label in reversed(labels) if "kind" in label.settings)
        chosen = next(named_kinds, self._defaults.get("kind"))
        if chosen is None:
            return None, {}
        kind, settings = self._kind_named(chosen) or "", {}
        general = self._defaults, self._layers.get(snake_case(kind), {})
        for label in [*(Label("", table, False) for table in general), *labels]:
            for key, value in label.settings.items():
                if key in self._fields[kind] and not (label.foreign and _is_foreign(kind, key, value)):
                    is_text = key in ("name", "mesh") or not isinstance(value, str)
                    settings[key] = value if is_text else _METRES.sub("", value)
                elif label.strict and key != "name":
                    valid = set(self._fields[kind]) - {*_GEOMETRY}
                    raise HeadwaterError(unknown(f"{kind} setting", key, valid))
        return kind, settings

    def _geometries(self, kind: str, feature: Feature, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
        cls, fields, parts = self._classes[kind], self._fields[kind], feature.parts
        if "points" not in fields:
            place = next((key for key in ("position", "at") if key in fields), None)
            if place is None:
                raise HeadwaterError(f"a {kind} has no points or position, so it cannot be drawn")
            yield {**settings, place: _centre(parts).tolist()}
            return
        if issubclass(cls, kinds.Paint) and feature.geometry == "lines":
            settings = {"width": feature.stroke or _STROKE, **settings}
        if self._is_outline(kind, feature, settings):
            for points, *holes in _polygons(parts, feature.where):
                yield {**settings, "points": points, "holes": holes}
            return
        for part in parts:
            has_heights = "height" in fields and part.shape[1] > 2 and part[:, 2].any()
            points = part[:, :2] if issubclass(cls, kinds.Shape) else part[:, :2].tolist()
            if not np.ptp(part[:, :2], axis=0).any():
                raise TooFewPoints
            yield {**({"height": part[:, 2].tolist()} if has_heights else {}), **settings, "points": points}


def _is_foreign(kind: str, key: str, value: Any) -> bool:
    """Return whether a property with a setting's name is another tool's. QGIS adds `layer` and `path`."""
    if key == "path":
        return str(value).lower() not in ("true", "false", "yes", "no", "1", "0")
    return key in _GEOMETRY or (key == "layer" and kind != "paint")


def _centre(parts: list[Float64Array]) -> Float64Array:
    points = np.concatenate([part[:, :2] for part in parts])
    return np.round((points.min(axis=0) + points.max(axis=0)) / 2, 3)  # type: ignore[no-any-return]


def _polygons(parts: list[Float64Array], where: str) -> list[list[Float64Array]]:
    """Return each separate polygon as its outline and its holes."""
    import shapely

    rings = tidy_rings([part[:, :2] for part in parts], where)
    if len(rings) == 1:
        return [rings]
    area = shapely.Polygon()
    for piece in sorted((even_odd_area([ring]) for ring in rings), key=lambda piece: -piece.area):
        area = area - piece if (area & piece).area > _HOLE_OVERLAP * piece.area else area | piece
    return [rings for piece in shapely.get_parts(shapely.get_parts(area)) if (rings := rings_of(piece))]


def _add_height_points(table: dict[str, Any], feature: Feature, settings: Mapping[str, Any]) -> None:
    """Add a feature's height points to a table: a polygon's centre, or every point of a line or contour."""
    closed = feature.geometry == "polygons"
    points = _centre(feature.parts)[None] if closed else np.concatenate(feature.parts)
    if "height" not in settings and points.shape[1] < 3:
        raise HeadwaterError("a height point needs a height, such as height=25")
    table["points"].extend(points[:, :2].tolist())
    heights = [settings["height"]] * len(points) if "height" in settings else points[:, 2].tolist()
    table["height"].extend(heights)
