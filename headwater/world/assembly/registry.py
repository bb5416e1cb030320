"""What plugins register. A plugin is a function that takes the `Registry`."""

import copy
import dataclasses
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import esper

from headwater.components.mesh import Mesh
from headwater.components.surface import LAYERS
from headwater.errors import HeadwaterError, cause_of, number, unknown, whole_number
from headwater.world.assembly.assets import Assets
from headwater.world.assembly.discovery import Plugin, PluginSource, find
from headwater.world.assembly.saved_type import Migration, SavedType
from headwater.world.ecs.schedule import PHASES, System, SystemFunction
from headwater.world.fields.nodes import KINDS
from headwater.world.planners.sites.criteria import Criterion
from headwater.world.recipes.biome import Biome
from headwater.world.recipes.layer import Layer
from headwater.world.recipes.recipe import PathLike, Recipe
from headwater.world.recipes.scatter_rule import BLADES, Scatter
from headwater.world.runtime.files import as_path
from headwater.world.runtime.suffixes import is_model
from headwater.world.terrain.scatter.catalogue import MeshMaker
from headwater.world.terrain.shapes.kinds import Shape

T = TypeVar("T")
Migrations = Mapping[int, Migration] | None
Planner = Callable[[Any], Iterable[Any] | None]

# What a world reads only as it opens, and so cannot be added once the registry is sealed.
_SEALABLE = {"system", "settings", "action", "biome", "layer", "planner", "scatter rule", "mesh", "preset"}


class Registry:
    """Everything that the plugins of one world have added. Each world has its own."""

    def __init__(self, assets: Path = Path()) -> None:
        self.assets = Assets(assets)
        self.plugins: dict[str, Plugin] = {}  # in the order in which they began
        self.owners: dict[tuple[str, str], str] = {}  # the plugin that added each (kind, name)
        self.systems: dict[str, System] = {}
        self.components: dict[str, SavedType] = {}
        self.events: dict[str, SavedType] = {}
        self.resources: dict[type, Any] = {}
        self.saved_resources: dict[str, SavedType] = {}
        self.settings: dict[str, type] = {}
        self.actions: dict[str, tuple[str, ...]] = {}
        self.axes: dict[str, tuple[str, str]] = {}
        self.overlays: dict[str, Callable[[Any, Any], object]] = {}
        self.presets: dict[str, Recipe] = {}
        self.biomes: dict[str, Biome] = {}
        self.layers: dict[str, Layer] = {}
        self.nodes: dict[str, Callable[..., Any]] = {}
        self.shapes: dict[str, SavedType] = {}
        self.rules: dict[str, Scatter] = {}
        self.meshes: dict[str, MeshMaker] = {}
        self.criteria: dict[str, Criterion] = {}
        self.planners: dict[str, Planner] = {}
        self.unsaved: set[type] = set()  # the classes of component that snapshots leave out
        self._running: list[str] = []
        self._is_sealed = False

    @property
    def is_a_game(self) -> bool:
        """Whether code other than Headwater's runs in play. Nothing says which features it will use."""
        return bool(self.overlays) or any(system.plugin != "core" for system in self.systems.values())

    def seal(self) -> None:
        """Refuse any later change to what a world reads only as it opens, since that would be ignored."""
        self._is_sealed = True

    def resource(self, kind: type[T]) -> T:
        if not isinstance(kind, type) or kind not in self.resources:
            raise HeadwaterError(f"there is no resource {kind!r}: a plugin adds it with app.add_resource")
        return cast(T, self.resources[kind])

    def require(self, plugin: PluginSource) -> None:
        """Run another plugin now, unless it has run. A path starts from the requiring plugin's file."""
        if isinstance(plugin, str) and plugin in self.plugins and plugin not in self._running:
            return
        requirer = getattr(self.plugins.get(self._plugin), "__globals__", {}).get("__file__")
        name, function = find(plugin, Path(requirer).parent if requirer else None)
        for other_name, other in self.plugins.items():
            if other == function and other_name in self._running:
                cycle = " → ".join([*self._running[self._running.index(other_name) :], other_name])
                raise HeadwaterError(f"plugins require each other: {cycle}")
            if other == function:
                return
        name = _unique_name(name, self.plugins)
        self.plugins[name] = function
        self._running.append(name)
        try:
            function(self)
        except Exception as error:
            raise HeadwaterError(f"plugin {name!r}: {cause_of(error)}") from error
        finally:
            self._running.pop()

    def add_system(
        self, fn: Any, phase: str = "simulate", name: str | None = None, *, last: bool = False
    ) -> None:
        """Call `fn(world, dt)`, or an `esper.Processor`, in `phase`, after the systems already there.

        If it is `last`, it also runs after any that are added later and are not.
        """
        if phase not in PHASES:
            raise HeadwaterError(unknown("phase", phase, PHASES))
        name = name or _unique_name(_name_of(fn), self.systems)  # only a name that the author chose can clash
        self._put("system", name, System(name, phase, _as_system(fn), self._plugin, last), self.systems)

    def replace_system(self, name: str, fn: Any) -> None:
        """Run `fn` in the place of the system called `name`."""
        self._require_unsealed("system", name)
        if not isinstance(name, str) or name not in self.systems:
            raise HeadwaterError(unknown("system", name, self.systems))
        self.systems[name].function, self.systems[name].plugin = _as_system(fn), self._plugin
        self.owners["system", name] = self._plugin

    def disable(self, name: str) -> None:
        """Remove a system, biome, scatter rule, planner or criterion. A biome's own rules go with it."""
        tables: list[dict[str, Any]] = [self.systems, self.biomes, self.rules, self.planners, self.criteria]
        kinds = "system", "biome", "scatter rule", "planner", "criterion"
        if not isinstance(name, str):
            raise HeadwaterError(f"disable takes one name, not {name!r:.80}")
        holder = next((table for table in tables if name in table), None)
        if holder is None and any((kind, name) in self.owners for kind in kinds):
            return  # another plugin has disabled it
        if holder is None:
            names = (name for table in tables for name in table)
            raise HeadwaterError(unknown("system, biome, scatter rule, planner or criterion", name, names))
        if holder is not self.criteria:
            self._require_unsealed("system, biome, scatter rule or planner", name)
        if isinstance(gone := holder.pop(name), Biome):
            for rule in gone.scatter:
                self.rules.pop(rule.name, None)

    def add_component(
        self,
        cls: type,
        name: str | None = None,
        *,
        version: int = 1,
        migrations: Migrations = None,
        save: bool = True,
    ) -> None:
        """Give this class's components a lasting name and a version in snapshots, or leave them out."""
        if save or not isinstance(cls, type) or any(each.cls is cls for each in self.components.values()):
            self._put_saved("component", self.components, cls, name, version, migrations)
            self.unsaved.discard(cls)
        else:
            self.unsaved.add(cls)

    def add_event(
        self, cls: type, name: str | None = None, *, version: int = 1, migrations: Migrations = None
    ) -> None:
        """Register an event class, so that snapshots keep those that some system has yet to read."""
        self._put_saved("event", self.events, cls, name, version, migrations)

    def add_resource(
        self,
        resource: object,
        name: str | None = None,
        *,
        version: int = 1,
        migrations: Migrations = None,
        save: bool = True,
    ) -> None:
        """Add the one object that `world.resource(type(resource))` returns. A class is called first.

        It may take the place of a built-in one, such as `TimeOfDay`.
        """
        resource = resource() if isinstance(resource, type) else resource
        kind = type(resource)
        if kind in self.resources and not kind.__module__.startswith("headwater."):
            raise HeadwaterError(f"there is a resource of type {kind.__name__} already")
        if kind not in self.resources and save:
            self._put_saved("resource", self.saved_resources, kind, name, version, migrations)
        self.resources[kind] = resource

    def add_settings(
        self, cls: type, name: str | None = None, *, version: int = 1, migrations: Migrations = None
    ) -> None:
        """Fill a dataclass from the recipe's `[settings.NAME]`, as the saved `world.resource(cls)`."""
        if not (isinstance(cls, type) and dataclasses.is_dataclass(cls)):
            raise HeadwaterError(f"add_settings takes a dataclass, not {cls!r:.80}")
        self._put("settings", name := name or self._plugin, cls, self.settings)
        self._put_saved("resource", self.saved_resources, cls, f"settings.{name}", version, migrations)

    def add_action(self, name: str, keys: str | Iterable[str] = ()) -> None:
        """Add an input action, with default keys such as "E", "SPACE" or "MOUSE_LEFT"."""
        names = tuple(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else (keys,)
        if not all(isinstance(key, str) for key in names):
            raise HeadwaterError(f'the keys of {name!r} are names such as "E" or "SPACE", not {keys!r:.80}')
        self._put("action", name, tuple(key.upper() for key in names), self.actions)

    def add_axis(self, name: str, negative: str, positive: str) -> None:
        """Let `Input.axis(name)` give how far one action is held, less how far another is."""
        for action in (negative, positive):
            if not isinstance(action, str) or action not in self.actions:
                raise HeadwaterError(f"axis {name!r}: {unknown('action', action, self.actions)}")
        self._put("axis", name, (negative, positive), self.axes)

    def add_overlay(self, fn: Callable[[Any, Any], object]) -> None:
        """Call `fn(world, window)` to draw with pyglet over each frame of the window."""
        if not callable(fn):
            raise HeadwaterError(f"an overlay is a function of (world, window), not {fn!r:.80}")
        self._put("overlay", _unique_name(_name_of(fn), self.overlays), fn, self.overlays)

    def add_biome(self, biome: Biome) -> None:
        self._put("biome", _checked(biome, Biome).name, biome, self.biomes)
        for rule in biome.scatter:
            self.add_scatter(rule if "biomes" in rule.model_fields_set else rule.changed(biomes=biome.name))

    def replace_biome(self, biome: Biome) -> None:
        """Replace the biome of the same name."""
        if _checked(biome, Biome).name not in self.biomes:
            raise HeadwaterError(unknown("biome", biome.name, self.biomes))
        order = list(self.biomes)
        self.disable(biome.name)
        self.add_biome(biome)
        self.biomes = {name: self.biomes[name] for name in order}

    def add_layer(self, layer: Layer) -> None:
        if _checked(layer, Layer).name in LAYERS:
            raise HeadwaterError(f"the layer name {layer.name!r} is built in: choose another")
        self._put("layer", layer.name, layer, self.layers)

    def add_node(self, fn: Callable[..., Any], name: str | None = None) -> None:
        """Let formulas call `fn`. It takes an array for each field, and any keywords; it returns an array."""
        name = name or _name_of(fn)
        if not (callable(fn) and isinstance(name, str) and name.isidentifier()) or name in KINDS:
            raise HeadwaterError(f"a node is a function with a name that no built-in node has, not {name!r}")
        self._put("node", name, fn, self.nodes)

    def add_shape(
        self, cls: type, kind: str | None = None, *, version: int = 1, migrations: Migrations = None
    ) -> None:
        """Let recipes list a dataclass that has `bounds` and `apply(x, z, height)` among their `shapes`.

        A class of `hw.shapes`, or a subclass of one, needs neither.
        """
        is_dataclass = isinstance(cls, type) and dataclasses.is_dataclass(cls)
        if not (is_dataclass and (hasattr(cls, "apply") or issubclass(cls, Shape))):
            raise HeadwaterError(
                f"a shape is a dataclass with bounds and apply(x, z, height), not {cls!r:.80}"
            )
        self._put_saved("shape", self.shapes, cls, kind or cls.__name__.lower(), version, migrations)

    def add_criterion(self, fn: Callable[[Any], Any], name: str | None = None, weight: float = 1.0) -> None:
        """Let `fn(estimate)` score places for `find_sites`, from 0 to 1. NaN rules one out."""
        if not callable(fn):
            raise HeadwaterError(f"a criterion is a function of an Estimate, not {fn!r:.80}")
        criterion = Criterion(fn, number("weight", weight, 0, 1e9))
        self._put("criterion", name or _name_of(fn), criterion, self.criteria)

    def add_planner(self, fn: Planner, name: str | None = None) -> None:
        """Let `fn(planning)` add shapes to each new world, after its water and the earlier planners."""
        if not callable(fn):
            raise HeadwaterError(f"a planner is a function of a Planning, not {fn!r:.80}")
        self._put("planner", name or _unique_name(_name_of(fn), self.planners), fn, self.planners)

    def add_scatter(self, rule: Scatter) -> None:
        self._put("scatter rule", _checked(rule, Scatter).name, rule, self.rules)

    def add_mesh(
        self,
        name: str,
        mesh: Mesh | PathLike | Callable[[int], Mesh],
        variants: int = 1,
        *,
        radius: float | None = None,
    ) -> None:
        """Add a mesh, a glTF file, or a function that makes each of `variants` when it is first drawn.

        Given a bounding `radius`, a landmark's mesh is not made until a walker or a ray comes near.
        """
        if isinstance(mesh, str | os.PathLike) and is_model(os.fspath(mesh)):
            mesh = self.assets.model(os.fspath(mesh))
        if not (isinstance(mesh, Mesh) or callable(mesh)):
            raise HeadwaterError(
                f"add_mesh takes a Mesh, a .glb or .gltf file, or a function that makes one, not {mesh!r:.80}"
            )
        radius = None if radius is None else number("radius", radius, 1e-3)
        count = whole_number("variants", variants, 1, 16)
        maker = MeshMaker.of(mesh, count) if isinstance(mesh, Mesh) else MeshMaker(mesh, count, radius)
        self._put("mesh", name, maker, self.meshes)

    def replace_mesh(
        self, name: str, mesh: Mesh | PathLike | Callable[[int], Mesh], variants: int = 1
    ) -> None:
        """Replace the mesh called `name`."""
        if not isinstance(name, str) or name not in self.meshes or name == BLADES:
            raise HeadwaterError(unknown("mesh to replace", name, set(self.meshes) - {BLADES}))
        self._require_unsealed("mesh", name)
        del self.meshes[name]
        self.add_mesh(name, mesh, variants)

    def add_preset(self, name: str, recipe: Recipe | PathLike) -> None:
        """Let worlds be made from `recipe` by name."""
        loaded = copy.copy(recipe) if isinstance(recipe, Recipe) else Recipe.load(as_path(recipe))
        self._put("preset", name.lower() if isinstance(name, str) else name, loaded, self.presets)

    @property
    def _plugin(self) -> str:
        return self._running[-1] if self._running else ""

    def _require_unsealed(self, kind: str, name: str) -> None:
        if self._is_sealed:
            raise HeadwaterError(
                f"the {kind} {name!r} cannot be added or changed once the world has opened: "
                "do that in a plugin's own function, and pass the plugin to the world"
            )

    def _put(self, kind: str, name: str, value: object, table: dict[str, Any]) -> None:
        if not isinstance(name, str) or not name:
            raise HeadwaterError(f"the name of a {kind} is some text, not {name!r:.80}")
        if kind in _SEALABLE:
            self._require_unsealed(kind, name)
        if name in table:
            owner = self.owners[kind, name]
            raise HeadwaterError(f"the {kind} name {name!r} is taken by plugin {owner!r}: choose another")
        self.owners[kind, name], table[name] = self._plugin, value

    def _put_saved(
        self, kind: str, table: dict[str, Any], cls: type, name: str | None, version: int, old: Migrations
    ) -> None:
        if not isinstance(cls, type):
            raise HeadwaterError(f"add_{kind} takes a class, not {cls!r:.80}")
        if twin := next((saved for saved in table.values() if saved.cls is cls), None):
            raise HeadwaterError(
                f"{cls.__name__} is the {kind} {twin.name!r} of plugin {twin.plugin!r} already"
            )
        name = name or f"{self._plugin}.{cls.__name__}"
        self._put(kind, name, SavedType(cls, name, self._plugin, version, dict(old or {})), table)


def _checked(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise HeadwaterError(f"that must be a {kind.__name__}, not {value!r:.80}")
    return value


def _name_of(fn: object) -> str:
    return str(getattr(fn, "__name__", type(fn).__name__))


def _unique_name(stem: str, taken: Mapping[str, object]) -> str:
    name, copies = stem, 1
    while name in taken:
        copies += 1
        name = f"{stem}#{copies}"
    return name


def _as_system(fn: Any) -> SystemFunction:
    if isinstance(fn, type) and issubclass(fn, esper.Processor):
        fn = fn()
    if isinstance(fn, esper.Processor):
        takes_time = bool(inspect.signature(fn.process).parameters)
        return lambda world, dt: fn.process(dt) if takes_time else fn.process()
    if not callable(fn):
        raise HeadwaterError(f"a system is a function of (world, dt) or an esper.Processor, not {fn!r:.80}")
    return fn  # type: ignore[no-any-return]
