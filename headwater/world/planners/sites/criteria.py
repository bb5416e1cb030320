"""Score places by the criteria that plugins have added."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError, cause_of, number, unknown

if TYPE_CHECKING:
    from headwater.world.planners.sites.estimate import Estimate


class Criterion(NamedTuple):
    score: Callable[["Estimate"], ArrayLike]
    weight: float


def with_weights(
    criteria: Mapping[str, Criterion], weights: Mapping[str, float] | None
) -> dict[str, Criterion]:
    """Return the criteria with some of their weights overridden."""
    if not isinstance(weights, Mapping | None):
        raise HeadwaterError(f"weights is a number for each criterion's name, not {weights!r:.80}")
    chosen = dict(criteria)
    for name, weight in (weights or {}).items():
        if name not in criteria:
            raise HeadwaterError(f"weights: {unknown('criterion', name, criteria)}")
        chosen[name] = chosen[name]._replace(weight=number(f"the weight of {name}", weight, 0, 1e9))
    if not any(each.weight for each in chosen.values()):
        raise HeadwaterError("at least one criterion needs a weight over 0")
    return chosen


def score_places(
    criteria: Mapping[str, Criterion], places: "Estimate"
) -> tuple[Float64Array, dict[str, Float64Array]]:
    """Return the weighted mean score, which is NaN where a place is ruled out, and each criterion's own."""
    parts, total = {}, np.zeros(places.x.size)
    for name, criterion in criteria.items():
        parts[name] = evaluate_on(f"the criterion {name!r}", criterion.score, places).clip(0, 1)
        total += criterion.weight * parts[name] if criterion.weight else 0.0
    return total / sum(each.weight for each in criteria.values()), parts


def evaluate_on(what: str, function: Callable[["Estimate"], ArrayLike], places: "Estimate") -> Float64Array:
    """Call a plugin's function on some places, and check its result. `what` names it in errors."""
    try:
        values = np.asarray(function(places) if places.x.size else 0.0)
    except Exception as error:
        raise HeadwaterError(f"{what}: {cause_of(error)}") from error
    if values.dtype.kind not in "biuf" or values.shape not in ((), places.x.shape):
        raise HeadwaterError(
            f"{what} must give a number for each of its {places.x.size:,} places, not {values!r:.80}"
        )
    return np.broadcast_to(values, places.x.shape).astype(np.float64)
