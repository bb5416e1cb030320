"""A world's scatter rules, once the recipe has had its say, and the meshes that they name."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from headwater.components.mesh import Mesh
from headwater.components.surface import LAYERS
from headwater.errors import HeadwaterError, cause_of, unknown
from headwater.world.recipes.layer import MOST_LAYERS
from headwater.world.recipes.scatter_rule import BLADES, COVER_REACH, EVERY_OTHER, Scatter


class MeshMaker(NamedTuple):
    make: Callable[[int], Mesh]  # from the variant's number
    variants: int
    radius: float | None = None  # that it is promised to lie within

    @classmethod
    def of(cls, mesh: Mesh, variants: int = 1) -> "MeshMaker":
        return cls(lambda _: mesh, variants)


class Catalogue:
    def __init__(
        self,
        rules: Mapping[str, Scatter],
        overrides: Mapping[str, Mapping[str, Any]],
        makers: Mapping[str, MeshMaker],
        biomes: Collection[str],
        layers: Collection[str],
        scattered: Mapping[str, int] | None = None,
    ) -> None:
        """`scattered` is how many variants of each mesh are placed: a saved world keeps its own count."""
        self._scattered = scattered or {}
        self.layers = (*LAYERS, *layers)
        if len(self.layers) > MOST_LAYERS:
            raise HeadwaterError(
                f"plugins can add {MOST_LAYERS - len(LAYERS)} layers, but these add {len(layers)}"
            )
        chosen = dict(rules)
        for name, settings in _flattened(overrides):
            if name not in chosen and "mesh" not in settings:
                if name in makers:  # a plugin has disabled it
                    continue
                raise HeadwaterError(f"scatter: {unknown('rule', name, chosen)} A new one needs a mesh.")
            chosen[name] = chosen[name].changed(**settings) if name in chosen else Scatter(name, **settings)
        self.rules = tuple(chosen.values())
        self.makers = dict(makers)
        self._meshes: dict[str, tuple[Mesh, ...]] = {}
        leaders: dict[str, Scatter] = {}
        for rule in self.rules:
            if fault := self._fault(rule, leaders.setdefault(rule.group or rule.name, rule), biomes):
                raise HeadwaterError(f"scatter rule {rule.name!r}: {fault}")

    def variants(self, rule: Scatter) -> int:
        return (
            1
            if rule.drawn_as == BLADES
            else self._scattered.get(rule.drawn_as) or self.makers[rule.drawn_as].variants
        )

    def meshes(self, name: str) -> tuple[Mesh, ...]:
        """The variants of a mesh. They are made when first asked for, which a server never does."""
        if not isinstance(name, str) or name not in self.makers:
            raise HeadwaterError(unknown("mesh", name, self.makers))
        if name not in self._meshes:
            self._meshes[name] = tuple(self._made(name, n) for n in range(self.makers[name].variants))
        return self._meshes[name]

    def _made(self, name: str, variant: int) -> Mesh:
        try:
            mesh = self.makers[name].make(variant)
        except Exception as error:
            raise HeadwaterError(f"mesh {name!r} could not be made: {cause_of(error)}") from error
        if not isinstance(mesh, Mesh):
            raise HeadwaterError(f"the function for mesh {name!r} must return a Mesh, not {mesh!r:.80}")
        if (radius := self.makers[name].radius) and (
            out := np.linalg.norm(mesh.positions, axis=1).max()
        ) > radius:
            raise HeadwaterError(
                f"mesh {name!r} reaches {out:.2f} m from its origin, but its radius is {radius:g}"
            )
        return mesh

    def _fault(self, rule: Scatter, leader: Scatter, biomes: Collection[str]) -> str | None:
        if rule.drawn_as not in self.makers:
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


def _flattened(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """TOML reads `[scatter.tree.oak]` as nested tables, but it means the rule "tree.oak"."""
    for name, table in tables.items():
        inner = {k: v for k, v in table.items() if isinstance(v, Mapping) and k not in Scatter.model_fields}
        if "name" in table:
            raise HeadwaterError(
                f"scatter.{prefix}{name}: a rule takes its name from its table, so leave out name"
            )
        if len(inner) < len(table) or not table:
            yield prefix + name, {key: value for key, value in table.items() if key not in inner}
        yield from _flattened(inner, f"{prefix}{name}.")
