"""3D noise with nothing to tame it: a sponge of arches, holes and floating rocks. Press F to fly."""

import headwater as hw
from headwater import fields as f

# The density is the height less y, plus the terms. This term cancels the fall with height, so noise is all.
sponge = 40 * f.fbm(70, octaves=3, y=f.y) - 7 - f.ref("density.depth")

recipe = hw.Recipe(
    base="wilds",
    cells=256,
    fields={"height": 4},
    density={
        "terms": {"sponge": sponge},
        "hollows": {"outside": f.length(f.length(f.x, f.z), 1.6 * f.y) - 230},  # keep a dome of it
        "range": [4, 150],  # rock below, and air above
    },
)

with hw.World(recipe) as world:
    hw.run(world, title="Unfiltered noise", tools=True, size=(640, 360))
