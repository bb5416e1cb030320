"""A recipe's variants: tables of keys, of which a plugin's setting or the seed picks one."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from headwater.errors import HeadwaterError, unknown
from headwater.world.runtime.seeds import Seed, derive

KEY = "variants"


def chosen_variants(table: Any, settings: Iterable[Any], seed: Seed) -> Iterator[dict[str, Any]]:
    """Yield the keys of the variant that is chosen for each setting in a recipe's `variants` table.

    `settings` are the `settings` tables of all the recipe's layers. The first to name a variant wins.
    """
    settings = [each for each in settings if isinstance(each, Mapping)]
    for setting, choices in _as_table(table, KEY).items():
        plugin, _, key = setting.rpartition(".")
        names = list(_as_table(choices, f"{KEY}.{setting}"))
        if not (plugin and names):
            raise HeadwaterError(f'{KEY}.{setting}: write each variant as [{KEY}."plugin.setting".name]')
        tables = (each.get(plugin) for each in settings)
        given = (each.get(key) for each in tables if isinstance(each, Mapping))
        turn = seed if isinstance(seed, int) else derive(seed, KEY)  # so that a run of seeds shows them all
        name = next((each for each in given if each is not None), names[turn % len(names)])
        if name not in names:
            raise HeadwaterError(f"settings.{setting}: {unknown(key, name, names)}")
        yield dict(_as_table(choices[name], f"{KEY}.{setting}.{name}"))
        yield {"settings": {plugin: {key: name}}}


def _as_table(value: Any, where: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise HeadwaterError(f"{where} must be a table, not {value!r:.80}")
    return value
