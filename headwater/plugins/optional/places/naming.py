"""Give each place a name of its own."""

from collections.abc import Iterator

import headwater as hw
from headwater.plugins.optional.places.survey import Spot

_FORMS = {
    "summit": ("{} Fell", "{} Peak", "Mount {}", "{} Pike"),
    "hill": ("{} Hill", "{} Down", "{} Beacon"),
    "pass": ("{} Pass", "{} Gap", "{} Saddle"),
    "cape": ("Cape {}", "{} Point", "{} Head"),
    "spring": ("{} Spring", "{} Well"),
    "waterfall": ("{} Falls", "{} Force"),
    "gorge": ("{} Gorge", "{} Narrows"),
    "lake": ("Lake {}", "{} Water", "{} Mere"),
    "ruin": ("{} Tower", "{} Keep"),
    "arch": ("{} Arch", "{} Gate"),
    "standing stones": ("{} Stones", "{} Ring"),
    "great tree": ("{} Oak",),
    "cairn": ("{} Cairn",),
    "mill": ("{} Mill",),
}
_HILL = 250.0  # metres above the sea, under which a summit is named as a hill


def named(planning: hw.Planning, spots: list[Spot]) -> Iterator[hw.shapes.Place]:
    """Yield each spot as a shape. The first of its kind on a river takes the river's name."""
    rivers = {river.name for river in planning.terrain.marks(hw.River)}
    words = (word for word in planning.names() if word not in rivers)
    random, used = planning.rng("names"), set[tuple[str, str]]()
    for kind, (x, y, z), radius, river, _ in spots:
        word = river if river and (kind, river) not in used else next(words)
        forms = _FORMS["hill" if kind == "summit" and y < planning.terrain.sea_level + _HILL else kind]
        name = forms[int(random.random() * len(forms))].format(word)
        used.add((kind, word))
        yield hw.shapes.Place((x, z), kind, name=name, radius=radius, height=y)
