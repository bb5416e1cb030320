"""A world's scatter rules, with the recipe's overrides applied, and the meshes that they name."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from headwater.components.asset import Asset
from headwater.components.mesh import Mesh
from headwater.components.surface import LAYERS
from headwater.errors import HeadwaterError, cause_of, unknown, whole_number
from headwater.world.recipes.layer import MOST_LAYERS
from headwater.world.recipes.scatter_rule import BLADES, COVER_REACH, EVERY_OTHER, Scatter
from headwater.world.runtime.suffixes import OTHER_MODELS, is_model

_MAKING: dict[str, threading.RLock] = {}
TOWN = "town."
"""The prefix of the houses for mapped buildings. Their length, depth and storeys follow, as in 9x6x2."""


class MeshMaker(NamedTuple):
    """A registered mesh: the function that makes each of its variants."""

    make: Callable[[int], Mesh]  # from the variant's number
    variants: int
    radius: float | None = None  # that it is promised to lie within
    is_asset: bool = False  # it came from a glTF file
    is_file: bool = False  # an entity named it, and it was read from the asset folder
    is_stand_in: bool = False  # a box, for what a snapshot names and nothing has

    @classmethod
    def of(cls, mesh: Mesh, variants: int = 1) -> "MeshMaker":
        return cls(lambda _: mesh, variants, is_asset=isinstance(mesh, Asset))


def refuse_other_models(name: str) -> None:
    if name.lower().endswith(OTHER_MODELS):
        raise HeadwaterError(f"{name} is not glTF: export it as a .glb file")


class Catalogue:
    def __init__(
        self,
        rules: Iterable[Scatter],
        makers: Mapping[str, MeshMaker],
        biomes: Collection[str],
        layers: Collection[str],
        read_model: Callable[[str], Mesh],
        scattered: Mapping[str, int] | None = None,
    ) -> None:
        """Check the rules. `scattered` is how many variants of each mesh a saved world places."""
        self._scattered, self._read_model = scattered or {}, read_model
        self.layers = (*LAYERS, *layers)
        if len(self.layers) > MOST_LAYERS:
            count = len(self.layers)
            raise HeadwaterError(f"a world can have {MOST_LAYERS} layers, Headwater's too, but has {count}")
        self.rules = tuple(rules)
        self.makers = dict(makers)
        self._meshes: dict[tuple[str, int], Mesh] = {}
        leaders: dict[str, Scatter] = {}
        for rule in self.rules:
            if fault := self._fault(rule, leaders.setdefault(rule.group or rule.name, rule), biomes):
                raise HeadwaterError(f"scatter rule {rule.name!r}: {fault}")

    def variants(self, rule: Scatter) -> int:
        if rule.drawn_as == BLADES:
            return 1
        return self._scattered.get(rule.drawn_as) or self.makers[rule.drawn_as].variants

    def meshes(self, name: str) -> tuple[Mesh, ...]:
        """Return the variants of a mesh."""
        return tuple(self.variant_of(name, n) for n in range(self.maker_of(name).variants))

    def variant_of(self, name: str, variant: int) -> Mesh:
        """Return one variant. It is made on first use, so a server never makes most."""
        key = name, whole_number("variant", variant, 0, self.maker_of(name).variants - 1)
        if key not in self._meshes:
            with _MAKING.setdefault(name, threading.RLock()):  # or each worker would make the same mesh
                if key not in self._meshes:
                    self._meshes[key] = self._make(*key)
        return self._meshes[key]

    def uncached(self, name: str, variant: int) -> Mesh:
        """Return a variant for a caller that needs it only once. A wood's trees take tens of megabytes."""
        with _MAKING.setdefault(name, threading.RLock()):
            return self._meshes.get((name, variant)) or self._make(name, variant)

    def maker_of(self, name: str) -> MeshMaker:
        """Return a registered mesh's maker. A name that is a glTF file's is read, and registered."""
        if is_model(name) and name not in self.makers:
            self.makers[name] = MeshMaker.of(self._read_model(name))._replace(is_file=True)
        if not isinstance(name, str):
            raise HeadwaterError(f"a mesh is a name given to app.add_mesh, or a glTF file, not {name!r:.60}")
        if name not in self.makers:
            refuse_other_models(name)
            known = (each for each in self.makers if not each.startswith(TOWN))
            raise HeadwaterError(unknown("mesh", name, list(known)))
        return self.makers[name]

    def _make(self, name: str, variant: int) -> Mesh:
        try:
            mesh = self.makers[name].make(variant)
        except Exception as error:
            raise HeadwaterError(f"mesh {name!r} could not be made: {cause_of(error)}") from error
        if not isinstance(mesh, Mesh):
            raise HeadwaterError(f"the function for mesh {name!r} must return a Mesh, not {mesh!r:.80}")
        radius = self.makers[name].radius
        if radius and (extent := np.linalg.norm(mesh.positions, axis=1).max()) > radius:
            raise HeadwaterError(
                f"mesh {name!r} reaches {extent:.2f} m from its origin, but its radius is {radius:g}"
            )
        return mesh

    def _fault(self, rule: Scatter, leader: Scatter, biomes: Collection[str]) -> str | None:
        if rule.drawn_as not in self.makers:
            refuse_other_models(rule.drawn_as)
            return unknown("mesh", rule.drawn_as, self.makers)
        for name in rule.biomes:
            if name != EVERY_OTHER and name not in biomes:
                return unknown("biome", name, biomes)
        for name in rule.layers:
            if name not in self.layers:
                return unknown("layer", name, set(self.layers) - {"path"})
        if rule is not leader and rule.rows is not None:
            return f"it is in rows, so it cannot share the candidates of {leader.name!r}: leave out group"
        if (rule.pattern, rule.spacing) != (leader.pattern, leader.spacing):
            return (
                f"it has {rule.pattern} spacing of {rule.spacing:g} m, but {leader.name!r}, in the same "
                f"group, has {leader.pattern} spacing of {leader.spacing:g} m. "
                f"Change all of {', '.join(each.name for each in self.rules if each.group == rule.group)}, "
                "or give the odd one a group of its own."
            )
        if (rule.seen_within > COVER_REACH) != (leader.seen_within > COVER_REACH):
            return f"{leader.name!r} is in its group, so both or neither must reach past {COVER_REACH:g} m"
        return None


def overridden(
    rules: Mapping[str, Scatter], overrides: Mapping[str, Any], meshes: Collection[str]
) -> list[Scatter]:
    """Return the plugins' rules with a recipe's `[scatter]` applied."""
    chosen = dict(rules)
    for name, settings in _flattened(overrides):
        if name not in chosen and "mesh" not in settings:
            if name in meshes:  # a plugin has disabled it
                continue
            raise HeadwaterError(f"scatter: {unknown('rule', name, chosen)} A new one needs a mesh.")
        chosen[name] = chosen[name].changed(**settings) if name in chosen else Scatter(name, **settings)
    return list(chosen.values())


def _flattened(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each rule's dotted name and settings, since TOML reads `[scatter.tree.oak]` as nested tables."""
    for name, table in tables.items():
        inner = {k: v for k, v in table.items() if isinstance(v, Mapping) and k not in Scatter.model_fields}
        if "name" in table:
            raise HeadwaterError(
                f"scatter.{prefix}{name}: a rule takes its name from its table, so leave out name"
            )
        if len(inner) < len(table) or not table:
            yield prefix + name, {key: value for key, value in table.items() if key not in inner}
        yield from _flattened(inner, f"{prefix}{name}.")
