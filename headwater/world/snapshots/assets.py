"""Carry the files that entities name, and confine the names that a snapshot holds."""

import warnings
from collections.abc import Iterator
from typing import Any

from headwater.components.animation import Animation, Parent
from headwater.components.crowd import Crowd
from headwater.components.model import Collider, Model
from headwater.components.sound import Sound
from headwater.errors import HeadwaterError, HeadwaterWarning
from headwater.world.assembly.assets import Files
from headwater.world.runtime.array_codec import expect
from headwater.world.runtime.suffixes import is_model
from headwater.world.snapshots.blueprint import unpack_files, with_variants
from headwater.world.state import WorldState
from headwater.world.terrain.blueprint import Blueprint

_SPARE_BYTES = 16 * 2**20  # of the models that the asset folder has too


def pack_assets(state: WorldState, cautions: list[str]) -> dict[str, Files]:
    """Return the files of all that lies outside the asset folder, and of its smaller models."""
    assets, makers = state.registry.assets, state.terrain.parts[Blueprint].catalogue.makers
    models = {mesh for mesh, _ in _meshes_in_use(state) if is_model(mesh) and mesh not in makers}
    models |= {mesh for mesh, _ in _meshes_in_use(state) if mesh in makers and makers[mesh].is_file}
    carried = {name: files for name, files in assets.confined.items() if files and not assets.is_inside(name)}
    spare: dict[str, Files] = {}
    for name in sorted(models | (sounds := _sounds_in_use(state))):
        try:
            if name in sounds and not (assets.is_inside(name) or assets.is_lost(name)):
                carried[name] = {"sound": assets.sound(name)[0]}
            elif name in models and not assets.is_lost(name):
                (spare if assets.is_inside(name) else carried)[name] = assets.model(name).files
        except HeadwaterError as error:
            cautions.append(f"without a copy of {name}: {error}")
    left = _SPARE_BYTES
    for size, name in sorted((sum(map(len, files.values())), name) for name, files in spare.items()):
        if (left := left - size) >= 0:
            carried[name] = spare[name]
    return {name: dict(files) for name, files in carried.items() if name in models or name in sounds}


def unpack_assets(packed: Any, state: WorldState) -> Iterator[str]:
    """Give the world what its entities name. Yield the names that nothing has, for which boxes stand in."""
    assets, catalogue = state.registry.assets, state.terrain.parts[Blueprint].catalogue
    carried = {name: unpack_files(files) for name, files in expect(packed, dict).items()}
    for name in sorted(_sounds_in_use(state)):
        assets.confined[name] = carried.get(name)
        yield from [name] * assets.is_lost(name)
    for name, variant in sorted(_meshes_in_use(state)):
        if (maker := catalogue.makers.get(name)) is None and is_model(name):
            assets.confined[name] = carried.get(name)
            if assets.prefer_copy(name, *_parts_in_use(state, name)):
                fault = "is damaged, or lacks a clip or a joint that the snapshot uses"
                warnings.warn(f"{name} {fault}, so its own copy is used", HeadwaterWarning, stacklevel=2)
            if not assets.is_lost(name):
                continue
        if maker is None:
            yield name
        if maker is None or variant >= maker.variants:
            catalogue.makers[name] = with_variants(maker, variant + 1)


def _meshes_in_use(state: WorldState) -> set[tuple[str, int]]:
    users = (user for kind in (Model, Collider, Crowd) for _, user in state.entities.shared(kind))
    named = ((user.mesh, getattr(user, "variant", 0)) for user in users if isinstance(user.mesh, str))
    return {(mesh, n if type(n) is int and 0 <= n < 16 else 0) for mesh, n in named}


def _parts_in_use(state: WorldState, name: str) -> tuple[list[str], list[str]]:
    """Return the clips and the joints of a model that entities name."""
    users = {entity for entity, model in state.entities.shared(Model) if model.mesh == name}
    clips = [str(each.clip) for entity, each in state.entities.shared(Animation) if entity in users]
    return clips, [str(p.joint) for _, p in state.entities.shared(Parent) if p.joint and p.entity in users]


def _sounds_in_use(state: WorldState) -> set[str]:
    return {sound.file for _, sound in state.entities.shared(Sound) if isinstance(sound.file, str)}
