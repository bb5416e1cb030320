"""The `only` and `skip` keys, which choose a drawing's layers."""

from collections.abc import Iterable

from headwater.errors import HeadwaterError, unknown
from headwater.world.importers.features import Feature, snake_case


class LayerChoice:
    """A test of a feature's names. It remembers them, so that a misspelt layer can be reported."""

    def __init__(self, only: Iterable[str] | None, skip: Iterable[str]) -> None:
        self.only = None if only is None else set(map(snake_case, only))
        self._skip, self._seen = set(map(snake_case, skip)), set[str]()

    def __call__(self, *names: str) -> bool:
        if self.only is None and not self._skip:
            return True
        self._seen |= (own := set(map(snake_case, names)))
        return not own & self._skip and (self.only is None or bool(own & self.only))

    def takes(self, feature: Feature) -> bool:
        kinds = (str(label.settings["kind"]) for label in feature.labels if "kind" in label.settings)
        return self(feature.geometry, *(label.title for label in feature.labels), *kinds)

    def check(self, also: Iterable[str]) -> None:
        """Raise an error if a name is neither one that has been seen nor one of `also`."""
        known = {*self._seen, *map(snake_case, also), "points", "lines", "polygons"} - {""}
        for name in sorted({*(self.only or ()), *self._skip} - known):
            raise HeadwaterError(unknown("layer", name, sorted(known)[:200]))
