"""A call to a plugin's Python node. A tape makes it once, with the arguments for all of its points."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Float64Array, Int64Array
from headwater.errors import HeadwaterError, cause_of


class Call(NamedTuple):
    name: str
    function: Callable[..., Any]
    options: Mapping[str, Any]
    arguments: Int64Array  # registers; or, with no steps, rows of the tape's input
    steps: Int64Array | None  # the steps that compute them

    def result(self, arguments: Float64Array) -> Float64Array:
        """Call the node with one row for each argument, and return a row or a number."""
        try:
            values = np.asarray(self.function(*arguments, **self.options), np.float64)
        except Exception as error:
            raise HeadwaterError(f"node {self.name!r} of {self._module_name}: {cause_of(error)}") from error
        if values.shape not in ((), arguments.shape[1:]):
            raise HeadwaterError(
                f"node {self.name!r} of {self._module_name} must return a number for each of its "
                f"{arguments.shape[1]} points, not an array of the shape {values.shape}"
            )
        return values

    @property
    def _module_name(self) -> str:
        return str(getattr(self.function, "__module__", None) or "a plugin")
