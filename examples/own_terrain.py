"""Write a world's height with Python operators, terrace it, and walk on it."""

import headwater as hw
from headwater import fields as f

island = f.smoothstep(f.length(f.x, f.z), 480, 80)
hills = f.warp(f.fbm(260, octaves=4), 30 * f.noise(150), 30 * f.noise(150))

recipe = hw.Recipe(
    base="blank",
    seed="skerry",
    cells=512,
    fields={"height": island * (42 + 26 * hills) - 14},
    terraces={"hills": {"step": 4, "levels": 12, "cliff_fraction": 0.6}},
)

with hw.World(recipe) as world:
    hw.run(world, title="Skerry", tools=True, size=(640, 360))
