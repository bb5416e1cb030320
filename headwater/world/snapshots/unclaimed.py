"""What a loaded snapshot held that nothing has asked for."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class UnclaimedData:
    """The resource that holds saved data that no plugin has claimed. The next save writes all of it back."""

    plugins: list[str] = field(default_factory=list)  # all that the snapshot named, in order
    components: list[dict[str, Any]] = field(default_factory=list)  # of absent plugins, and unnamed classes
    resources: list[dict[str, Any]] = field(default_factory=list)  # of absent plugins
