"""What plugins register. A plugin is a function that takes the `Registry`."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from headwater.components.mesh import Mesh
from headwater.errors import HeadwaterError, cause_of, unknown, whole_number
from headwater.world.climate.biome import Biome
from headwater.world.recipes.recipe import PathLike, Recipe
from headwater.world.recipes.settings import Settings
from headwater.world.scatter.catalogue import Catalogue, MeshMaker
from headwater.world.scatter.rule import BLADES, Scatter
from headwater.world.schedule import PHASES, System, SystemFunction

Plugin = Callable[["Registry"], object]


class Registry:
    """Collects what the plugins of one world add. Each world has its own."""

    def __init__(self) -> None:
        self.systems: dict[str, System] = {}
        self.components: dict[str, type] = {}
        self.resources: dict[type, Any] = {}
        self.actions: dict[str, tuple[str, ...]] = {}
        self.presets: dict[str, Recipe] = {}
        self.biomes: dict[str, Biome] = {}
        self.rules: dict[str, Scatter] = {}
        self.meshes: dict[str, MeshMaker] = {}
        self._plugin = ""
        self._owners: dict[tuple[str, str], str] = {}

    def install(self, name: str, plugin: Plugin) -> None:
        """Run a plugin. Whatever goes wrong is reported under `name`."""
        outer, self._plugin = self._plugin, name
        try:
            plugin(self)
        except Exception as error:
            raise HeadwaterError(f"plugin {name!r}: {cause_of(error)}") from error
        finally:
            self._plugin = outer

    def add_system(self, fn: SystemFunction, phase: str = "simulate", name: str | None = None) -> None:
        """Call `fn(world, dt)` in `phase`, after the systems that are there already."""
        if phase not in PHASES:
            raise HeadwaterError(unknown("phase", phase, PHASES))
        if name is None:
            stem = name = str(getattr(fn, "__name__", type(fn).__name__))
            copies = 1
            while name in self.systems:  # only a name that the author chose can clash
                copies += 1
                name = f"{stem}#{copies}"
        self._claim("system", name, self.systems)
        self.systems[name] = System(name, phase, _checked_system(fn), self._plugin)

    def replace_system(self, name: str, fn: SystemFunction) -> None:
        """Run `fn` in the place of the system called `name`."""
        system = self._system(name)
        system.function, system.plugin = _checked_system(fn), self._plugin

    def disable(self, name: str) -> None:
        """Leave out the system, biome or scatter rule called `name`. A biome takes its own rules with it."""
        kinds: tuple[dict[str, Any], ...] = self.systems, self.biomes, self.rules
        holder = next((kind for kind in kinds if name in kind), None)
        if holder is None:
            raise HeadwaterError(
                unknown("system, biome or scatter rule", name, (n for k in kinds for n in k))
            )
        if isinstance(gone := holder.pop(name), Biome):
            for rule in gone.scatter:
                self.rules.pop(rule.name, None)

    def add_biome(self, biome: Biome) -> None:
        if not isinstance(biome, Biome):
            raise HeadwaterError(f"add_biome takes a Biome, not {biome!r:.80}")
        self._claim("biome", biome.name, self.biomes)
        self.biomes[biome.name] = biome
        for rule in biome.scatter:
            self.add_scatter(rule if "biomes" in rule.model_fields_set else rule.changed(biomes=biome.name))

    def add_scatter(self, rule: Scatter) -> None:
        if not isinstance(rule, Scatter):
            raise HeadwaterError(f"add_scatter takes a Scatter, not {rule!r:.80}")
        self._claim("scatter rule", rule.name, self.rules)
        self.rules[rule.name] = rule

    def add_mesh(self, name: str, mesh: Mesh | Callable[[int], Mesh], variants: int = 1) -> None:
        """Add a mesh, or a function that makes each of `variants` from its number when it is first drawn."""
        if not (isinstance(mesh, Mesh) or callable(mesh)):
            raise HeadwaterError(f"add_mesh takes a Mesh, or a function that makes one, not {mesh!r:.80}")
        self._claim("mesh", name, self.meshes)
        make = (lambda _: mesh) if isinstance(mesh, Mesh) else mesh
        self.meshes[name] = MeshMaker(make, whole_number("variants", variants, 1, 16))

    def replace_mesh(self, name: str, mesh: Mesh | Callable[[int], Mesh], variants: int = 1) -> None:
        """Use it in the place of the mesh of that name."""
        if name not in self.meshes or name == BLADES:
            raise HeadwaterError(unknown("mesh to replace", name, set(self.meshes) - {BLADES}))
        del self.meshes[name]
        self.add_mesh(name, mesh, variants)

    def catalogue(self, settings: Settings) -> Catalogue:
        """The rules and meshes of a world. A rule may name a biome that has been disabled."""
        biomes = [name for kind, name in self._owners if kind == "biome"]
        return Catalogue(self.rules, settings.scatter, self.meshes, biomes)

    def chosen_biomes(self, names: Iterable[str] | None) -> list[Biome]:
        """The named biomes, or all of them."""
        names = list(dict.fromkeys(self.biomes if names is None else names))
        for name in names:
            if name not in self.biomes:
                raise HeadwaterError("biomes: " + unknown("biome", name, self.biomes))
        if not names:
            raise HeadwaterError("a world needs at least one biome, but all are disabled or left out")
        return [self.biomes[name] for name in names]

    def add_component(self, cls: type, name: str | None = None) -> None:
        """Give a component class a lasting name."""
        if not isinstance(cls, type):
            raise HeadwaterError(f"add_component takes a class, not {cls!r:.80}")
        name = name or f"{self._plugin}.{cls.__name__}"
        self._claim("component", name, self.components)
        self.components[name] = cls

    def add_resource(self, resource: object) -> None:
        """Add the one object that `world.resource(type(resource))` returns. A class is called first."""
        resource = resource() if isinstance(resource, type) else resource
        if type(resource) in self.resources:
            raise HeadwaterError(f"there is a resource of type {type(resource).__name__} already")
        self.resources[type(resource)] = resource

    def add_action(self, name: str, keys: str | Iterable[str] = ()) -> None:
        """Add an input action, with default keys named as in `pyglet.window.key`, such as "E" or "SPACE"."""
        self._claim("action", name, self.actions)
        self.actions[name] = tuple(key.upper() for key in ([keys] if isinstance(keys, str) else keys))

    def add_preset(self, name: str, recipe: Recipe | PathLike) -> None:
        """Let worlds be made from `recipe` by name."""
        self._claim("preset", name.lower(), self.presets)
        self.presets[name.lower()] = copy.copy(recipe) if isinstance(recipe, Recipe) else Recipe.load(recipe)

    def _system(self, name: str) -> System:
        if name not in self.systems:
            raise HeadwaterError(unknown("system", name, self.systems))
        return self.systems[name]

    def _claim(self, kind: str, name: str, taken: Mapping[str, object]) -> None:
        if name in taken:
            raise HeadwaterError(
                f"the {kind} name {name!r} is taken by plugin {self._owners[kind, name]!r}: choose another"
            )
        self._owners[kind, name] = self._plugin


def _checked_system(fn: SystemFunction) -> SystemFunction:
    if not callable(fn):
        raise HeadwaterError(f"a system is a function of (world, dt), not {fn!r:.80}")
    return fn
