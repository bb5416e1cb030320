"""Find a site, build on it, lay a road to the nearest hamlet, and send people along it."""

import math

import headwater as hw

with hw.World("continent") as world:
    _, hamlet = next(world.query(hw.Settlement))
    x, _, z = hamlet.position
    (site,) = hw.find_sites(world, 1, radius=16, region=(x - 300, z - 300, x + 300, z + 300))
    x, _, z = site.position
    door = x, z - 12  # a house faces north

    with world.stroke():
        world.edit(hw.shapes.Landmark("house", (x, z)))
        world.edit(hw.shapes.Settlement((x, z), radius=16, name="New Farm"))
        for shape in hw.plan_roads(world, [door, hamlet.position[::2]]):
            world.edit(shape)

    way = hw.find_path(world, door, hamlet.position)
    print(f"New Farm is {sum(map(math.dist, way, way[1:])):.0f} m from {hamlet.name}.")

    farmhands = hw.Crowd([door, hamlet.position[::2]], count=12)
    world.spawn(farmhands)
    world.tick(30)
    print(f"In half a minute its people have walked {farmhands.walked.sum():.0f} m between them.")
