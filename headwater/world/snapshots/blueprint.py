"""Pack and unpack the blueprint: the resolved recipe, its biomes, layers, rules and shapes, and the plan."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from headwater.arrays import as_region
from headwater.components.asset import Asset
from headwater.components.mesh import Mesh
from headwater.errors import HeadwaterError, number, whole_number
from headwater.world.assembly.provinces import check_provinces, with_planners
from headwater.world.assembly.registry import Registry
from headwater.world.fields.heightmap import Heightmap
from headwater.world.fields.masks import IMAGE, Mask
from headwater.world.geometry.projection import Projection
from headwater.world.recipes.biome import Biome
from headwater.world.recipes.dataclass_tables import from_table
from headwater.world.recipes.layer import Layer
from headwater.world.recipes.scatter_rule import Scatter
from headwater.world.recipes.settings import MAX_HEIGHT, Graph, Settings, validating
from headwater.world.runtime.array_codec import expect, pack_array, unpack_array
from headwater.world.snapshots.erosion import pack_eroded, unpack_eroded
from headwater.world.snapshots.field_graphs import GraphReader, GraphWriter
from headwater.world.snapshots.provinces import ProvinceArchive
from headwater.world.snapshots.shapes import pack_shapes, require_plugin, unpack_shapes
from headwater.world.snapshots.tables import instances_of, tables_of
from headwater.world.snapshots.values import Codec
from headwater.world.snapshots.water_plan import pack_plan, unpack_plan
from headwater.world.terrain.blueprint import VERSIONS, Blueprint
from headwater.world.terrain.quad_graph.levels import Levels, given_levels
from headwater.world.terrain.scatter.catalogue import Catalogue, MeshMaker
from headwater.world.terrain.shapes.kinds import Landmark
from headwater.world.terrain.water.plan import WaterPlan

# These settings are saved in another form.
_SAVED_ELSEWHERE = {"seed", "scatter", "shapes", "stamps", "settings", "biomes", "heightmap"}
_MODEL_ARRAYS = "positions", "triangles", "colors", "normals"
_GRAPH_ARRAYS = "corners", "cells", "elevations"


def pack_blueprint(blueprint: Blueprint, registry: Registry, edited: Iterable[Any]) -> dict[str, Any]:
    """Return the blueprint as plain data. `edited` are the shapes of edits, whose meshes are recorded too."""
    graphs, catalogue, heightmap = GraphWriter(), blueprint.catalogue, blueprint.heightmap
    settings = {key: value for key, value in blueprint.settings if key not in _SAVED_ELSEWHERE}
    if graph := blueprint.settings.graph:
        settings["graph"] = {key: value for key, value in graph if key not in _GRAPH_ARRAYS}
    meshes = [each.mesh for each in (*blueprint.shapes, *edited) if isinstance(each, Landmark)]
    meshes += sorted(archive.meshes) if (archive := archive_of(blueprint)) else ()
    packed = {
        "versions": blueprint.versions,
        "name": blueprint.name,
        "seed": Codec().encode(blueprint.settings.seed),
        "settings": graphs.plain(settings),
        "biomes": [graphs.plain({**dict(biome), "scatter": ()}) for biome in blueprint.biomes],
        "layers": graphs.plain(blueprint.layers),
        "rules": graphs.plain(catalogue.rules),
        "variants": {
            **{mesh: catalogue.makers[mesh].variants for mesh in meshes},
            **{rule.drawn_as: catalogue.variants(rule) for rule in catalogue.rules},
        },
        "heightmap": heightmap and [pack_array(heightmap.heights), *heightmap.spacing],
        "models": {name: _pack_model(mesh) for name, mesh in blueprint.models.items()},
        "model_files": {
            n: dict(mesh.files) for n, mesh in blueprint.models.items() if isinstance(mesh, Asset)
        },
        "nodes": graphs.nodes,
        "shapes": pack_shapes(dict(enumerate(blueprint.shapes)), registry.shapes),
        "graph": blueprint.levels and _pack_levels(blueprint.levels),
        "lift": blueprint.lift,
        "masks": {key: [pack_array(mask.levels), *mask.region] for key, mask in blueprint.masks.items()},
        "projection": blueprint.projection and [*blueprint.projection, blueprint.latitude],
        "eroded": blueprint.eroded and pack_eroded(blueprint.eroded),
        "plan": pack_plan(blueprint.plan or WaterPlan()),
        "provinces": blueprint.planners and _pack_planners(blueprint, registry),
    }
    called = sorted({value[0] for kind, _, value in graphs.nodes if kind == "call"} - {IMAGE})
    return {**packed, "calls": {name: registry.owners["node", name] for name in called}}


def archive_of(blueprint: Blueprint) -> ProvinceArchive | None:
    return cast(ProvinceArchive, blueprint.planners.archive) if blueprint.planners else None


def unpack_blueprint(
    packed: Any, registry: Registry, archive: ProvinceArchive
) -> tuple[Blueprint, list[str]]:
    """Return the blueprint, and the names of the meshes that no plugin has, for which boxes stand in."""
    for part, version in expect(packed["versions"], dict).items():
        if expect(version, int) > VERSIONS.get(part, 0):
            raise HeadwaterError(f"it is from a newer Headwater: it needs version {version} of the {part}")
    for name, plugin in expect(packed["calls"], dict).items():
        require_plugin("node", name, plugin, registry.nodes)
    shapes = tuple(unpack_shapes(packed["shapes"], registry.shapes).values())
    graphs = GraphReader(packed["nodes"])
    with validating(Settings, "its recipe"):
        table = {**graphs.restored(packed["settings"]), "seed": Codec().decode(packed["seed"])}
        settings = Settings.model_validate(table)
    settings = check_provinces(settings) if settings.provinces else settings
    biomes = tuple(Biome(**graphs.restored(biome)) for biome in packed["biomes"])
    layers = tuple(Layer(**graphs.restored(layer)) for layer in packed["layers"])
    rules = {rule["name"]: Scatter(**graphs.restored(rule)) for rule in packed["rules"]}
    if not biomes:
        raise ValueError("it has no biomes")
    files = expect(packed.get("model_files", {}), dict)
    models = {
        name: _unpack_model(arrays, files.get(name))
        for name, arrays in expect(packed["models"], dict).items()
    }
    makers = {**registry.meshes, **{name: MeshMaker.of(mesh) for name, mesh in models.items()}}
    missing = [name for name in packed["variants"] if name not in makers]
    for name, count in packed["variants"].items():
        makers[name] = with_variants(makers.get(name), whole_number("variants", count, 1, 16))
    biome_names = [name for rule in rules.values() for name in rule.biomes]
    layer_names = [layer.name for layer in layers]
    catalogue = Catalogue(
        rules.values(), makers, biome_names, layer_names, registry.assets.model, packed["variants"]
    )
    lift = number("lift", packed["lift"], -2 * MAX_HEIGHT, 2 * MAX_HEIGHT)
    for shape in shapes:
        if isinstance(shape, Landmark):
            whole_number("a landmark's variant", shape.variant, 0, makers[shape.mesh].variants - 1)
    heightmap = packed["heightmap"] and _unpack_heightmap(*packed["heightmap"])
    plan = unpack_plan(packed["plan"])
    levels = _unpack_levels(packed["graph"], settings.graph) if settings.graph else None
    blueprint = Blueprint(
        packed["versions"],
        settings,
        biomes,
        layers,
        catalogue,
        shapes,
        registry.nodes,
        heightmap,
        models,
        levels,
        lift,
        plan,
        expect(packed["name"], str),
        unpack_eroded(packed["eroded"]) if settings.erosion and not settings.provinces else None,
        masks={key: _unpack_mask(*mask) for key, mask in expect(packed.get("masks", {}), dict).items()},
    )
    if packed.get("projection"):
        crs, extent, region, latitude = packed["projection"]
        projection = Projection(expect(crs, str), as_region(extent), as_region(region))
        blueprint = blueprint._replace(projection=projection, latitude=number("a latitude", latitude, 0, 90))
    if settings.provinces:
        archive.registry, archive.meshes = registry, set(packed["variants"])
        blueprint = _unpack_planners(packed["provinces"], blueprint, registry, archive)
    return blueprint, missing


def _pack_planners(blueprint: Blueprint, registry: Registry) -> dict[str, Any]:
    """Return what decides the provinces that are still to be solved."""
    planners = blueprint.planners
    assert planners
    saved = (each for each in registry.saved_resources.values() if each.cls in planners.settings)
    return {
        "planners": planners.plugins,
        "settings": [
            table for each in saved for table in tables_of(each, [0], [planners.settings[each.cls]], {})
        ],
        "drawn": planners.drawn,
        "landforms": pack_shapes(dict(enumerate(blueprint.landforms)), registry.shapes),
    }


def _unpack_planners(
    packed: Any, blueprint: Blueprint, registry: Registry, archive: ProvinceArchive
) -> Blueprint:
    for name, plugin in expect(packed["planners"], dict).items():
        require_plugin("planner", name, plugin, registry.planners)
    settings = {}
    for table in expect(packed["settings"], list):
        if saved := registry.saved_resources.get(table["name"]):
            (settings[saved.cls],) = instances_of(table, saved, {})
    for name, cls in registry.settings.items():
        if cls not in settings:
            settings[cls] = from_table(cls, {}, f"settings.{name}")
    landforms = tuple(unpack_shapes(packed["landforms"], registry.shapes).values())
    drawn = whole_number("drawn", packed["drawn"], 0, len(blueprint.shapes))
    blueprint = blueprint._replace(landforms=landforms)
    return with_planners(blueprint, registry, packed["planners"], settings, drawn, archive)


def _unpack_mask(packed: Any, *region: Any) -> Mask:
    if (levels := unpack_array(packed)).dtype != "<u2" or levels.ndim != 2 or min(levels.shape) < 2:
        raise ValueError(f"a mask is {levels.shape} of {levels.dtype}")
    return Mask(levels, as_region(region))


def _pack_levels(levels: Levels) -> dict[str, Any]:
    arrays = levels.quads.corners, levels.quads.cells.astype("<i4"), np.array(levels.levels, "<i4")
    packed = dict(zip(_GRAPH_ARRAYS, map(pack_array, arrays), strict=True))
    return {**packed, "woven": levels.woven, "given": levels.given}


def _unpack_levels(packed: Any, graph: Graph) -> Levels | None:
    graph = graph.model_copy(update={key: unpack_array(packed[key]) for key in _GRAPH_ARRAYS})
    return given_levels(graph, expect(packed["woven"], bool), expect(packed["given"], bool))


def _pack_model(mesh: Mesh) -> list[Any]:
    return [pack_array(getattr(mesh, key)) for key in _MODEL_ARRAYS]


def _unpack_model(arrays: Any, files: Any) -> Mesh:
    """Return the model that the files hold, unless this release would read other triangles from them."""
    plain = Mesh(**{key: unpack_array(packed) for key, packed in zip(_MODEL_ARRAYS, arrays, strict=True)})  # type: ignore[arg-type]
    if files is None:
        return plain
    from headwater.world.importers.gltf.model import gltf_from

    asset = gltf_from(unpack_files(files))
    is_same = (
        np.array_equal(asset.triangles, plain.triangles) and asset.positions.shape == plain.positions.shape
    )
    if is_same:
        asset.positions = plain.positions
    return asset if is_same else plain


def unpack_files(packed: Any) -> dict[str, bytes]:
    return {expect(name, str): expect(data, bytes) for name, data in expect(packed, dict).items()}


def _unpack_heightmap(packed: Any, *spacing: Any) -> Heightmap:
    heights, (across, down) = unpack_array(packed), (number("a spacing", each, 1e-3) for each in spacing)
    if heights.dtype != "<f4" or heights.ndim != 2 or min(heights.shape) < 2:
        raise ValueError(f"its heightmap is {heights.shape} of {heights.dtype}")
    return Heightmap(heights, (across, down))


def with_variants(maker: MeshMaker | None, count: int) -> MeshMaker:
    """Return a maker of at least `count` variants, however many the plugin has now; of boxes for None."""
    if maker is None:
        return MeshMaker(lambda _: Mesh.box((0.5, 0.5, 0.5)), count, is_stand_in=True)
    count = max(count, maker.variants)
    return maker._replace(make=lambda variant: maker.make(variant % maker.variants), variants=count)
