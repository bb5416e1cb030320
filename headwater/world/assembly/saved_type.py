"""The record of a class whose instances go into snapshots: its lasting name, version and migrations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from headwater.errors import HeadwaterError, whole_number

Migration = Callable[[dict[str, Any]], dict[str, Any]]
"""A function from one version's fields, by name, to the next version's."""


@dataclass(frozen=True)
class SavedType:
    cls: type
    name: str
    plugin: str
    version: int
    migrations: Mapping[int, Migration]

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise HeadwaterError(f"a name is some text, not {self.name!r:.80}")
        whole_number("version", self.version, 1, 10**6)
        for older, migration in self.migrations.items():
            if older not in range(1, self.version) or not callable(migration):
                raise HeadwaterError(
                    f"the migrations of {self.name!r} map each version before {self.version} to a function, "
                    f"not {older!r} to {migration!r:.60}"
                )
