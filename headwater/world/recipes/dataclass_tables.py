"""Make a plugin's dataclass from a table of a recipe, checking it by its annotations."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import PydanticUserError, TypeAdapter

from headwater.errors import HeadwaterError, unknown
from headwater.world.recipes.settings import Table, validating

T = TypeVar("T")
_adapter: Callable[[Any], TypeAdapter[Any]] = functools.lru_cache(256)(TypeAdapter)


def from_table(cls: type[T], table: Mapping[str, Any], where: str) -> T:
    names = [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]
    for key in table:
        if key not in names:
            raise HeadwaterError(f"{where}: {unknown('key', key, names)}")
    try:
        with validating(Table, where):
            return _adapter(cls).validate_python(dict(table))  # type: ignore[no-any-return]
    except PydanticUserError as error:
        fault = f"{cls.__name__} cannot be read from a recipe: {error.message}"
        raise HeadwaterError(f"{where}: {fault}") from None
