"""What a loaded snapshot held that nothing has asked for."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class UnclaimedData:
    """A resource. All of it is written back by the next save."""

    plugins: list[str] = field(default_factory=list)  # all that the snapshot named, in order
    components: list[dict[str, Any]] = field(default_factory=list)  # of absent plugins, and unnamed classes
    resources: list[dict[str, Any]] = field(default_factory=list)  # of absent plugins
